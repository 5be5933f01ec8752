"""A worker process: it fetches, parses and scores, keeps nothing on disk, and ends when its coordinator does.

What must always hold: every job ends in exactly one outcome, whatever its visit raises and however long it waits.
"""

import asyncio
import gc
import heapq
import logging
import os
import socket
import sys
import time
from collections import deque
from itertools import takewhile

import msgspec
import uvloop
from msgspec.msgpack import Decoder, encode

from classifier.errors import UserError
from classifier.model.scorer import Scorer
from classifier.model.weights import Model
from classifier.page import read_page
from classifier.state import State
from crawler.engine.messages import Job, Order, Outcome, Paused, Report, Setup
from crawler.engine.transport import receive, send
from crawler.engine.worker_log import WorkerLog
from crawler.net.network import Network
from crawler.net.reply import Pause
from crawler.rows import Exchange
from crawler.settings import Settings
from crawler.terminal import printable
from crawler.visit.fetcher import Fetcher, FetchLog
from crawler.visit.host import HostMemory
from crawler.visit.navigator import Navigator
from crawler.visit.render.renderer import Renderer
from crawler.visit.results import Findings
from crawler.visit.scoring import Scoring, score
from crawler.visit.site import visit_site

URGENT_QUEUED, URGENT_STARTS = 256, 32  # the second is for each beat
GIVES_WAY_AFTER = 1  # seconds
_order, _fetch_log = Decoder(Order).decode, Decoder(FetchLog).decode
_log = logging.getLogger("bayescrawl")


def job_seconds(settings: Settings) -> float:
    """More than all the timeouts, Crawl-delays and waits for the resolver or --rate that a visit can rightly meet."""
    pages = settings.pages + 2  # a doubtful site is read on
    return pages * (6 * settings.timeout + 240 + (40 / settings.rate if settings.rate else 0))


