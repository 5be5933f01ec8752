"""The Standing column: what the published files do with each site, and what is about to change."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from crawler.publish.formats import page_rule
from crawler.publish.in_use import ListInUse, Placement, Status
from crawler.publish.wording import seeming_change
from crawler.standing.entries import sites_named
from crawler.standing.evidence import Cause
from crawler.standing.names import is_page, lineage, name_of
from crawler.standing.standings import SiteStanding, Standings

# Where lists differ, the earlier of these is shown. The first four are in the order of `Status`.
STANDINGS = (
    "listed", "to be removed", "to be added", "left out", "suspect", "allowed", "protected", "cleared", "expired", "",
)  # fmt: skip
_OF_CAUSE = {
    cause: STANDINGS.index(cause.name.lower())
    for cause in (Cause.SUSPECT, Cause.ALLOWED, Cause.PROTECTED, Cause.CLEARED, Cause.EXPIRED)
}


class Cell(NamedTuple):
    standing: int = STANDINGS.index("")
    because: str = ""
    is_suspect: bool = False


BLANK = Cell()


def standing_cell(found: Sequence[tuple[ListInUse, SiteStanding]]) -> Cell:
    """From a site's standing under each list."""
    cells = [_cell(each, site.name, each.place(site.name, site), site) for each, site in found]
    return _merged([each for each, _ in found], cells)


class StandingColumn:
    def __init__(self, lists: Sequence[ListInUse]) -> None:
        self._lists = lists
        self._policies = list(dict.fromkeys(each.standings for each in lists))
        decided = (override.name for each in self._policies for override in each.overrides)
        self._names = set(decided).union(*(each.entries for each in lists))
        self._in_run: set[str] = set()  # the entries and decided names that are sites of the run
        self._by_target: dict[int, Cell] = {}
        shared: dict[Cell, Cell] = {}
        for standings in self._policies:
            for site in _of_note(standings):
                if site.history[-1].target not in self._by_target:
                    cell = self._full(site.history[-1].site, site, standings)
                    for visit in site.history:
                        self._by_target[visit.target] = shared.setdefault(cell, cell)

    def of(self, target: int, site: str) -> Cell:
        if cell := self._by_target.get(target):
            return cell
        if "/" in site or ":" in site:
            name = name_of(site)
            is_named = not self._names.isdisjoint(lineage(name)) or any(each.entry_for(name) for each in self._lists)
            return self._full(site) if is_named else BLANK
        suffix = site
        while suffix and suffix not in self._names:  # `lineage`, at a fraction of its cost
            suffix = suffix.partition(".")[2]
        return self._full(site) if suffix else BLANK

    def others(self) -> Iterator[tuple[str, Cell]]:
        """The decided names and the entries that are no site of the run. Ask once `of` has had every site."""
        decided = {override.name: override.site for each in self._policies for override in each.overrides}
        for name in sorted(decided.keys() - self._in_run):
            yield name, self._full(decided[name])
        for number, each in enumerate(self._lists):
            for name in sorted(each.entries - self._in_run):
                if not any(name in earlier.entries for earlier in self._lists[:number]):
                    yield name, _merged(self._lists, [_cell(x, name, x.place(name), None) for x in self._lists])

    def _full(self, site: str, known: SiteStanding | None = None, by: Standings | None = None) -> Cell:
        found = [(each, known if known and each.standings is by else each.standings.of(site)) for each in self._lists]
        name = found[0][1].name
        self._in_run.update((name, page_rule(name)) if is_page(name) else (name,))
        return standing_cell(found)


def _of_note(standings: Standings) -> Iterator[SiteStanding]:
    yield from standings.ever_labelled()
    yield from standings.suspects()
    for override in standings.overrides:
        yield from filter(lambda each: each.history, map(standings.of, sites_named(standings.store, override.name)))


def _cell(each: ListInUse, name: str, placement: Placement, found: SiteStanding | None) -> Cell:
    status, entry, _, reason = placement
    answer = found.standing if found else None
    is_suspect = bool(answer and answer.cause is Cause.SUSPECT)
    if status is Status.ABSENT:
        return (
            Cell(_OF_CAUSE[answer.cause], answer.reason, is_suspect) if answer and answer.cause in _OF_CAUSE else BLANK
        )
    if status is Status.LISTED and answer and answer.listed:
        change = f"; since then, {seeming_change(answer.changed, each.standings.store.card)}" if answer.changed else ""
        reason = answer.reason + change
    elif status is Status.LISTED and entry != name:
        reason = f"the entry {entry} covers it"
    elif status is Status.LISTED:
        added = each.last_change(name)
        reason = added.change.reason if added and added.change.listed else "somebody put it in the file"
    return Cell(status - Status.LISTED, reason, is_suspect)


def _merged(lists: Sequence[ListInUse], cells: Sequence[Cell]) -> Cell:
    if len(cells) == 1:
        return cells[0]
    told = sorted(zip(cells, (PurePath(each.title).name for each in lists), strict=True))
    (first, _), *_ = told
    if first is BLANK:
        return BLANK
    notes = (f"{STANDINGS[cell.standing]} in {title}: {cell.because}" for cell, title in told if cell is not BLANK)
    is_on_a_list = first.standing <= STANDINGS.index("left out")
    return Cell(first.standing, "; ".join(notes) if is_on_a_list else first.because, any(x.is_suspect for x in cells))
