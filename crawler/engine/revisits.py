"""Which targets of earlier crawls go back on the frontier when a crawl begins."""

from classifier.state import State
from crawler.settings import Settings
from crawler.store.writer import Writer


async def requeue(writer: Writer, settings: Settings, *, stale_too: bool = True) -> None:
    targets = writer.targets
    await targets.requeue_interrupted()
    reading = {
        "pages": settings.pages,
        "keep_raw": settings.keep_raw,
        "follow": settings.follow,
        "render": settings.render,
    }
    before = writer.recall("reading", reading)
    await writer.remember("reading", reading)
    if settings.pages > before["pages"] or settings.keep_raw > before["keep_raw"]:
        await targets.reread_all()
    elif settings.follow and settings.follow != before["follow"]:
        await targets.reread_with_best_label(settings.follow)
    if settings.render and not before.get("render"):
        await targets.reread_in_state(State.THIN)
    if settings.whole:
        await targets.reread_stopped_early()
    if stale_too and settings.refresh is not None:
        targets.refresh = settings.refresh
        await targets.requeue_stale(settings.refresh, pageless_too=settings.for_corpus)
