"""Explain one site: a paragraph that can be forwarded, then the facts behind it."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from classifier.errors import UserError
from crawler.publish.formats import FORMATS, page_rule
from crawler.publish.wording import facts, outcome_in_words, verdict_in_short
from crawler.rows import Row
from crawler.sites import parse_site
from crawler.standing.entries import sites_named
from crawler.standing.evidence import Cause, day, percent
from crawler.standing.names import host_of, is_page, lineage, name_of, protection
from crawler.standing.policy import policies_of
from crawler.standing.rules import CLEAR_DAYS
from crawler.standing.run import Run
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.layout import ALLOW, BLOCK
from crawler.store.publications import LastChange, ListSummary, Publications, Published
from crawler.terminal import plural, printable

HISTORY = 20


class Listing(NamedTuple):
    """What one published list does with a name."""

    published: Published
    blocked: bool
    record: LastChange | None  # of the entry that covers it, or else of its own removal
    exception: str | None  # the name whose exception lets it through that entry


class Inquiry(NamedTuple):
    """All that a run knows of one site."""

    name: str
    standings: Standings  # of the list that has most to say
    decided: SiteStanding
    rows: list[Row]  # oldest first
    listings: list[Listing]
    parent: SiteStanding | None  # the nearest listed one
    by_policy: list[tuple[Standings, SiteStanding]]  # under each list's policy

    @property
    def blocking(self) -> Listing | None:
        return next((listing for listing in self.listings if listing.blocked), None)


def explain(run: Run, typed: str) -> list[str]:
    """The lines that `why` prints. `typed` is a site or any URL on it."""
    try:
        asked = parse_site(typed).name
    except ValueError as error:
        raise UserError(f"'{typed[:80]}' is not a site: {error}.") from None
    found = _inquire(run, asked)
    is_unheard_of = not (found.rows or found.parent or any(listing.record for listing in found.listings))
    if is_unheard_of and found.decided.standing.cause is Cause.UNJUDGED:
        raise UserError(_unknown(run, found.name))
    paragraph = " ".join([*_whether_listed(found), *_how_judged(found)])
    lines = wrap(paragraph, 100, break_on_hyphens=False, break_long_words=False)
    if found.rows:
        lines += ["", *facts(found.rows[-1], run.card, found.standings.policy)]
    lines += _section("Standing", (_standing_line(*each) for each in found.by_policy if each[0].policy.labels))
    lines += _section("Lists", map(_list_line, found.listings))
    lines += _section("History", _history(found.rows))
    lines += _section("Override problems", iter(found.standings.overrides.problems))
    if not protection(found.name) and found.decided.standing.cause not in (Cause.ALLOWED, Cause.BLOCKED):
        file = run.folder / (ALLOW if found.decided.standing.listed or found.blocking or found.parent else BLOCK)
        lines += ["", f"To {file.stem} it, add {found.name} to {file} and publish again."]
    return [printable(line) for line in lines]


def _inquire(run: Run, asked: str) -> Inquiry:
    with Publications(run.folder) as publications:
        every = [Standings(run.store, policy) for policy in policies_of(publications, run.card)]
        listings = [_listing(publications, published, name_of(asked)) for published in publications.lists()]
    site = _nearest(every[0], asked)
    by_policy = [(standings, standings.of(site)) for standings in every]
    standings, decided = max(
        by_policy, key=lambda each: (each[1].standing.listed, each[1].standing.cause is not Cause.OTHER_TOPIC)
    )
    spellings = dict.fromkeys(visit.site for visit in decided.history)
    rows = [row for spelling in spellings for row in run.history(spelling, standings.policy.threshold)]
    rows.sort(key=lambda row: row.fetched_at)
    parent = next((each for each in map(standings.of, lineage(decided.name)[1:]) if each.standing.listed), None)
    return Inquiry(decided.name, standings, decided, rows, listings, parent, by_policy)


def _nearest(standings: Standings, asked: str) -> str:
    """The site in the run that a URL belongs to: the longest page that leads to it, or its host."""
    name = name_of(asked)
    host = host_of(name)
    if is_page(name):
        pages = [site for site in standings.store.sites_on(host) if is_page(name_of(site))]
        if leading := [site for site in pages if f"{name}/".startswith(name_of(site))]:
            return max(leading, key=len)
        if standings.overrides.on(name):
            return asked
    sites = sites_named(standings.store, host)
    return max(sites, key=lambda site: standings.of(site).standing.listed, default=host)


def _unknown(run: Run, name: str) -> str:
    pages = [site for site in run.store.sites_on(name) if is_page(name_of(site))]
    if pages:
        return f"{name} itself is on no list and was never checked, but pages on it were, such as {pages[0]}."
    return f"{name} is on no list of {run.folder} and was never checked there: audit it first."


def _listing(publications: Publications, published: Published, name: str) -> Listing:
    format, host = FORMATS[published.summary.format], host_of(name)
    covering = lineage(host) if format.covers else [host]
    if is_page(name) and format.is_folder:
        rule = page_rule(f"{name}/")
        covering += (rule[:end] for end in range(len(host) + 2, len(rule) + 1))
    records = [record for each in covering if (record := publications.last_change(published, each))]
    entry = next((record for record in records if record.change.listed), None)
    if entry is None:
        return Listing(published, False, next((r for r in records if host_of(r.change.name) == host), None), None)
    for excepted in covering[: covering.index(entry.change.name)]:
        if excepted in publications.exceptions(published):
            return Listing(published, False, entry, excepted)
    return Listing(published, True, entry, None)


def _whether_listed(found: Inquiry) -> Iterator[str]:
    name, answer, policy = found.name, found.decided.standing, found.standings.policy
    if found.blocking and found.blocking.record:
        yield from _how_blocked(found, found.blocking.published.summary, found.blocking.record)
    elif answer.listed:
        yield f"{name} belongs on the {found.decided.label or 'next'} blocklist, because {answer.reason}."
        unfit = found.listings and FORMATS[found.listings[0].published.summary.format].cannot_hold(name)
        yield f"It is on no published list, being {unfit}." if unfit else "It is on no published list at present."
    elif policy.labels:
        yield f"{name} is not on the {policy} blocklist, because {answer.reason}."
        if found.parent and answer.cause is not Cause.ALLOWED:
            yield f"However, {found.parent.name} belongs there, because {found.parent.standing.reason},"
            yield "and most filters block everything under a listed name."
    else:
        yield f"{name} is on no blocklist, as none has been published from this run."


def _how_blocked(found: Inquiry, published: ListSummary, record: LastChange) -> Iterator[str]:
    answer, entry = found.decided.standing, record.change
    since = f"has been on the {published.policy} blocklist since {day(record.time)}"
    if entry.name == found.name:
        yield f"{found.name} {since}, because {answer.reason if answer.listed else entry.reason}."
    else:
        yield f"{found.name} is blocked by the entry {entry.name}, which {since}, because {entry.reason}."
    is_cleared = entry.name == found.name and answer.cause in (Cause.CLEARED, Cause.EXPIRED, Cause.OTHER_TOPIC)
    if answer.cause is Cause.ALLOWED or (is_cleared and not published.includes):
        yield f"It will be unblocked when the list is next published, because {answer.reason}."
    elif is_cleared:
        yield f"By our own checks it does not belong there, because {answer.reason}."


def _how_judged(found: Inquiry) -> Iterator[str]:
    answer, rows, labels = found.decided.standing, found.rows, set(found.standings.policy.labels)
    if answer.cause is Cause.MODEL:
        words = next((row.evidence for row in reversed(rows) if labels.intersection(row.labels)), [])
        yield "That is an automatic reading of its text" + (f", led by: {', '.join(words[:5])}." if words else ".")
    if not rows:
        yield "Its own pages have not been checked."
    elif not answer.visit or answer.visit.time < found.decided.history[-1].time:
        yield f"At the last check, on {rows[-1].fetched_at[:10]}, {outcome_in_words(rows[-1])}."
        if answer.listed and answer.visit:
            yield "A site leaves the list only when it shows a full page about something else,"
            yield f"on two checks at least {CLEAR_DAYS} days apart."
    if rows and answer.cause in (Cause.UNJUDGED, Cause.SUSPECT) and labels:
        yield "This does not show that the site is harmless."


def _standing_line(standings: Standings, decided: SiteStanding) -> str:
    policy, answer = standings.policy, decided.standing
    at = "" if policy.threshold is None else f" at {percent(policy.threshold)}"
    return f"{policy}{at}: {'listed' if answer.listed else 'not listed'}, because {answer.reason}"


def _list_line(listing: Listing) -> str:
    published, blocked, record, exception = listing
    format = FORMATS[published.summary.format]
    start = f"{published.title} (published {day(published.time)})"
    if record is None:
        return f"{start}: no entry"
    name, _, reason, _ = record.change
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
