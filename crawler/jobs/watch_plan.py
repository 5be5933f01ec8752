"""What a watch adds to an audit: names from growing logs, refreshes in a trickle, and each day's upkeep."""

import asyncio
import math
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from classifier.errors import UserError
from classifier.state import State
from crawler.engine.coordinator import find_block_pages
from crawler.engine.plan import Finished
from crawler.jobs.audit import AuditPlan
from crawler.jobs.forget import forget_old
from crawler.settings import Settings
from crawler.sources.logs.follow import LogFollower
from crawler.store.writer import Writer

DAY = 86400
READ_SECONDS = 0.2
NEWEST_OF_BACKLOG = 256  # names that may have come while the watch was starting
SWEEP_STEPS = 1440
BLOCK_PAGE_SECONDS = 5
OUTAGE_STREAK = 50


class News(NamedTuple):
    """There are new visits."""

    last_visit: int
    sites: int  # those of them that have, or once had, one of the list's labels


class WatchPlan(AuditPlan):
    """`labels` are those of the list, or None if any visit can change it."""

    def __init__(
        self,
        logs: Sequence[str],
        settings: Settings,
        labels: Sequence[str] | None,
        forget: float | None,
        holds_list: bool = False,
    ) -> None:
        super().__init__()
        self._logs = logs
        self._settings = settings
        self._labels = labels
        self._forget = forget
        self._holds_list = holds_list
        self._follower: LogFollower | None = None
        self._has_caught_up = self._has_met_filter = False
        self._next_read = self._next_sweep = self._next_search = 0.0
        self._unanswered = 0
        # Between the coordinator's thread and the publisher's.
        self.news: deque[News] = deque()
        self.published = 0  # the list has taken in the visits up to this one

    async def begin(self, writer: Writer, notify: Callable[[str], None]) -> None:
        await super().begin(writer, notify)
        self._notify = notify
        writer.make_private(folder_too=not self._holds_list)
        self._targets = writer.watch(self._settings.refresh or 0)
        allow_internal = self._settings.allow_internal
        self._follower = LogFollower(self._logs, writer.recall("logs"), allow_internal=allow_internal, warn=notify)
        self._day_began = time.time()
        self._searched = writer.visits.last
        self.published = self._told = min(writer.recall("published", math.inf), writer.visits.last)
        await self._tell_news()

    def close(self) -> None:
        if self._follower:
            self._follower.close()

    async def poll(self) -> int:
        await self._tell_news()
        await self._search_block_pages()
        await self._keep_up()
        return await self._read_logs() + await self._refresh_some()

    async def absorb(self, finished: Sequence[Finished]) -> None:
        # Where a site moved to is as urgent as the site was.
        for is_urgent in (False, True):
            self._targets.expect(self._writer.recall("turn", 1), urgent=is_urgent)
            await super().absorb([(job, found) for job, found in finished if bool(job.urgency) is is_urgent])
        for _, found in finished:
            row = found.record.row
            self._unanswered = 0 if row.http_status else self._unanswered + (row.state is State.UNREACHABLE)
            if self._unanswered == OUTAGE_STREAK and row.state is State.UNREACHABLE:
                self._notify(f"{OUTAGE_STREAK} sites in a row gave no answer. Is the network, or the resolver, down?")
            if (row.state is State.FILTERED or row.behind_list) and not self._has_met_filter:
                self._has_met_filter = True
                self._notify("Your own filter is answering for some sites. Crawl past it with --dns or --proxy.")

    async def _read_logs(self) -> int:
        """Where the logs were read to commits with their names."""
        follower, writer = self._follower, self._writer
        assert follower
        if time.monotonic() < self._next_read and not follower.behind:
            return 0
        self._next_read = time.monotonic() + READ_SECONDS
        entries = await asyncio.to_thread(follower.poll)
        backlog = 0 if self._has_caught_up else len(entries) - NEWEST_OF_BACKLOG * (not follower.behind)
        self._has_caught_up |= not follower.behind
        for part, is_urgent in ((entries[: max(backlog, 0)], False), (entries[max(backlog, 0) :], True)):
            if part:
                await writer.remember("turn", writer.recall("turn", 1) + 1)
                self._targets.expect(writer.recall("turn"), urgent=is_urgent)
                await self.add(part)
        if (positions := follower.positions) != writer.recall("logs"):
            await writer.remember("logs", positions)
        return len(entries) + follower.behind

    async def _refresh_some(self) -> int:
        """Go through the whole run once a day, or twice in a shorter --refresh, a few sites at a time."""
        if time.monotonic() < self._next_sweep:
            return 0
        targets, period = self._targets, min(self._targets.age / 2, DAY)
        pause = max(period / SWEEP_STEPS, 1)
        self._next_sweep = time.monotonic() + pause
        count = math.ceil(await targets.count() * pause / max(period, pause))
        ids = await targets.next_ids(self._writer.recall("sweep", 0), count)
        await self._writer.remember("sweep", ids.stop if ids and await targets.next_ids(ids.stop, 1) else 0)
        return await targets.requeue_stale(targets.age, pageless_too=False, ids=ids)

    async def _tell_news(self) -> None:
        """Of visits that are committed, so that the publisher can read them."""
        writer = self._writer
        if (last := writer.visits.last) > self._told:
            self.news.append(News(last, await self._targets.count_telling(self._told, self._labels)))
            self._told = last
        if self.published != writer.recall("published"):
            await writer.remember("published", self.published)

    async def _search_block_pages(self) -> None:
        """Among all of today's visits, since the sites that show one may come hours apart."""
        began, writer = time.monotonic(), self._writer
        if writer.visits.last > self._searched and began >= self._next_search:
            self._searched = writer.visits.last
            if await find_block_pages(writer):
                await writer.commit()
                self.news.append(News(self._told, 0))
            self._next_search = began + BLOCK_PAGE_SECONDS + 100 * (time.monotonic() - began)

    async def _keep_up(self) -> None:
        """By the date, which also passes while the machine sleeps. Setting it either way only brings these forward."""
        writer, now = self._writer, time.time()
        if abs(now - self._day_began) >= DAY:
            self._day_began, self._has_met_filter = now, False
            await find_block_pages(writer)
            await writer.block_pages.settle()
            await writer.hosts.drop_expired()
            await writer.begin_crawl()  # a name expires when it was dead in several crawls
        if self._forget and abs(now - writer.recall("forgot", 0)) >= min(max(self._forget / 2, 1), DAY):
            await writer.remember("forgot", now)
            await writer.commit()
            try:
                await asyncio.to_thread(forget_old, writer.folder, self._forget)
            except (UserError, OSError, sqlite3.DatabaseError) as error:
                self._notify(f"Nothing could be forgotten: {str(error).rstrip('.')}.")
