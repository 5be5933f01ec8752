"""Keeps one worker supplied, replaces it when it is lost, and finds the page that was to blame."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

from msgspec.msgpack import Decoder, encode

from classifier.state import State
from crawler.engine.frontier import Frontier
from crawler.engine.messages import Job, Order, Outcome, Report
from crawler.engine.process import Link, MachineLost, WorkerLost
from crawler.visit.results import Findings

EXCHANGE_SECONDS = 0.1
# How many jobs run together after being on a lost worker once, and twice. The third loss is the job's own.
COMPANY = {1: 24, 2: 1}
FAILED_STARTS = 3
_report = Decoder(Report).decode


class Dispatch(Protocol):
    frontier: Frontier
    workers: int

    @property
    def is_behind(self) -> bool:
        """Whether finished work is piling up, so that no more should start."""

    def receive(self, outcomes: list[Outcome]) -> None: ...


class Supervisor:
    def __init__(self, link: Link, setup: bytes, dispatch: Dispatch, notify: Callable[[str], None]) -> None:
        self._link = link
        self._setup = setup
        self._dispatch = dispatch
        self._notify = notify
        self._held: dict[int, Job] = {}
        self._suspects: deque[Job] = deque()
        self._losses: dict[int, int] = {}
        self.wanted = 0

    async def run(self) -> None:
        """Ends only when cancelled, or when the worker's machine has gone."""
        try:
            while True:
                await self._start()
                try:
                    await self._supply()
                except MachineLost:
                    raise
                except WorkerLost as lost:
                    self._notify(f"A worker {lost}. Its sites are tried again, a few at a time, on a new one.")
                    self._suspect(str(lost))
                await self._link.stop()
        except MachineLost as lost:
            self._notify(f"A worker {lost}. The others take over its sites.")
            self._dispatch.frontier.put_back([*self._held.values(), *self._suspects])
        finally:
            await self._link.stop()

    async def _start(self) -> None:
        self.wanted = 0
        for _ in range(FAILED_STARTS):
            try:
                return await self._link.start(self._setup)
            except MachineLost:
                raise
            except WorkerLost:
                await self._link.stop()
        raise ChildProcessError("A worker process could not be started")

    async def _supply(self) -> None:
        while True:
            began = time.monotonic()
            jobs = self._next_jobs()
            self._held |= {job.id: job for job in jobs}
            report = _report(await self._link.exchange(encode(Order(jobs, self._dispatch.workers))))
            for outcome in report.outcomes:
                del self._held[outcome.id]
                self._losses.pop(outcome.id, None)
            self._dispatch.receive(report.outcomes)
            self.wanted = report.wanted
            # With few jobs in hand, each one's successor may be waiting for it, so ask sooner.
            period = EXCHANGE_SECONDS if len(self._held) > 16 else EXCHANGE_SECONDS / 5
            await asyncio.sleep(period - (time.monotonic() - began))

    def _next_jobs(self) -> list[Job]:
        if not self._losses:
            return [] if self._dispatch.is_behind else self._dispatch.frontier.take(self.wanted)
        jobs: list[Job] = []
        while self._suspects and self._may_run_together([self._suspects[0], *jobs, *self._held.values()]):
            jobs.append(self._suspects.popleft())
        return jobs

    def _may_run_together(self, jobs: list[Job]) -> bool:
        return all(len(jobs) <= COMPANY[self._losses[job.id]] for job in jobs)

    def _suspect(self, how: str) -> None:
        for job in self._held.values():
            losses = self._losses[job.id] = self._losses.get(job.id, 0) + 1
            if losses > len(COMPANY):
                del self._losses[job.id]
                found = Findings.of_failure(State.TOO_COMPLEX, f"the worker that read it {how}, each time")
                self._dispatch.receive([Outcome(job.id, found, None, job.memory, 1)])
            else:
                self._suspects.append(job)
        self._held.clear()
