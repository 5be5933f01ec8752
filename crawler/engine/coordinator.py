"""One crawl of a run: list the input, keep the workers busy, and commit what they find several times a second."""

import asyncio
import math
import time
from contextlib import aclosing
from pathlib import Path

from msgspec.msgpack import encode

from classifier.model.file import read_model_file
from classifier.state import State
from crawler.engine.channel import Channel, drain
from crawler.engine.frontier import Frontier
from crawler.engine.hosts import HostTurns
from crawler.engine.messages import Outcome, Setup
from crawler.engine.outages import Outages
from crawler.engine.plan import EndlessPlan, Finished, Plan
from crawler.engine.pool import Pool
from crawler.engine.revisits import requeue
from crawler.engine.transport import Link
from crawler.settings import Settings
from crawler.standing.block_pages import SITES, is_block_page
from crawler.store.layout import model_path
from crawler.store.records import VisitRecord
from crawler.store.writer import Writer
from crawler.terminal import plural
from crawler.visit.render.chromium import check_chromium

BUSY_TICK, QUIET_TICK, IDLE_TICK = 0.25, 0.03, 0.25
BACKLOG = 10_000  # finished visits, or rows that the caller has not taken
LOOKAHEAD = 50_000  # how far a streamed input, which may be endless, is read ahead of the crawl


async def coordinate(folder: Path, plan: Plan, settings: Settings, channel: Channel, first_worker: Link) -> None:
    if settings.render and not settings.cluster:
        await check_chromium()
    writer = await Writer.open(folder)
    try:
        await requeue(writer, settings, stale_too=not isinstance(plan, EndlessPlan))
        await plan.begin(writer, channel.notices.append)
        frontier = Frontier(writer.targets, HostTurns(await writer.hosts.seconds_left()))
        await writer.commit()
        channel.crawl = writer.crawl
        model = model_path(folder, writer.card.id).absolute()
        setup = Setup(settings, model=read_model_file(model)[1]) if settings.cluster else Setup(settings, bytes(model))
        await Coordinator(writer, frontier, plan, settings, channel).run(encode(setup), first_worker)
    finally:
        await writer.aclose()


async def find_block_pages(writer: Writer) -> int:
    shared = await writer.block_pages.shared(SITES)
    found = [page for page in shared if is_block_page(page, writer.card)]
    await writer.block_pages.add(found)
    return len(found)


class Coordinator:
    def __init__(self, writer: Writer, frontier: Frontier, plan: Plan, settings: Settings, channel: Channel) -> None:
        self._writer = writer
        self._plan = plan
        self._endless = plan if isinstance(plan, EndlessPlan) else None
        self._settings = settings
        self._channel = channel
        self._outages = Outages()
        self._finished: list[Finished] = []
        self._next_count = 0.0
        self._is_idle = False  # every target so far is done
        self.frontier = frontier
        self.workers = 1

    @property
    def is_behind(self) -> bool:
        return max(len(self._finished), len(self._channel.finished)) > BACKLOG

    def receive(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            job = self.frontier.release(outcome)
            if outcome.findings:
                finished, again = self._outages.sift(job, outcome.findings)
                self._finished += finished
                for job in again:
                    self.frontier.again(job)

    async def run(self, setup: bytes, first_worker: Link) -> None:
        channel, frontier = self._channel, self.frontier
        deadline = channel.began + (self._settings.deadline or math.inf)
        async with aclosing(Pool(self._settings, setup, self, channel.notices.append, first_worker)) as pool:
            while not channel.stopping:
                began = time.monotonic()
                if listed := await self._list_input():
                    self._is_idle = False
                if not self._is_idle:
                    await self._record()
                    await frontier.refill(256 + 3 * pool.wanted)
                    await self._count_left()
                    self._is_idle = await self._has_nothing_to_do()
                if await self._is_complete():
                    break
                if began >= deadline:
                    channel.met_deadline = True
                    break
                await pool.tend(len(frontier))
                await self._writer.commit()
                await asyncio.sleep(self._tick(listed) - (time.monotonic() - began))
        await self._finish()

    def _tick(self, listed: int) -> float:
        if self._endless and self._is_idle and not listed:
            return IDLE_TICK
        return 0 if listed > 1000 else BUSY_TICK if len(self.frontier) > 200 else QUIET_TICK

    async def _finish(self) -> None:
        self._finished += self._outages.give_up()
        await self._record()
        await find_block_pages(self._writer)
        await self._writer.block_pages.settle()
        if self._channel.met_deadline:
            await self._writer.remember("met_deadline", self._writer.crawl)
            self._next_count = 0
            await self._count_left()
            unread = not self._channel.input_ended or bool(self._channel.entries)
            left = plural(self._channel.left, "site") + ", and the rest of the input," * unread
            self._channel.notices.append(f"Stopped at the deadline with {left} left. The same command carries on.")
        await self._writer.commit()

    async def _list_input(self) -> int:
        channel = self._channel
        if self._endless:
            return await self._endless.poll()
        if channel.streams_rows and channel.left > LOOKAHEAD:
            return 0
        entries = drain(channel.entries)
        channel.has_room.set()
        if entries:
            await self._plan.add(entries)
            channel.listed += len(entries)
        return len(entries)

    async def _record(self) -> None:
        hosts = self.frontier.hosts
        away, hosts.newly_away = hosts.newly_away, {}
        await self._writer.hosts.stay_away(away)
        finished, self._finished = self._finished, []
        if not finished:
            return
        visits = [(job.id, found.record) for job, found in finished]
        await self._writer.visits.add(visits, keep_repeats=self._settings.refresh is not None)
        await self._plan.absorb(finished)
        await self._writer.commit()
        channel = self._channel
        channel.states.update(shown_state(found.record) for job, found in finished if not job.root)
        channel.left = max(0, channel.left - len(finished))
        if channel.streams_rows:
            channel.finished.extend(job.id for job, _ in finished if not job.root)

    async def _has_nothing_to_do(self) -> bool:
        if self.frontier.taken or await self._writer.targets.any_pending():
            return False
        if self._endless or not self._channel.entries:
            self._finished += self._outages.give_up()
        return not (self._finished or self._outages.held)

    async def _is_complete(self) -> bool:
        if len(self.frontier) or not self._channel.input_ended or self._channel.entries:
            return False
        if await self._plan.release(self._is_idle):
            self._next_count, self._is_idle = 0, False
        return self._is_idle

    async def _count_left(self) -> None:
        """Counting takes time on a long list, so it is done the more rarely the longer it takes."""
        began = time.monotonic()
        if began > self._next_count:
            pending = await self._writer.targets.count_pending()
            self._channel.left = pending + self.frontier.taken + len(self._finished)
            self._next_count = began + 0.2 + 50 * (time.monotonic() - began)


def shown_state(record: VisitRecord) -> str:
    if record.unchanged:
        return "unchanged"
    unreadable = record.row.state is State.SCORED and record.text and not record.text.verdict.readable
    return State.UNSUPPORTED_LANGUAGE if unreadable else record.row.state
