"""A worker process: it fetches, parses and scores, keeps nothing on disk, and ends when its coordinator does."""

import asyncio
import gc
import os
import socket
from collections import deque

import msgspec
import uvloop
from msgspec.msgpack import Decoder, encode

from classifier.model.scorer import Scorer
from classifier.model.weights import Model
from classifier.page import read_page
from classifier.state import State
from crawler.engine import wire
from crawler.engine.messages import Job, Order, Outcome, Paused, Report, Setup
from crawler.net.network import Network
from crawler.net.reply import Pause
from crawler.rows import Exchange
from crawler.visit.fetcher import Fetcher, FetchLog
from crawler.visit.host import HostMemory
from crawler.visit.navigator import Navigator
from crawler.visit.results import Findings
from crawler.visit.scoring import Scoring, score
from crawler.visit.site import visit_site

_order, _fetch_log = Decoder(Order).decode, Decoder(FetchLog).decode


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._settings = setup.settings
        self._scorer = Scorer(Model.from_bytes(setup.model))
        score(self._scorer, [read_page(b"<p>Compiled before any request is timed.").document])
        self._network = Network(setup.settings)
        self._queue: deque[Job] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._outcomes: list[Outcome] = []

    def exchange(self, order: Order) -> Report:
        """Take new jobs, and hand back what has finished, never waiting for what has not."""
        self._network.budgets.workers = order.workers
        self._queue += order.jobs
        self._start_runners()
        outcomes, self._outcomes = self._outcomes, []
        # Enough to fill every slot, and to replace what will finish before the next two exchanges.
        wanted = self._network.load.limit + 2 * len(outcomes) - len(self._running) - len(self._queue)
        return Report(outcomes, max(0, wanted))

    async def regulate(self) -> None:
        load = self._network.load
        while True:
            for _ in range(20):
                await load.beat(lambda: len(self._running) >= 0.8 * load.limit, lambda: self._network.held_up)
                self._start_runners()
            self._network.budgets.forget_idle()

    def _start_runners(self) -> None:
        while self._queue and len(self._running) < self._network.load.limit:
            self._running.add(asyncio.create_task(self._run(self._queue.popleft())))

    async def _run(self, job: Job) -> None:
        while True:
            outcome = await self._outcome(job)
            self._outcomes.append(outcome)
            if not self._queue or len(self._running) > self._network.load.limit:
                break
            job = self._queue.popleft()
        self._running.discard(asyncio.current_task())

    async def _outcome(self, job: Job) -> Outcome:
        memory = HostMemory.unpack(job.memory, job.memory_age)
        fetch_log = _fetch_log(job.fetch_log) if job.fetch_log else FetchLog()
        found, paused = None, None
        try:
            with Fetcher(self._network, job.host, memory, fetch_log) as fetcher:
                found = await self._visit(job, fetcher)
        except Pause as pause:
            paused = Paused(pause.host, pause.seconds, encode(fetch_log))
        except Exception as error:  # the web holds shapes that no library foresaw, and one must not end a crawl
            reason = ascii(f"reading it raised {error!r}")[1:-1][:300]
            found = Findings.of_failure(State.TOO_COMPLEX, reason, transient=True)
        return Outcome(job.id, found, paused, memory.pack(), memory.rest)

    async def _visit(self, job: Job, fetcher: Fetcher) -> Findings:
        scoring = Scoring(self._scorer)
        enough = scoring.is_settled if self._settings.stops_early else None
        navigator = Navigator(fetcher, self._settings, job.validators, enough)
        if job.root:
            from crawler.visit.category import visit_category  # an audit starts sooner without the directory's readers

            return await visit_category(job.site, job.depth, job.root, navigator)
        found = await visit_site(job.site, job.validators, navigator, scoring, self._settings)
        if found.record.row.state is State.NXDOMAIN:
            found.record.row.behind_list = await self._network.resolver.applies_our_list()
        if self._settings.keep_raw and (exchanges := _exchanges(fetcher.fetch_log)):
            found.record.exchanges = encode(exchanges)
        return found


def _exchanges(fetch_log: FetchLog) -> list[Exchange]:
    return [
        Exchange(reply.url, reply.ip, reply.time, reply.status_line, reply.headers, reply.body, bool(reply.cut))
        for reply in fetch_log.replies()
    ]


async def _serve(descriptor: int) -> None:
    reader, writer = await asyncio.open_unix_connection(sock=socket.socket(fileno=descriptor), limit=1 << 22)
    # Connections that break in odd ways are rows; the loop need not also log them.
    asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)
    try:
        worker = Worker(msgspec.msgpack.decode(await wire.receive(reader), type=Setup))
        gc.freeze()
        gc.set_threshold(20_000, 10, 10)
        gc.enable()
        regulator = asyncio.create_task(worker.regulate())
        wire.send(writer, b"")
        while not regulator.done():
            wire.send(writer, encode(worker.exchange(_order(await wire.receive(reader)))))
        regulator.result()
    except (EOFError, ConnectionError):
        os._exit(0)  # nothing here outlives the coordinator, so there is nothing to tidy


def main(descriptor: int) -> None:
    uvloop.run(_serve(descriptor))
