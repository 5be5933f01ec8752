"""Harvest a labelled corpus from a directory, a dump of one, or labelled lists."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from classifier.errors import UserError
from classifier.state import State
from crawler.engine.plan import Finished, target_of
from crawler.engine.quota import Quota
from crawler.jobs.crawl import Crawl, ModelSource
from crawler.settings import Options, configure
from crawler.sites import Entry, parse_site, web_url
from crawler.sources import directory, listings
from crawler.sources.labels import LabelMap, in_branches
from crawler.store.corpus import draw
from crawler.store.layout import Status
from crawler.store.records import Listing
from crawler.store.writer import Writer

Source = str | PathLike[str]
UNLIMITED = 1 << 30


def harvest(
    sources: Source | Iterable[Source],
    run: Source | None = None,
    *,
    labels: Source | None = None,
    category: str | Iterable[str] = (),
    per_label: int | None = None,
    limit: int | None = None,
    depth: int | None = None,
    seed: int = 0,
    column: str | None = None,
    model: "ModelSource | None" = None,
    **options: Unpack[Options],
) -> Crawl:
    """Crawl the sites that a directory lists. Iterate over the result for their rows, or call its `wait`.

    A source is the URL of a category page, a saved page or folder, a dump, a labelled table or a UT1 folder.
    """
    if per_label is not None and limit is not None:
        raise UserError("--per-label and --limit are two ways to sample: give one.")
    if any(count is not None and count < 1 for count in (per_label, limit)):
        raise UserError("--per-label and --limit must be at least 1.")
    settings = replace(configure(**options), for_corpus=True)
    names = [os.fspath(source) for source in ([sources] if isinstance(sources, str | PathLike) else sources)]
    roots = [_root(name) for name in names if "://" in name]
    files = [Path(name) for name in names if "://" not in name]
    if missing := [file for file in files if not file.exists() and str(file) != "-"]:
        raise UserError(
            f"There is no {missing[0]}: a source is a file, a folder, or a URL with its http:// or https://."
        )
    label_map = LabelMap.load(None if labels is None else os.fspath(labels))
    manifest = {
        "sources": [*map(directory.describe, files), *({"name": root, "sha256": None} for root in roots)],
        "seed": seed,
        "labels": label_map.rules,
        "categories": [category] if isinstance(category, str) else list(category),
        "per_label": per_label,
        "limit": limit,
        "attribution": " ".join(dict.fromkeys(filter(None, map(directory.attribution, names)))) or None,
    }
    plan = HarvestPlan(manifest, roots, label_map, depth, keeps_unlabelled=labels is None and not (per_label or limit))
    return Crawl(plan.chosen(directory.read_sources(files, depth, column)), plan, settings, run, model)


def _root(text: str) -> str:
    try:
        return listings.canonical(web_url(text).href)
    except ValueError as error:
        raise UserError(f"{text} cannot be walked: {error}.") from None


class HarvestPlan:
    """Without a quota, every site is pending as soon as it is listed. With one, the quota draws on the reserve."""

    kind = "harvest"

    def __init__(
        self, manifest: dict[str, Any], roots: list[str], labels: LabelMap, depth: int | None, keeps_unlabelled: bool
    ) -> None:
        self._manifest = manifest
        self._roots = roots
        self._labels = labels
        self._depth = UNLIMITED if depth is None else depth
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
        await self._adapt_to(earlier)
        credits = [earlier["attribution"]] if others and earlier["attribution"] else []
        credits += [credit for credit in [self._manifest["attribution"]] if credit and credit not in "".join(credits)]
        sources = [*others, *self._manifest["sources"]]
        await writer.remember(
            "harvest", self._manifest | {"sources": sources, "attribution": " ".join(credits) or None}
        )
        if self._status is Status.RESERVE or self._roots:
            await writer.listings.move_unvisited(self._status)
        await writer.listings.resume(self._status, self._depth)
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
        await self._writer.targets.add(targets, self._status)
        listed = (Listing(entry.category, entry.label, entry.title, entry.description) for entry in entries)
        await self._writer.listings.add([(target.site, each) for target, each in zip(targets, listed, strict=True)])

    async def absorb(self, finished: Sequence[Finished]) -> None:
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
        return await self._quota.top_up(idle) if self._quota else 0

    async def _finish_listing(self) -> None:
        writer, self._is_listed = self._writer, True
        if self._passed_over:
            self._notify(f"Left out {self._passed_over:,} listings whose categories have no label.")
        if await writer.listings.is_empty():
            branches = " or ".join(self._manifest["categories"])
            cause = "--labels gives none of them a label" if self._passed_over else "the source has none"
            raise UserError(f"There is no site to harvest: {cause}{f' under {branches}' * bool(branches)}.")
        if self._replaces_listings:  # a label that was corrected in the source must not linger beside the new one
            await writer.listings.drop_superseded()
        if size := self._manifest["per_label"] or self._manifest["limit"]:
            self._quota = await Quota.open(await writer.listings.queue(self._manifest), size, self._notify)
