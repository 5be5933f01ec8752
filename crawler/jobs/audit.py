"""Audit a list of sites and, on request, the sites that they link to."""

import difflib
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import Unpack

from msgspec.structs import replace

from classifier.errors import UserError
from crawler.engine.messages import Job, Visit
from crawler.jobs.crawl import Crawl
from crawler.settings import Options, configure
from crawler.sites import Entry, parse_site
from crawler.sources.lists import read_list
from crawler.store.layout import Status
from crawler.store.writer import Writer

Listed = str | PathLike[str] | Entry
FOLLOW_DEPTH, FOLLOW_BUDGET = 2, 1000
_PROMISE = 1000  # priorities are whole numbers
# Each further page that links to a site moves it up. A site that is known under its other name is not added.
_ADD_LEAD = """INSERT INTO targets (site, host, origin, depth, priority, status, listed_in)
    SELECT ?1, ?2, ?3, ?4, ?5, 0, 0 WHERE NOT EXISTS (
        SELECT 1 FROM targets WHERE kind = 0 AND site = iif(?1 LIKE 'www.%', substr(?1, 5), 'www.' || ?1))
    ON CONFLICT DO UPDATE SET priority = priority + excluded.priority, depth = min(depth, excluded.depth)
    WHERE status = 0"""


def audit(
    sites: Listed | Iterable[Listed] | AsyncIterable[Listed],
    run: str | PathLike[str] | None = None,
    *,
    model: str | PathLike[str] | None = None,
    follow: str | None = None,
    follow_depth: int = FOLLOW_DEPTH,
    follow_budget: int = FOLLOW_BUDGET,
    **options: Unpack[Options],
) -> Crawl:
    """Crawl and score sites. Iterate over the result, with `for` or `async for`, to get a row for each.

    `sites` is any iterable of domains and URLs, or the path of a list. Without `run`, nothing is kept afterwards.
    """
    settings = replace(configure(**options), follow=follow)
    return Crawl(_entries(sites), AuditPlan(follow, follow_depth, follow_budget), settings, run, model)


def _entries(sites: Listed | Iterable[Listed] | AsyncIterable[Listed]) -> Iterable[Entry] | AsyncIterable[Entry]:
    async def as_they_come(items: AsyncIterable[Listed]) -> AsyncIterator[Entry]:
        async for item in items:
            for entry in _read([item]):
                yield entry

    if isinstance(sites, AsyncIterable):
        return as_they_come(sites)
    if isinstance(sites, str | PathLike):
        return read_list(os.fspath(sites))
    return _read([sites] if isinstance(sites, Entry) else sites)


def _read(items: Iterable[Listed]) -> Iterator[Entry]:
    for item in items:
        if isinstance(item, Entry):
            yield item
        elif isinstance(item, PathLike):
            yield from read_list(os.fspath(item))
        elif not isinstance(item, str):
            yield Entry(repr(item), problem=f"it is of type {type(item).__name__}, not text")
        elif (text := item.strip()) and not text.startswith("#"):
            yield Entry(text, item.rstrip("\r\n"))


class AuditPlan:
    """Every listed site is pending at once. Linked sites wait in reserve, and the best are released in rounds."""

    kind = "audit"

    def __init__(self, follow: str | None, depth: int, budget: int) -> None:
        self._follow = follow
        self._depth = depth
        self._budget = budget

    async def begin(self, writer: Writer, notify: Callable[[str], None]) -> None:
        self._writer = writer
        if not self._follow:
            return
        if self._follow not in (labels := writer.card.labels):
            near = difflib.get_close_matches(self._follow.lower(), labels, 1)
            hint = f"did you mean '{near[0]}'?" if near else f"it has {', '.join(labels)}."
            raise UserError(f"The model has no label '{self._follow}' to follow: {hint}")
        sql = """UPDATE targets SET listed_in = ?,
            status = iif((SELECT transient FROM visits WHERE id = visit), 1, status) WHERE depth > 0 AND status != 0"""
        await writer.change(sql, writer.crawl)

    async def add(self, entries: Sequence[Entry]) -> None:
        await self._writer.list_sites(entries, Status.PENDING)

    async def absorb(self, finished: Sequence[tuple[Job, Visit]]) -> None:
        leads = [
            (*parse_site(site), visit.url, job.depth + 1, -round(promise * _PROMISE))
            for job, visit in finished
            for site, promise in visit.leads.items()
        ]
        await self._writer.many(_ADD_LEAD, leads)

    async def release(self, idle: bool) -> int:
        if not (self._follow and idle):
            return 0
        spent = await self._writer.value("SELECT count(*) FROM targets WHERE depth > 0 AND status != 0")
        # Small rounds, so that what one round finds can go ahead of poorer leads that were found earlier.
        count = min(self._budget - spent, max(4, self._budget // 10))
        best = "SELECT id FROM targets WHERE status = 0 AND depth BETWEEN 1 AND ? ORDER BY priority, id LIMIT ?"
        sql = f"UPDATE targets SET status = 1, listed_in = ? WHERE id IN ({best})"
        return await self._writer.change(sql, self._writer.crawl, self._depth, max(count, 0))
