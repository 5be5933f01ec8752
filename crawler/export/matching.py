"""Pair each row of a user's table with the run's row for its site."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from classifier.domains import bare
from classifier.files import Source
from crawler.engine.plan import target_of
from crawler.export.joined import Pair
from crawler.rows import Row
from crawler.sites import parse_site
from crawler.sources.originals import read_originals
from crawler.standing.names import protection
from crawler.standing.spellings import find_sites, spellings
from crawler.store.harvests import HarvestReader

_BATCH = 500


def matched(
    table: Source, column: str | None, store: HarvestReader, rows_of: Callable[[Iterable[int]], dict[int, Row]]
) -> Iterator[Pair]:
    """In the table's order. A row has None beside it if its cell is blank or the run never visited its site."""
    originals = read_originals(table, column)
    while batch := list(islice(originals, _BATCH)):
        sites = [target_of(row.entry).site if row.entry else "" for row in batch]
        found = find_sites(store, {*sites} - {""}, visited=True, others=_or_its_home)
        ours = rows_of({*found.values()})
        for row, site in zip(batch, sites, strict=True):
            yield row.original, ours[found[site]] if site in found else None


def _or_its_home(site: str) -> Iterator[str]:
    """A page takes the row of its host, unless the host's pages belong to many."""
    try:
        host = parse_site(site).host
    except ValueError:
        return
    yield from spellings(site)
    if "://" in site and not protection(bare(host)):
        yield from spellings(site.split("/")[2])
