"""Harvest a labelled corpus from a directory, a dump of one, or labelled lists."""

import os
from collections.abc import Iterable
from contextlib import closing, nullcontext
from os import PathLike
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from classifier.errors import UserError, require
from crawler.jobs.corrections import is_corrections, late_tables
from crawler.jobs.crawl import Crawl, ModelSource
from crawler.jobs.harvest_plan import HarvestPlan
from crawler.settings import Options, configure
from crawler.sites import web_url
from crawler.sources import directory, listings
from crawler.sources.labels import LabelMap
from crawler.store.harvests import HarvestReader
from crawler.store.layout import is_run

Source = str | PathLike[str]


def harvest(
    sources: Source | Iterable[Source],
    run: Source | None = None,
    *,
    labels: Source | None = None,
    category: str | Iterable[str] = (),
    per_label: int | None = None,
    limit: int | None = None,
    depth: int | None = None,
    seed: int | None = None,
    column: str | None = None,
    main_text: bool = False,
    model: "ModelSource | None" = None,
    **options: Unpack[Options],
) -> Crawl:
    """Crawl the sites that a directory lists. Iterate over the result for their rows, or call its `wait`.

    A source is the URL of a category page, a saved page or folder, a dump, a labelled table, a UT1 folder, or a
    table of corrections to the others.
    """
    if per_label is not None and limit is not None:
        raise UserError("--per-label and --limit are two ways to sample: give one.")
    if any(count is not None and count < 1 for count in (per_label, limit)):
        raise UserError("--per-label and --limit must be at least 1.")
    names = [os.fspath(source) for source in ([sources] if isinstance(sources, str | PathLike) else sources)]
    roots = [_root(name) for name in names if "://" in name]
    files = [Path(name) for name in names if "://" not in name]
    if missing := [file for file in files if not file.exists() and str(file) != "-"]:
        raise UserError(
            f"There is no {missing[0]}: a source is a file, a folder, or a URL with its http:// or https://."
        )
    with closing(HarvestReader(Path(run))) if run and is_run(Path(run)) else nullcontext() as store:
        known = [source["name"] for source in store.manifest.get("sources", ())] if store else []
        late = late_tables(files, column, bool(roots), known)
        only_corrects = bool(store and known) and len(late) == len(names)
        only_corrects = only_corrects and all(store and is_corrections(table, store) for table in late)
        # Corrections alone carry on the harvest as it was asked for.
        kept = store.manifest if store and only_corrects else {}
        reading = store.meta.get("reading", {}) if store and only_corrects else {}
    settings = configure(**options)
    settings = replace(
        settings,
        for_corpus=True,
        main_text=main_text or kept.get("main_text", False),
        pages=options.get("pages", reading.get("pages", settings.pages)),
        keep_raw=settings.keep_raw or reading.get("keep_raw", False),
        render=settings.render or reading.get("render", False),
    )
    if settings.main_text:
        require("resiliparse", "main-text")
    label_map = LabelMap(kept["labels"]) if kept and labels is None else LabelMap.load(labels)
    if per_label is None and limit is None:
        per_label, limit = kept.get("per_label"), kept.get("limit")
    files = [file for file in files if file not in {table.path for table in late}]
    manifest = {
        "sources": [*map(directory.describe, files), *({"name": root, "sha256": None} for root in roots)],
        "seed": kept.get("seed", 0) if seed is None else seed,
        "labels": label_map.rules,
        "categories": ([category] if isinstance(category, str) else list(category)) or kept.get("categories", []),
        "per_label": per_label,
        "limit": limit,
        "main_text": settings.main_text,
        "attribution": " ".join(dict.fromkeys(filter(None, map(directory.attribution, names)))) or None,
    }
    keeps_unlabelled = labels is None and not (per_label or limit)
    plan = HarvestPlan(manifest, roots, late, label_map, depth, keeps_unlabelled, only_corrects)
    return Crawl(plan.chosen(directory.read_sources(files, depth, column)), plan, settings, run, model)


def _root(text: str) -> str:
    try:
        return listings.canonical(web_url(text).href)
    except ValueError as error:
        raise UserError(f"{text} cannot be walked: {error}.") from None