class _Running:
    __slots__ = ("began", "fetch_log", "job", "memory", "task")
    task: asyncio.Task[None]

    def __init__(self, job: Job) -> None:
        self.job = job
        self.began = time.monotonic()
        self.memory = HostMemory.unpack(job.memory, job.memory_age, job.stay_away)
        self.fetch_log = _fetch_log(job.fetch_log) if job.fetch_log else FetchLog()


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._settings = setup.settings
        self._scorer = Scorer(
            Model.from_bytes(setup.model) if setup.model else Model.load(os.fsdecode(setup.model_path))
        )
        score(self._scorer, [read_page(b"<p>Compiled before any request is timed.").document])
        self._network = Network(setup.settings)
        self._renderer = Renderer(self._network) if setup.settings.render else None
        self._queue: deque[Job] = deque()
        self._urgent: list[tuple[int, int, Job]] = []
        self._running: dict[_Running, None] = {}  # oldest first
        self._outcomes: list[Outcome] = []
        self._has_work = asyncio.Event()
        self.log = WorkerLog()

    def exchange(self, order: Order) -> Report:
        """Take new jobs, and hand back what has finished, never waiting for what has not."""
        self._network.budgets.workers = order.workers
        for job in order.jobs:
            self._has_work.set()
            if job.urgency:
                heapq.heappush(self._urgent, (-job.urgency, job.id, job))
            else:
                self._queue.append(job)
        self._fill()
        outcomes, self._outcomes = self._outcomes, []
        # Enough to fill every slot, and to replace what will finish before the next two exchanges.
        wanted = self._network.load.limit + 2 * len(outcomes) - len(self._running) - len(self._queue)
        urgent_wanted = max(0, URGENT_QUEUED - len(self._urgent))
        return Report(outcomes, max(0, wanted), urgent_wanted, self.log.drain(), "numba" in sys.modules)

    async def regulate(self) -> None:
        network, load = self._network, self._network.load
        while True:
            await self._has_work.wait()
            for _ in range(20):
                await load.beat(lambda: len(self._running) >= 0.8 * load.limit, lambda: network.held_up)
                self._fill()
                # Under --rate, what holds an urgent job up may be the rate, which making room would only waste.
                if self._urgent and not (self._settings.rate and network.held_up):
                    self._make_room()
            self._end_overdue()
            network.budgets.forget_idle()
            if not self._running:
                self._has_work.clear()

    def _fill(self) -> None:
        while (self._urgent or self._queue) and len(self._running) < self._network.load.limit:
            self._start_next()

    def _start_next(self) -> None:
        running = _Running(heapq.heappop(self._urgent)[2] if self._urgent else self._queue.popleft())
        self._running[running] = None
        running.task = asyncio.create_task(self._run(running))

    def _make_room(self) -> None:
        """Start urgent jobs past the present limit and, at the ceiling, in the place of those that wait longest."""
        waiting = sorted(self._older_than(GIVES_WAY_AFTER), key=lambda running: bool(running.job.urgency))[::-1]
        for _ in range(min(URGENT_STARTS, len(self._urgent))):
            if len(self._running) >= self._network.load.ceiling:
                if not waiting:
                    break
                running = waiting.pop()
                running.task.cancel()
                self._end(running, None, Paused(running.job.host, 0, encode(running.fetch_log), gave_way=True))
            self._start_next()

    def _end_overdue(self) -> None:
        seconds = job_seconds(self._settings)
        for running in self._older_than(seconds):
            _log.warning("The visit to %s was given up after %.0f s", running.job.site, seconds)
            running.task.cancel()
            reason = f"the visit did not end within {seconds:.0f} s"
            self._end(running, Findings.of_failure(State.UNREACHABLE, reason, transient=True), None)
        self._fill()

    def _older_than(self, seconds: float) -> list[_Running]:
        moment = time.monotonic() - seconds
        return list(takewhile(lambda running: running.began < moment, self._running))

    def _end(self, running: _Running, found: Findings | None, paused: Paused | None) -> None:
        del self._running[running]
        job, memory = running.job, running.memory
        if not job.has_turn:
            self._outcomes.append(Outcome(job.id, found, paused))
            return
        if paused and paused.gave_way and memory.was_asked:
            memory.note_request(for_page=True)  # the one that was broken off
        self._outcomes.append(
            Outcome(job.id, found, paused, memory.pack(), memory.rest, memory.away, memory.answers_others)
        )

    async def _run(self, running: _Running) -> None:
        try:
            found, paused = await self._result(running)
            if running in self._running:
                self._end(running, found, paused)
                self._fill()
        except MemoryError:
            os._exit(1)  # a job may have been dropped, and the coordinator knows what to do with a lost worker's

    async def _result(self, running: _Running) -> tuple[Findings | None, Paused | None]:
        job, found, paused = running.job, None, None
        try:
            with Fetcher(self._network, job.host, running.memory, running.fetch_log, job.has_turn) as fetcher:
                found = await self._visit(job, fetcher)
        except Pause as pause:
            paused = Paused(pause.host, pause.seconds, encode(running.fetch_log))
        except BaseException as error:  # the web holds shapes that no library foresaw, and one must not end a crawl
            if running not in self._running:  # it was cancelled, and has its outcome
                return None, None
            raised = ascii(repr(error))[1:-1][:280]
            _log.warning("Reading %s raised %s", job.site, raised, exc_info=error)
            found = Findings.of_failure(State.TOO_COMPLEX, f"reading it raised {raised}", transient=True)
        return found, paused

    async def _visit(self, job: Job, fetcher: Fetcher) -> Findings:
        scoring = Scoring(self._scorer)
        enough = scoring.is_settled if self._settings.stops_early else None
        navigator = Navigator(fetcher, self._settings, job.validators, enough)
        if job.root:
            from crawler.visit.category import visit_category  # an audit starts sooner without the directory's readers

            return await visit_category(job.site, job.depth, job.root, navigator)
        found = await visit_site(job.site, job.validators, navigator, scoring, self._settings, self._renderer)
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
        worker = Worker(msgspec.msgpack.decode(await receive(reader), type=Setup))
        _log.addHandler(worker.log)
        gc.freeze()
        gc.set_threshold(20_000, 10, 10)
        gc.enable()
        regulator = asyncio.create_task(worker.regulate())
        send(writer, b"")
        while not regulator.done():
            send(writer, encode(worker.exchange(_order(await receive(reader)))))
        regulator.result()
    except UserError as error:
        send(writer, printable(str(error)).encode())
        await reader.read()
    except (EOFError, ConnectionError):
        os._exit(0)  # nothing here outlives the coordinator, so there is nothing to tidy
    except MemoryError:
        os._exit(1)  # the coordinator says so, and starts another


def main(descriptor: int) -> None:
    uvloop.run(_serve(descriptor))
