"""What a harvest lists, and when each site is due."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from classifier.corpus.given import DROPPED
from classifier.errors import UserError
from classifier.state import State
from crawler.engine.plan import Finished, target_of
from crawler.engine.quota import Quota
from crawler.jobs.corrections import changes_of, is_corrections
from crawler.sites import Entry, parse_site
from crawler.sources import directory, listings
from crawler.sources.corrections import LabelTable
from crawler.sources.labels import LabelMap, in_branches
from crawler.store.corpus import draw
from crawler.store.harvests import HarvestReader
from crawler.store.layout import Status
from crawler.store.records import Listing
from crawler.store.writer import Writer

UNLIMITED = 1 << 30
_BATCH = 5000


class HarvestPlan:
    """Without a quota, every site is pending as soon as it is listed. With one, the quota draws on the reserve.

    Where there are corrections, sites wait in reserve until all is listed, so that none is fetched only to be dropped.
    """

    kind = "harvest"

    def __init__(
        self,
        manifest: dict[str, Any],
        roots: list[str],
        late: list[LabelTable],
        labels: LabelMap,
        depth: int | None,
        keeps_unlabelled: bool,
        only_corrects: bool,
    ) -> None:
        self._manifest = manifest
        self._roots = roots
        self._labels = labels
        self._late = late
        self._only_corrects = only_corrects
        self._depth = -1 if only_corrects else UNLIMITED if depth is None else depth
        self._keeps_unlabelled = keeps_unlabelled
        self._draw = partial(draw, seed=manifest["seed"])
        self._status = Status.RESERVE if manifest["per_label"] or manifest["limit"] else Status.PENDING
        self._quota: Quota | None = None
        self._is_listed = False
        self._passed_over = 0

    def chosen(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """The entries in the branches that were asked for, labelled, less those that the label map leaves out."""
        branches = self._manifest["categories"]
        for entry in entries:
            if not branches or entry.problem or in_branches(entry.category, branches):
                labelled = self._labels.apply(entry)
                if labelled.label or entry.problem or self._keeps_unlabelled:
                    yield labelled
                else:
                    self._passed_over += 1

    async def begin(self, writer: Writer, notify: Callable[[str], None]) -> None:
        self._writer, self._notify = writer, notify
        earlier = writer.recall("harvest", self._manifest)
        today = {source["name"] for source in self._manifest["sources"]}
        others = [source for source in earlier["sources"] if source["name"] not in today]
        self._replaces_listings = not (others or self._roots) and writer.crawl > 1
        if self._late or earlier.get("corrections"):
            self._status = Status.RESERVE
        await self._adapt_to(earlier)
        credits = [earlier["attribution"]] if others and earlier["attribution"] else []
        credits += [credit for credit in [self._manifest["attribution"]] if credit and credit not in "".join(credits)]
        sources = [*others, *self._manifest["sources"]]
        kept = {"sources": sources, "corrections": earlier.get("corrections", [])}
        await writer.remember("harvest", self._manifest | kept | {"attribution": " ".join(credits) or None})
        if self._manifest["main_text"]:
            await writer.listings.reread_without_main_text()
        await writer.listings.resume(Status.DONE if self._only_corrects else self._status, self._depth)
        if self._status is Status.RESERVE or self._roots:
            await writer.listings.move_unvisited(self._status)
        await self._add_categories([(root, root, 0) for root in self._roots])

    async def _adapt_to(self, earlier: dict[str, Any]) -> None:
        """A new seed or label map changes what is drawn and how it is labelled, and needs no page fetched again."""
        stored = self._writer.listings
        if earlier["seed"] != self._manifest["seed"]:
            await stored.reorder(self._draw)
        if earlier["labels"] != self._manifest["labels"]:
            await stored.relabel(self._labels.label)
        if (earlier["labels"], earlier["categories"]) != (self._manifest["labels"], self._manifest["categories"]):
            await stored.reread_categories()  # for what was left out

    async def add(self, entries: Sequence[Entry]) -> None:
        targets = [target._replace(priority=self._draw(target.site)) for target in map(target_of, entries)]
        dropped = {target.site for target, entry in zip(targets, entries, strict=True) if entry.label == DROPPED}
        await self._writer.targets.add([each for each in targets if each.site not in dropped], self._status)
        await self._writer.targets.add([each for each in targets if each.site in dropped], Status.RESERVE)
        listed = (Listing(entry.category, entry.label, entry.title, entry.description) for entry in entries)
        await self._writer.listings.add([(target.site, each) for target, each in zip(targets, listed, strict=True)])

    async def absorb(self, finished: Sequence[Finished]) -> None:
        await self._writer.listings.add_extracts([found.extract for _, found in finished if found.extract])
        for job, found in finished:
            if not job.root:
                continue
            visit = found.record.row
            if visit.state is State.SCORED:
                await self.add(list(self.chosen(found.listings)))
                root = job.root if job.depth else listings.canonical(visit.url or job.root)
                below = [url for url, category in found.subcategories.items() if self._leads_on(category)]
                await self._add_categories([(url, root, job.depth + 1) for url in below])
            elif not job.depth or visit.state is State.CHALLENGE:
                raise UserError(f"The directory page {job.site} cannot be read: {(visit.reason or '').rstrip('.')}.")
            else:
                self._notify(f"The category {job.site} was not read: {(visit.reason or '').rstrip('.')}.")

    def _leads_on(self, category: str) -> bool:
        """Whether a category is in a branch that was asked for, or on the way to one."""
        branches = self._manifest["categories"]
        return in_branches(category, branches) or any(in_branches(branch, [category]) for branch in branches)

    async def _add_categories(self, found: list[tuple[str, str, int]]) -> None:
        pages = [(url, parse_site(url).host, root, depth) for url, root, depth in found]
        await self._writer.listings.add_categories(pages, self._depth)

    async def release(self, idle: bool) -> int:
        if not self._is_listed and (idle or not self._roots):
            await self._finish_listing()
            if not self._quota and self._status is Status.RESERVE:
                return await self._writer.listings.release_listed()
        return await self._quota.top_up(idle) if self._quota else 0

    async def _finish_listing(self) -> None:
        writer, self._is_listed = self._writer, True
        if self._replaces_listings:  # a label that was corrected in the source must not linger beside the new one
            await writer.listings.drop_superseded()
        for table in self._late:
            await self._take(table)
        if self._passed_over:
            self._notify(f"Left out {self._passed_over:,} listings whose categories have no label.")
        if await writer.listings.is_empty():
            branches = " or ".join(self._manifest["categories"])
            cause = "--labels gives none of them a label" if self._passed_over else "the source has none"
            raise UserError(f"There is no site to harvest: {cause}{f' under {branches}' * bool(branches)}.")
        if size := self._manifest["per_label"] or self._manifest["limit"]:
            self._quota = await Quota.open(await writer.listings.queue(self._manifest), size, self._notify)

    async def _take(self, table: LabelTable) -> None:
        """Apply a table as corrections, or else list it as one more source."""
        writer = self._writer
        await writer.commit()
        with closing(HarvestReader(writer.folder)) as store:
            corrects = is_corrections(table, store)
            changes = await asyncio.to_thread(changes_of, table, store) if corrects else None
        if changes:
            for notice in changes.notices:
                self._notify(notice)
            await self.add(changes.unlisted)
            await writer.listings.correct(changes.labels)
            await writer.listings.keep_labels([(target_of(entry).site, entry.label) for entry in changes.unlisted])
        else:
            entries = self.chosen(entry for row in table.rows() for entry in row.entries())
            while batch := await asyncio.to_thread(lambda: list(islice(entries, _BATCH))):
                await self.add(batch)
        manifest, role = writer.recall("harvest"), "corrections" if corrects else "sources"
        described = directory.describe(table.path)
        await writer.remember("harvest", manifest | {role: [*(x for x in manifest[role] if x != described), described]})
