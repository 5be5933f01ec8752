"""Explain one site: a paragraph that can be forwarded, then the facts behind it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from classifier.errors import UserError
from crawler.publish.formats import FORMATS, page_rule
from crawler.publish.judge import Case, Judge
from crawler.publish.ledger import Ledger, Published, Record
from crawler.publish.names import host_of, is_page, lineage, name_of, protection
from crawler.publish.overrides import ALLOW, BLOCK
from crawler.publish.sites import sites_named, sites_on
from crawler.publish.standing import Cause, day, percent
from crawler.publish.wording import facts, outcome_in_words, verdict_in_short
from crawler.rows import Row
from crawler.sites import parse_site
from crawler.store.run import Run
from crawler.terminal import plural, printable

HISTORY = 20


class Listing(NamedTuple):
    """What one published list does with a name."""

    published: Published
    blocked: bool
    record: Record | None  # of the entry that covers it, or else of its own removal
    exception: str | None  # the name whose exception lets it through that entry


def explain(run: Run, typed: str) -> list[str]:
    """The lines that `why` prints. `typed` is a site or any URL on it."""
    try:
        asked = parse_site(typed).name
    except ValueError as error:
        raise UserError(f"'{typed[:80]}' is not a site: {error}.") from None
    with Ledger(run) as ledger:
        judges = {policy: Judge(run, policy) for policy in ledger.policies()}
        listings = [_listing(ledger, each, name_of(asked)) for each in ledger.lists()]
    first = next(iter(judges.values()))
    site = _nearest(first, asked)
    cases = [(judge, judge.case(site)) for judge in judges.values()]
    judge, case = max(cases, key=lambda pair: (pair[1].standing.listed, pair[1].standing.cause is not Cause.CLEARED))
    visited = dict.fromkeys(visit.site for visit in case.history)
    rows = sorted((row for each in visited for row in run.history(each, judge.policy.threshold)), key=_when)
    name = case.name if case.history else name_of(asked) if case.standing.listed else host_of(name_of(asked))
    if not rows and case.standing.cause is Cause.UNJUDGED and not any(each.record for each in listings):
        raise UserError(_unknown(run, name))
    lines = wrap(" ".join(_paragraph(name, judge, case, rows, listings)), 100, break_on_hyphens=False,
                 break_long_words=False)  # fmt: skip
    if rows:
        lines += ["", *facts(rows[-1], run.card, judge.policy)]
    lines += _section("Standing", (_standing_line(each, found) for each, found in cases if each.policy.labels))
    lines += _section("Lists", map(_list_line, listings))
    lines += _section("History", _history(rows))
    lines += _section("Override problems", iter(judge.overrides.problems))
    file = Path(run.folder, ALLOW if case.standing.listed or any(each.blocked for each in listings) else BLOCK)
    if not protection(name) and case.standing.cause not in (Cause.ALLOWED, Cause.BLOCKED):
        lines += ["", f"To {file.stem} it, add {name} to {file} and publish again."]
    return [printable(line) for line in lines]


def _when(row: Row) -> str:
    return row.fetched_at


def _nearest(judge: Judge, asked: str) -> str:
    """The site in the run that a URL belongs to: the longest page that leads to it, or its host."""
    name = name_of(asked)
    host = host_of(name)
    if is_page(name):
        pages = [site for site in sites_on(judge.run, host) if is_page(name_of(site))]
        if leading := [site for site in pages if f"{name}/".startswith(name_of(site))]:
            return max(leading, key=len)
        if judge.overrides.on(name):
            return asked
    sites = sites_named(judge.run, host)
    return max(sites, key=lambda site: judge.case(site).standing.listed, default=host)


def _unknown(run: Run, name: str) -> str:
    pages = [site for site in sites_on(run, name) if is_page(name_of(site))]
    if pages:
        return f"{name} itself is on no list and was never checked, but pages on it were, such as {pages[0]}."
    return f"{name} is on no list of {run.folder} and was never checked there: audit it first."


def _listing(ledger: Ledger, published: Published, name: str) -> Listing:
    format, host = FORMATS[published.facts.format], host_of(name)
    covering = lineage(host) if format.covers else [host]
    if is_page(name) and format.is_folder:
        rule = page_rule(f"{name}/")
        covering += (rule[:end] for end in range(len(host) + 2, len(rule) + 1))
    records = [record for each in covering if (record := ledger.record(published, each))]
    entry = next((record for record in records if record.change.listed), None)
    if entry is None:
        return Listing(published, False, next((r for r in records if host_of(r.change.name) == host), None), None)
    for excepted in covering[: covering.index(entry.change.name)]:
        if ledger.has_exception(published, excepted):
            return Listing(published, False, entry, excepted)
    return Listing(published, True, entry, None)


def _paragraph(name: str, judge: Judge, case: Case, rows: Sequence[Row], listings: Sequence[Listing]) -> Iterator[str]:
    answer, policy = case.standing, judge.policy
    blocking = next((each for each in listings if each.blocked), None)
    if blocking and blocking.record:
        entry, on = blocking.record.change, f"the {blocking.published.facts.policy} blocklist"
        since = f"has been on {on} since {day(blocking.record.time)}"
        if answer.listed and entry.name == name:
            yield f"{name} {since}, because {answer.reason}."
        elif entry.name == name:
            yield f"{name} {since}, because {entry.reason}."
        else:
            yield f"{name} is blocked by the entry {entry.name}, which {since}, because {entry.reason}."
        if answer.cause is Cause.ALLOWED or (
            entry.name == name and answer.cause in (Cause.CLEARED, Cause.EXPIRED) and "included" not in entry.reason
        ):
            yield f"It will be unblocked when the list is next published, because {answer.reason}."
    elif answer.listed:
        yield f"{name} belongs on the {policy} blocklist, because {answer.reason}."
        unfit = listings and FORMATS[listings[0].published.facts.format].cannot_hold(name)
        yield f"It is on no published list, being {unfit}." if unfit else "It is on no published list at present."
    elif policy.labels:
        yield f"{name} is not on the {policy} blocklist, because {answer.reason}."
    else:
        yield f"{name} is on no blocklist, as none has been published from this run."
    if answer.listed and answer.cause is Cause.MODEL and answer.visit:
        words = next((row.evidence for row in reversed(rows) if set(row.labels) & set(policy.labels)), [])
        yield "That is an automatic reading of its text" + (f", led by: {', '.join(words[:5])}." if words else ".")
    if not rows:
        yield "Its own pages have not been checked."
    elif not answer.visit or answer.visit.time < case.history[-1].time:
        yield f"At the last check, on {rows[-1].fetched_at[:10]}, {outcome_in_words(rows[-1])}."
        if answer.listed and answer.visit:
            yield "Only a confident verdict to the contrary takes a site off the list."
        elif answer.cause is Cause.UNJUDGED:
            yield "This does not show that the site is harmless."


def _standing_line(judge: Judge, case: Case) -> str:
    policy, answer = judge.policy, case.standing
    at = "" if policy.threshold is None else f" at {percent(policy.threshold)}"
    return f"{policy}{at}: {'listed' if answer.listed else 'not listed'}, because {answer.reason}"


def _list_line(listing: Listing) -> str:
    published, blocked, record, exception = listing
    format = FORMATS[published.facts.format]
    start = f"{published.title} (published {day(published.time)})"
    if record is None:
        return f"{start}: no entry"
    name, _, reason = record.change
    if exception:
        return f"{start}: let through by the exception for {exception}, under the entry {name}"
    if not blocked:
        return f"{start}: removed on {day(record.time)}, because {reason}"
    return f"{start}: blocked by `{format.entry(name).splitlines()[0]}`, added on {day(record.time)} because {reason}"


def _history(rows: Sequence[Row]) -> Iterator[str]:
    if len(rows) > HISTORY:
        yield f"({plural(len(rows) - HISTORY, 'earlier visit')}, from {rows[0].fetched_at[:10]})"
    several = len({row.site for row in rows}) > 1
    for row in rows[-HISTORY:]:
        yield f"{row.fetched_at}  {verdict_in_short(row)}" + f"  [{row.site}]" * several


def _section(title: str, lines: Iterator[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return ["", title, *body] if body else []
