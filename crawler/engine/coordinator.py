"""One crawl of a run: list the input, keep the workers busy, and commit what they find several times a second."""

import asyncio
import time
from contextlib import aclosing
from pathlib import Path

from msgspec.msgpack import encode

from classifier.model.file import read_model_file
from classifier.state import State
from crawler.engine.channel import Channel, drain
from crawler.engine.frontier import Frontier
from crawler.engine.messages import Outcome, Setup
from crawler.engine.outages import Outages
from crawler.engine.plan import Finished, Plan
from crawler.engine.pool import Pool
from crawler.engine.revisits import requeue
from crawler.settings import Settings
from crawler.standing.block_pages import SITES, is_block_page
from crawler.store.layout import model_path
from crawler.store.records import VisitRecord
from crawler.store.writer import Writer

BUSY_TICK, QUIET_TICK = 0.25, 0.03
BACKLOG = 10_000  # finished visits, or rows that the caller has not taken
LOOKAHEAD = 50_000  # how far a streamed input, which may be endless, is read ahead of the crawl


async def coordinate(folder: Path, plan: Plan, settings: Settings, channel: Channel) -> None:
    writer = await Writer.open(folder)
    try:
        await requeue(writer, settings)
        await plan.begin(writer, channel.notices.append)
        await writer.commit()
        channel.crawl = writer.crawl
        setup = encode(Setup(settings, read_model_file(model_path(folder, writer.card.id))[1]))
        await Coordinator(writer, Frontier(writer.targets), plan, settings, channel).run(setup)
    finally:
        await writer.aclose()


class Coordinator:
    def __init__(self, writer: Writer, frontier: Frontier, plan: Plan, settings: Settings, channel: Channel) -> None:
        self._writer = writer
        self._plan = plan
        self._settings = settings
        self._channel = channel
        self._outages = Outages()
        self._finished: list[Finished] = []
        self._next_count = 0.0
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

    async def run(self, setup: bytes) -> None:
        async with aclosing(Pool(self._settings, setup, self, self._channel.notices.append)) as pool:
            while not self._channel.stopping:
                began = time.monotonic()
                listed = await self._list_input()
                await self._record()
                await self.frontier.refill(256 + 3 * pool.wanted)
                if await self._is_complete():
                    break
                await pool.tend(len(self.frontier))
                await self._count_left()
                await self._writer.commit()
                tick = 0 if listed > 1000 else BUSY_TICK if len(self.frontier) > 200 else QUIET_TICK
                await asyncio.sleep(tick - (time.monotonic() - began))
        self._finished += self._outages.give_up()
        await self._record()
        await self._find_block_pages()
        await self._writer.commit()

    async def _find_block_pages(self) -> None:
        shared = await self._writer.block_pages.shared(SITES)
        await self._writer.block_pages.add([page for page in shared if is_block_page(page, self._writer.card)])
        await self._writer.block_pages.settle()

    async def _list_input(self) -> int:
        channel = self._channel
        if channel.streams_rows and channel.left > LOOKAHEAD:
            return 0
        entries = drain(channel.entries)
        channel.has_room.set()
        if entries:
            await self._plan.add(entries)
            channel.listed += len(entries)
        return len(entries)

    async def _record(self) -> None:
        finished, self._finished = self._finished, []
        if not finished:
            return
        visits = [(job.id, found.record) for job, found in finished]
        await self._writer.visits.add(visits, keep_repeats=self._settings.refresh is not None)
        await self._plan.absorb(finished)
        await self._writer.commit()
        channel = self._channel
        channel.states.update(_shown_state(found.record) for job, found in finished if not job.root)
        channel.left = max(0, channel.left - len(finished))
        if channel.streams_rows:
            channel.finished.extend(job.id for job, _ in finished if not job.root)

    async def _is_complete(self) -> bool:
        if len(self.frontier) or not self._channel.input_ended or self._channel.entries:
            return False
        pending = await self._writer.targets.any_pending()
        if not pending and not self.frontier.taken:
            self._finished += self._outages.give_up()
        idle = not (pending or self.frontier.taken or self._finished)
        if await self._plan.release(idle):
            self._next_count = 0
            return False
        return idle

    async def _count_left(self) -> None:
        """Counting takes time on a long list, so it is done the more rarely the longer it takes."""
        began = time.monotonic()
        if began > self._next_count:
            pending = await self._writer.targets.count_pending()
            self._channel.left = pending + self.frontier.taken + len(self._finished)
            self._next_count = began + 0.2 + 50 * (time.monotonic() - began)


def _shown_state(record: VisitRecord) -> str:
    if record.unchanged:
        return "unchanged"
    unreadable = record.row.state is State.SCORED and record.text and not record.text.verdict.readable
    return State.UNSUPPORTED_LANGUAGE if unreadable else record.row.state
