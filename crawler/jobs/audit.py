"""Audit a list of sites and, on request, the sites that they link to."""

import difflib
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import Unpack

from msgspec.structs import replace

from classifier.domains import bare, is_address, registered_domain
from classifier.errors import UserError
from crawler.engine.leads import choose
from crawler.engine.plan import Finished, target_of
from crawler.jobs.crawl import Crawl, ModelSource
from crawler.settings import Options, configure
from crawler.sites import Entry, parse_site
from crawler.sources.archives import archives_among, is_archive_path
from crawler.sources.frames import entries_of
from crawler.sources.lists import read_list
from crawler.standing.names import protection
from crawler.store.layout import Status
from crawler.store.leads import Lead
from crawler.store.records import NewTarget
from crawler.store.writer import Writer

Listed = str | PathLike[str] | Entry
FOLLOW_DEPTH, FOLLOW_BUDGET = 2, 1000


def audit(
    sites: Listed | Iterable[Listed] | AsyncIterable[Listed],
    run: str | PathLike[str] | None = None,
    *,
    model: "ModelSource | None" = None,
    follow: str | None = None,
    follow_depth: int = FOLLOW_DEPTH,
    follow_budget: int = FOLLOW_BUDGET,
    **options: Unpack[Options],
) -> Crawl:
    """Crawl and score sites. Iterate over the result, with `for` or `async for`, to get a row for each.

    `sites` is any iterable of domains and URLs, a data frame, or the path of a list. Without `run`, nothing is kept.
    Given WARC or WET files, as a path, a folder, a glob or a list of those, it reads them and uses no network.
    """
    settings = replace(configure(**options), follow=follow)
    if archives := archives_among(_paths_in(sites), settings.deadline is None):
        from crawler.jobs.archives import ArchivePlan

        return Crawl((), ArchivePlan(archives, settings), settings, run, model)
    return Crawl(
        _entries(sites, settings.allow_internal), AuditPlan(follow, follow_depth, follow_budget), settings, run, model
    )


def _paths_in(sites: object) -> list[str]:
    """The input as paths, if it may name archives. Among the items of a list, only a `Path` or an ending tells."""
    if isinstance(sites, str | PathLike):
        return [os.fspath(sites)]
    if isinstance(sites, list | tuple | set) and any(isinstance(x, PathLike) or is_archive_path(x) for x in sites):
        return list(map(str, sites))
    return []


def _entries(
    sites: Listed | Iterable[Listed] | AsyncIterable[Listed], allow_internal: bool
) -> Iterable[Entry] | AsyncIterable[Entry]:
    async def as_they_come(items: AsyncIterable[Listed]) -> AsyncIterator[Entry]:
        async for item in items:
            for entry in _read([item], allow_internal):
                yield entry

    if isinstance(sites, AsyncIterable):
        return as_they_come(sites)
    if isinstance(sites, str | PathLike):
        return read_list(os.fspath(sites), allow_internal=allow_internal)
    if (entries := entries_of(sites, allow_internal=allow_internal)) is not None:
        return entries
    return _read([sites] if isinstance(sites, Entry) else sites, allow_internal)


def _read(items: Iterable[Listed], allow_internal: bool) -> Iterator[Entry]:
    for item in items:
        if isinstance(item, Entry):
            yield item
        elif isinstance(item, PathLike):
            yield from read_list(os.fspath(item), allow_internal=allow_internal)
        elif not isinstance(item, str):
            yield Entry(repr(item), problem=f"it is of type {type(item).__name__}, not text")
        elif is_archive_path(item):
            raise UserError(f"{item} is a web archive: give archives by themselves, as a path or in a list.")
        elif (text := item.strip()) and not text.startswith("#"):
            yield Entry(text, item.rstrip("\r\n"))


class AuditPlan:
    """Every listed site is pending at once. Linked sites wait in reserve, and the best are released in rounds.

    A log names the hosts that an app happened to use, so their main sites, and those they redirect to, are listed too.
    """

    kind = "audit"

    def __init__(self, follow: str | None = None, depth: int = FOLLOW_DEPTH, budget: int = FOLLOW_BUDGET) -> None:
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
        await writer.leads.resume()

    async def add(self, entries: Sequence[Entry]) -> None:
        targets = list(map(target_of, entries))
        logged = [target for target in targets if target.logged and target.host]
        if logged:
            self._writer.make_private()
        await self._writer.targets.add(targets, Status.PENDING)
        await self._add_related((main, target.site) for target in logged if (main := _main_site(target.host)))

    async def absorb(self, finished: Sequence[Finished]) -> None:
        leads = [
            Lead(*parse_site(site), found.record.row.url, job.depth + 1, promise, job.id)
            for job, found in finished
            for site, promise in found.leads.items()
        ]
        await self._writer.leads.add(leads)
        await self._add_related((found.moved_to, job.site) for job, found in finished if job.logged and found.moved_to)

    async def _add_related(self, hosts: Iterable[tuple[str, str]]) -> None:
        """Each host comes with the site that led to it."""
        related = {bare(host): origin for host, origin in hosts if not (is_address(host) or protection(bare(host)))}
        await self._writer.targets.add_unless_twin([NewTarget(host, host, origin=at) for host, at in related.items()])

    async def release(self, idle: bool) -> int:
        if not (self._follow and idle):
            return 0
        # Small rounds, so that what one round finds can go ahead of poorer leads that were found earlier.
        leads = self._writer.leads
        followed = await leads.followed()
        count = min(self._budget - len(followed), max(4, self._budget // 10))
        candidates = await leads.candidates(self._depth) if count > 0 else []
        return await leads.release(choose(candidates, followed, count, self._budget))


def _main_site(host: str) -> str | None:
    main = registered_domain(host)
    return main if main != bare(host) else None
