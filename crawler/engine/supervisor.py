"""Keeps one worker supplied, replaces it when it is lost, and finds the page that was to blame.

A lost worker's jobs go back among the others, since most losses are the machine's doing. Those that are lost twice go
to the quarantine, a worker of their own, and the crawl goes on beside it.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

from msgspec.msgpack import Decoder, encode

from classifier.state import State
from crawler.engine.frontier import SUSPECT_LOSSES, Frontier
from crawler.engine.messages import Job, Order, Outcome, Paused, Report
from crawler.engine.transport import Link, MachineLost, WorkerLost
from crawler.visit.results import Findings

EXCHANGE_SECONDS, IDLE_SECONDS = 0.1, 10
FAILED_STARTS = 3
COMPANY = 24
WAITING_SECONDS = 2  # a job that has run for so long is probably waiting for its site, and harms nobody
_report = Decoder(Report).decode


class Dispatch(Protocol):
    frontier: Frontier
    workers: int

    @property
    def is_behind(self) -> bool:
        """Whether finished work is piling up, so that no more should start."""

    def receive(self, outcomes: list[Outcome]) -> None: ...


class Supervisor:
    def __init__(
        self, link: Link, setup: bytes, dispatch: Dispatch, notify: Callable[[str], None], delay: float
    ) -> None:
        self._link = link
        self._setup = setup
        self._dispatch = dispatch
        self._notify = notify
        self._delay = delay
        self._last_heard = 0.0
        self._urgent_wanted = 0
        self._has_compiled = False
        self.held: dict[int, tuple[Job, float]] = {}  # each with the moment at which it was sent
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
                    self._blame(str(lost))
                await self._link.stop()
                self._give_back()
        except MachineLost as lost:
            self._notify(f"A worker {lost}. The others take over its sites.")
            self._give_back()
        finally:
            await self._link.stop()

    async def _start(self) -> None:
        self.wanted = self._urgent_wanted = 0
        for attempt in range(FAILED_STARTS):
            await asyncio.sleep(attempt)  # a shortage of memory may pass
            try:
                return await self._link.start(self._setup)
            except MachineLost:
                raise
            except WorkerLost:
                await self._link.stop()
        raise ChildProcessError("A worker process could not be started")

    async def _supply(self) -> None:
        if (await self._exchange([])).has_compiled and not self._has_compiled:
            self._has_compiled = True  # only once, in case the kernels cannot be kept
            return
        while True:
            began = time.monotonic()
            await self._exchange([] if self._dispatch.is_behind else self._next_jobs())
            # With few jobs in hand, each one's successor may be waiting for it, so ask sooner.
            period = EXCHANGE_SECONDS if len(self.held) > 16 else EXCHANGE_SECONDS / 5
            if self.held and began - next(reversed(self.held.values()))[1] > WAITING_SECONDS:
                period = EXCHANGE_SECONDS
            await asyncio.sleep(period - (time.monotonic() - began))
            if not self.held:
                await self._rest()

    async def _exchange(self, jobs: list[Job]) -> Report:
        now = time.monotonic()
        self.held |= {job.id: (job, now) for job in jobs}
        report = _report(await self._link.exchange(encode(Order(jobs, self._dispatch.workers))))
        self._last_heard = now
        for outcome in report.outcomes:
            del self.held[outcome.id]
        self._dispatch.receive(report.outcomes)
        self.wanted, self._urgent_wanted = report.wanted, report.urgent_wanted
        for line in report.log:
            self._notify(line)
        return report

    async def _rest(self) -> None:
        await self._dispatch.frontier.wait_for_jobs(IDLE_SECONDS)

    def _next_jobs(self) -> list[Job]:
        frontier = self._dispatch.frontier
        # A few at a time, so that the workers share a burst.
        return frontier.take_urgent(min(self._urgent_wanted, 64)) + frontier.take(self.wanted)

    def _blame(self, how: str) -> None:
        self._notify(f"A worker {how}. Its sites are tried again on a new one.")
        self._count_loss(list(self.held))

    def _count_loss(self, targets: list[int]) -> None:
        losses = self._dispatch.frontier.losses
        losses |= {target: losses.get(target, 0) + 1 for target in targets}

    def _give_back(self) -> None:
        """The longer a job had been waiting for its site, the later it returns, so that it holds up no quick one."""
        held, self.held, now = self.held, {}, time.monotonic()
        self._dispatch.receive(
            [
                Outcome(job.id, None, Paused(job.host, min(now - sent, 10) / 2, job.fetch_log), rest=self._delay)
                for job, sent in held.values()
            ]
        )


class Quarantine(Supervisor):
    """Starts suspects COMPANY at a time, after a further loss one at a time, and after another quite alone."""

    async def _rest(self) -> None:
        pass

    def _next_jobs(self) -> list[Job]:
        frontier = self._dispatch.frontier
        jobs: list[Job] = []
        starting = self._starting(time.monotonic())
        while frontier.suspects and len(jobs) < self.wanted:
            new = [frontier.suspects[0].id, *(job.id for job in jobs)]
            if not (self._may_start(new + starting) and self._may_wait(new + list(self.held))):
                break
            jobs.append(frontier.suspects.popleft())
        return jobs

    def _starting(self, now: float) -> list[int]:
        return [target for target, (_, sent) in self.held.items() if now - sent < WAITING_SECONDS]

    def _further_losses(self, targets: list[int]) -> int:
        return max(self._dispatch.frontier.losses[target] for target in targets) - SUSPECT_LOSSES

    def _may_start(self, targets: list[int]) -> bool:
        return len(targets) <= (1 if self._further_losses(targets) else COMPANY)

    def _may_wait(self, targets: list[int]) -> bool:
        return len(targets) == 1 or self._further_losses(targets) < 2

    def _blame(self, how: str) -> None:
        if len(self.held) != 1:
            self._count_loss(self._starting(self._last_heard) or list(self.held))
            return
        # It may still have been the machine that was short of memory, so the next crawl asks again.
        found = Findings.of_failure(State.TOO_COMPLEX, f"the worker that read it {how}, each time", transient=True)
        self._dispatch.receive([Outcome(self.held.popitem()[0], found, None, rest=self._delay)])
