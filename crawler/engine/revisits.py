"""Which targets of earlier crawls go back on the frontier when a crawl begins."""

import time

from crawler.settings import Settings
from crawler.store.writer import Writer


async def requeue(writer: Writer, settings: Settings) -> float:
    """Returns the moment before which visits read less than this crawl wants, and so cannot be revalidated."""
    interrupted = "status = 2 OR status = 1 AND due > 0"
    await writer.change(f"UPDATE targets SET status = 1, due = 0, trail = NULL, waits_for = NULL WHERE {interrupted}")
    await writer.remember("block_pages_sought", writer.meta.get("block_pages_sought", 0))
    before = writer.meta.get("reading")
    reading = {"pages": settings.pages, "keep_raw": settings.keep_raw, "follow": settings.follow}
    await writer.remember("reading", reading)
    if before and (settings.pages > before["pages"] or settings.keep_raw > before["keep_raw"]):
        await _again(writer, "v.text IS NOT NULL")
    elif before and settings.follow and settings.follow != before["follow"]:
        verdict = "EXISTS (SELECT 1 FROM verdicts WHERE text = v.text AND model = ? AND best = ?)"
        await _again(writer, verdict, writer.card.id, settings.follow)
    if settings.refresh is not None:
        await _requeue(writer, "v.time <= ?", time.time() - settings.refresh)
    return float(writer.meta.get("stale_before", 0))


async def _again(writer: Writer, condition: str, *parameters: object) -> None:
    await _requeue(writer, condition, *parameters)
    await writer.remember("stale_before", time.time())


async def _requeue(writer: Writer, condition: str, *parameters: object) -> None:
    visit = f"SELECT 1 FROM visits v WHERE v.id = targets.visit AND {condition}"
    await writer.change(
        f"UPDATE targets SET status = 1 WHERE status = 3 AND host != '' AND EXISTS ({visit})", *parameters
    )
