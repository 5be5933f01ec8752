"""Follow logs, audit their names as they come, and keep a list published and loaded."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from classifier.errors import UserError
from classifier.files.output import refuse_overwrite
from crawler.engine.channel import drain
from crawler.engine.thread import Engine
from crawler.jobs.rescore import prepare
from crawler.jobs.watch_plan import WatchPlan
from crawler.publish.blocklist import Publication
from crawler.publish.reloading import Reload, Reloader
from crawler.publish.republishing import ListOptions, Republisher
from crawler.settings import Options, configure, seconds_of
from crawler.sources.logs.follow import LogFollower

REFRESH = 7 * 86400
RELOAD_TIMEOUT = 60
TICK = 0.25

Age = str | float | timedelta
Say = Callable[[str], None]


def watch(
    logs: Sequence[str],
    run: Path,
    listing: ListOptions,
    *,
    warn: Say,
    tell: Say,
    show: Callable[[Publication], None],
    model: Path | None = None,
    reload: str | None = None,
    reload_gap: Age | None = None,
    reload_timeout: Age = RELOAD_TIMEOUT,
    forget: Age | None = None,
    **options: Unpack[Options],
) -> None:
    """Runs until an exception ends it. `warn` gets problems, `show` each change of the list, and `tell` the rest."""
    settings = configure(**options)
    settings = replace(settings, refresh=REFRESH if settings.refresh is None else settings.refresh)
    gap = None if reload_gap is None else seconds_of(reload_gap, "--reload-gap")
    timeout = seconds_of(reload_timeout, "--reload-timeout")
    kept_for = None if forget is None else seconds_of(forget, "--forget")
    if not timeout or kept_for == 0:
        raise UserError(f"{'--forget' if timeout else '--reload-timeout'} must be longer than no time at all.")
    if str(listing.output) == "-":
        raise UserError("A watch keeps a file up to date: name one with -o.")
    refuse_overwrite(listing.output, logs)
    LogFollower(logs).close()  # so that no run is made for what cannot be followed
    holds_list = listing.output.resolve().is_relative_to(run.resolve())
    plan = WatchPlan(logs, settings, None if listing.suspects else listing.labels, kept_for, holds_list)
    engine = Engine(plan, settings, run, partial(prepare, kind=plan.kind, model=model))
    with ExitStack() as stack:
        stack.callback(plan.close)
        stack.enter_context(closing(engine)).launch()
        engine.start(warn)
        while engine.is_running(warn) and not engine.channel.crawl:
            time.sleep(0.01)
        reloader = (
            stack.enter_context(closing(Reloader(Reload(reload, timeout, gap), run, warn, tell))) if reload else None
        )
        publisher = Republisher(run, listing, reloader, warn, show)
        noted = _pass_on_news(plan, publisher, plan.published)
        publisher.start()
        tell(f"Watching {', '.join(logs)} for {listing.output}.")
        while engine.is_running(warn):
            if publisher.is_up_to_date:
                plan.published = noted
            noted = _pass_on_news(plan, publisher, noted)
            publisher.tend()
            if reloader:
                reloader.tend()
            engine.pause(TICK)


def _pass_on_news(plan: WatchPlan, publisher: Republisher, noted: int) -> int:
    """Returns the last visit that the publisher has now been told of."""
    news = drain(plan.news)
    for each in news:
        publisher.note_visits(each.sites)
    return news[-1].last_visit if news else noted
