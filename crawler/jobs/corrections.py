"""Tell a corrections file from one more labelled source, and work out what it changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from classifier.corpus.given import DROPPED
from classifier.files import name_of
from crawler.engine.plan import target_of
from crawler.sites import Entry, parse_site
from crawler.sources import directory
from crawler.sources.corrections import LabelTable, is_named_corrections, label_table
from crawler.sources.labelled import LabelledRow
from crawler.standing.spellings import find_sites
from crawler.store.harvests import HarvestReader
from crawler.terminal import plural

_BATCH = 2000
_SHOWN = 3


def late_tables(files: Sequence[Path], column: str | None, has_roots: bool, known: Collection[str]) -> list[LabelTable]:
    """The tables that wait until the other sources are listed, since they may correct those. The longest is first.

    `known` names the run's earlier sources. One of these that is given again is that source, as it now stands.
    """
    if len(files) + has_roots + len({*known} - {directory.source_name(file) for file in files}) < 2:
        return []
    new = (file for file in files if directory.source_name(file) not in known or is_named_corrections(file))
    tables = filter(None, (label_table(file, column) for file in new))
    return sorted(tables, key=lambda table: (is_named_corrections(table.path), -table.size))


class _Finder:
    """Finds the listed site that a row means: by its name, typed in any way, or else by the URL that it led to."""

    def __init__(self, store: HarvestReader) -> None:
        self._store = store
        self._landings: dict[str, list[int]] | None = None

    def targets(self, rows: Iterable[LabelledRow]) -> Iterator[tuple[LabelledRow, list[int]]]:
        rows = iter(rows)
        while batch := list(islice(rows, _BATCH)):
            sites = [target_of(row.entry).site for row in batch]
            found = find_sites(self._store, {*sites}, visited=False)
            for row, site in zip(batch, sites, strict=True):
                yield row, [found[site]] if site in found else self._led_to(site)

    def _led_to(self, site: str) -> list[int]:
        if self._landings is None:
            self._landings = {}
            for url, target in self._store.landings():
                self._landings.setdefault(target_of(Entry(url)).site, []).append(target)
        return self._landings.get(site, [])


def is_corrections(table: LabelTable, store: HarvestReader) -> bool:
    """By its name, or because most of its rows drop a site or are about one that is already listed."""
    if is_named_corrections(table.path):
        return True
    found = list(_Finder(store).targets(table.sample))
    lead = 2 * sum(bool(targets) or DROPPED in row.labels for row, targets in found) - len(found)
    if lead == 0:  # two lists are equals, but a person's label outranks a category's
        return any(DROPPED in row.labels or (targets and store.given(targets[0]).category) for row, targets in found)
    return lead > 0


@dataclass
class Changes:
    labels: dict[int, set[str]] = field(default_factory=dict)  # by target
    unlisted: list[Entry] = field(default_factory=list)  # one for each label
    notices: list[str] = field(default_factory=list)


def changes_of(table: LabelTable, store: HarvestReader) -> Changes:
    changes, unread = Changes(), []
    for row, targets in _Finder(store).targets(row for row in table.rows() if row.is_edited is not False):
        if not (row.labels and (target_of(row.entry).host)):
            unread.append(row.entry.place)
        elif not targets:
            changes.unlisted += row.entries()
        else:
            for target in targets:
                if row.is_edited or {*row.labels} != {*store.given(target).labels}:
                    changes.labels.setdefault(target, set()).update(row.labels)
    dropped = sum(DROPPED in labels for labels in changes.labels.values())
    done = f"{plural(len(changes.labels) - dropped, 'site')} relabelled, {dropped:,} dropped"
    changes.notices.append(f"Read {name_of(table.path)} as corrections: {done}.")
    added = list(dict.fromkeys(parse_site(entry.target).name for entry in changes.unlisted))
    given = {label for labels in changes.labels.values() for label in labels} | {
        each.label for each in changes.unlisted
    }
    for what, which in (
        ("No source lists these, so they were added", added),
        ("These labels are new to the run", sorted(given - {*store.count_listed(), DROPPED})),
        ("These rows lack a label or a valid site, and change nothing", unread),
    ):
        if which:
            more = f" and {len(which) - _SHOWN:,} more" * (len(which) > _SHOWN)
            changes.notices.append(f"{what}: {'; '.join(which[:_SHOWN])}{more}.")
    return changes
