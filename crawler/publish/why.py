"""Explain one site: a paragraph that can be forwarded, then the facts behind it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from classifier.errors import UserError
from crawler.publish.decide import site_meant
from crawler.publish.in_use import ListInUse, Placement, Status, lists_in_use
from crawler.publish.wording import how_found, how_judged, reason_of, verdict_in_short, visit_fields
from crawler.standing.entries import page_leading_to, sites_named, typed_site
from crawler.standing.evidence import Cause, day, percent
from crawler.standing.names import Protection, host_of, is_page, lineage, name_of, protection
from crawler.standing.run import Run
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.publications import Publications
from crawler.store.records import Visit
from crawler.terminal import plural, printable

HISTORY = 20


class OnList(NamedTuple):
    """A site, as one list has it."""

    list: ListInUse
    found: SiteStanding
    placement: Placement

    @property
    def weight(self) -> tuple[bool, ...]:
        """How much it has to say."""
        answer = self.found.standing
        is_of_note = answer.cause not in (Cause.OTHER_TOPIC, Cause.UNJUDGED)
        return self.placement.is_blocked, answer.listed, is_of_note, answer.score > 0, answer.visit is not None


def explain(run: Run, typed: str) -> list[str]:
    """The lines that `why` prints. `typed` is a site or any URL on it."""
    asked = typed_site(typed)
    with Publications(run.folder) as publications:
        lists = lists_in_use(run.store, publications, [name_of(asked)])
        site = _nearest(lists[0].standings, asked)
        every = [_on_list(each, site, name_of(asked)) for each in lists]
        main = max(every, key=lambda each: each.weight)
        found, standings = main.found, main.list.standings
        parent = next((each for each in map(standings.of, lineage(found.name)[1:]) if each.standing.listed), None)
        is_known = found.history or parent or any(x.placement.entry or x.list.last_change(found.name) for x in every)
        if not is_known and found.standing.cause is Cause.UNJUDGED:
            raise UserError(_unknown(run, found.name))
        sentences = [*_whether_listed(main, parent), *how_judged(run, found, standings.policy), *how_found(found)]
        lines = wrap(" ".join(sentences), 100, break_on_hyphens=False, break_long_words=False)
        if found.history:
            lines += ["", *visit_fields(run, found.history[-1], standings.policy)]
        lines += _section("Standing", dict.fromkeys(_standing_line(each) for each in every if standings.policy.labels))
        lines += _section("Lists", (line for each in every for line in (_list_line(each), each.list.notice)))
    lines += _section("History", _history(run, found.history, standings.policy.threshold))
    lines += _section("Override problems", standings.overrides.problems)
    return [printable(line) for line in [*lines, *_commands(run, site, main, parent)]]


def _nearest(standings: Standings, asked: str) -> str:
    """The site in the run that a URL belongs to: the longest page that leads to it, or its host."""
    name = name_of(asked)
    if is_page(name) and (page := page_leading_to(standings.store, asked) or (standings.overrides.on(name) and asked)):
        return page
    sites = sites_named(standings.store, host_of(name))
    return max(sites, key=lambda site: standings.of(site).standing.listed, default=host_of(name))


def _on_list(each: ListInUse, site: str, asked: str) -> OnList:
    found = each.standings.of(site)
    placement = each.place(found.name, found)
    if not placement.is_blocked and is_page(each.entry_for(asked) or ""):  # an included page
        placement = each.place(asked)
    return OnList(each, found, placement)


def _unknown(run: Run, name: str) -> str:
    pages = [site for site in run.store.sites_on(name) if is_page(name_of(site))]
    if pages:
        return f"{name} itself is on no list and was never checked, but pages on it were, such as {pages[0]}."
    return f"{name} is on no list of {run.folder} and was never checked there: audit it first."


def _whether_listed(main: OnList, parent: SiteStanding | None) -> Iterator[str]:
    found, placement, policy = main.found, main.placement, main.list.standings.policy
    name, answer = found.name, found.standing
    if placement.is_blocked:
        yield from _how_blocked(main)
    elif answer.listed:
        label = policy if answer.cause is Cause.BLOCKED else found.label
        yield f"{name} belongs on the {str(label) or 'next'} blocklist, because {answer.reason}."
        is_left_out = placement.status is Status.LEFT_OUT
        yield f"It is on no published list{f', because {placement.reason}' if is_left_out else ' at present'}."
    elif not policy.labels:
        yield f"{name} is on no blocklist, as none has been published from this run."
    elif answer.cause is Cause.SUSPECT:
        yield f"{name} is not on the {policy} blocklist, but it is a suspect, because {answer.reason}."
    else:
        yield f"{name} is not on the {policy} blocklist, because {reason_of(found, policy)}."
    if parent and not (placement.is_blocked or answer.listed or answer.cause is Cause.ALLOWED):
        yield f"However, {parent.name} belongs there, because {parent.standing.reason},"
        yield "and most filters block everything under a listed name."


def _how_blocked(main: OnList) -> Iterator[str]:
    name, answer, policy = main.found.name, main.found.standing, main.list.standings.policy
    entry = main.placement.entry or name
    added = main.list.last_change(entry)
    if added and added.change.listed:
        reason = answer.reason if entry == name and answer.listed else added.change.reason
        clause = f"has been on the {policy} blocklist since {day(added.time)}, because {reason}"
    else:
        clause = f"is on the {policy} blocklist, because somebody put it in the file"
    yield f"{name} {clause}." if entry == name else f"{name} is blocked by the entry {entry}, which {clause}."
    if main.placement.status is Status.TO_BE_REMOVED:
        yield f"It will be unblocked when the list is next published, because {main.placement.reason}."
    elif entry == name and answer.cause in (Cause.CLEARED, Cause.EXPIRED, Cause.OTHER_TOPIC):
        yield f"By our own checks it does not belong there, because {answer.reason}."


def _standing_line(each: OnList) -> str:
    policy, answer = each.list.standings.policy, each.found.standing
    at = "" if policy.threshold is None else f" at {percent(policy.threshold)}"
    kind = ("listed" if answer.listed else "not listed") + ", a suspect" * (answer.cause is Cause.SUSPECT)
    return f"{policy}{at}{' with suspects' * policy.suspects}: {kind}, because {reason_of(each.found, policy)}"


def _list_line(each: OnList) -> str:
    published, (_, entry, exception, _) = each.list.published, each.placement
    if not published:
        return ""
    start = f"{published.title} (published {day(published.time)})"
    last = each.list.last_change(entry or each.found.name)
    if exception:
        return f"{start}: let through by the exception for {exception}, under the entry {entry}"
    if entry:
        added = f", added on {day(last.time)} because {last.change.reason}" if last and last.change.listed else ""
        return f"{start}: blocked by `{each.list.format.entry(entry).splitlines()[0]}`{added}"
    if last and not last.change.listed:
        return f"{start}: removed on {day(last.time)}, because {last.change.reason}"
    return f"{start}: no entry"


def _history(run: Run, visits: Sequence[Visit], threshold: float | None) -> Iterator[str]:
    if len(visits) > HISTORY:
        yield f"({plural(len(visits) - HISTORY, 'earlier visit')}, from {day(visits[0].time)})"
    several = len({visit.site for visit in visits}) > 1
    for visit in visits[-HISTORY:]:
        row = run.row(visit, threshold)
        yield f"{row.fetched_at}  {verdict_in_short(row)}{'  [archive]' * visit.archived}{f'  [{row.site}]' * several}"


def _commands(run: Run, site: str, main: OnList, parent: SiteStanding | None) -> list[str]:
    answer = main.found.standing
    if protection(main.found.name) is Protection.PUBLIC_SUFFIX or "." not in site:
        return []
    is_blocked = answer.cause is not Cause.ALLOWED and (answer.listed or main.placement.is_blocked or parent)
    verbs = ("allow", "block") if answer.cause is Cause.SUSPECT else ("allow" if is_blocked else "block",)
    name = site_meant(run.store, site)
    arguments = shlex.join([str(run.folder), *["--"] * name.startswith("-"), name])
    return ["", *(f"To {verb} it: bayescrawl {verb} {arguments}" for verb in verbs)]


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines if line]
    return ["", title, *body] if body else []
