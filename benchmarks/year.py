"""How large a run grows in a year of nightly audits, each with a thousand names that are never asked for again.

The store, the choice of what to revisit and `forget` are the real ones. The clock is moved, and visits are made up:
one name in twenty gives a real page, which is read as an audit reads it and refreshed each week.
"""

import asyncio
import tempfile
import time
import zlib
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

import crawler
from benchmarks.measure import table, unpacked
from classifier.model.file import read_model_file
from classifier.model.scorer import Scorer
from classifier.page import Page, PageReader
from classifier.state import State
from crawler.engine.revisits import requeue
from crawler.jobs.audit import AuditPlan
from crawler.settings import Settings
from crawler.sites import Entry
from crawler.standing.evidence import DAY
from crawler.store.layout import DATABASE
from crawler.store.models import create
from crawler.store.records import VisitRecord, VisitRow
from crawler.store.writer import Writer
from crawler.visit.record import record_of
from crawler.visit.scoring import Scoring

NAMES, NIGHTS = 1000, 365


def _visit(site: str, pages: list[Page], scoring: Scoring, changing: bool) -> VisitRecord:
    number, now = zlib.crc32(site.encode()), time.time()
    if number % 20:
        return VisitRecord(VisitRow(now, State.NXDOMAIN, f"the name {site} does not exist", transient=True))
    page, url = pages[number // 40 % len(pages)], f"https://{site}/"
    document = replace(page.document, url=url, body=f"{page.document.body} {now if changing and number % 40 else ''}")
    row = VisitRow(now, page.state, url=url, ip="192.0.2.1", tls_valid=True, http_status=200)
    return record_of(row, site, [replace(page, document=document)], scoring)


async def _night(folder: Path, night: int, pages: list[Page], scoring: Scoring, changing: bool) -> None:
    writer, plan = await Writer.open(folder), AuditPlan()
    await requeue(writer, Settings(refresh=7 * DAY))
    await plan.begin(writer, print)
    await plan.add([Entry(f"one-off-name-{night}-{n}.test", hits=1, logged=True) for n in range(NAMES)])
    taken = await writer.targets.take(NAMES * NIGHTS)
    await writer.visits.add([(target.id, _visit(target.site, pages, scoring, changing)) for target in taken])
    await writer.commit()
    await writer.aclose()


def _as_audited(file: Path, scorer: Scorer) -> Page:
    reader = PageReader(enough=Scoring(scorer).is_settled)
    reader.feed(file.read_bytes())
    return reader.finish()


def megabytes(changing: bool) -> int:
    """The run at its largest. With `changing`, every second page has changed at each refresh."""
    scorer, start, largest = Scorer(), time.time(), 0
    pages = [_as_audited(file, scorer) for file in sorted(unpacked("modern-pages").glob("*.html"))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        create(folder, "audit", *read_model_file("builtin"))
        for night in range(NIGHTS):
            with mock.patch("time.time", lambda night=night: start + night * DAY):
                asyncio.run(_night(folder, night, pages, Scoring(scorer), changing))
                largest = max(largest, (folder / DATABASE).stat().st_size)
                if night % 7 == 0:
                    crawler.forget(folder, older="90d")
        others = sum(file.stat().st_size for file in folder.iterdir() if file.name != DATABASE)
    return round((largest + others) / 1e6)


def main() -> None:
    rows = [("stay the same", megabytes(False)), ("half of them change each week", megabytes(True))]
    table("A year of one-off names", ["the pages", "MB"], rows)
