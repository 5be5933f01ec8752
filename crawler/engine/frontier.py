"""Hands out the run's pending targets as jobs.

What must always hold:
- A target that waits for a busy host holds up nothing behind it.
- An urgent job waits for no other kind, and the newest goes first.
- A job that has been on two lost workers goes only to the quarantine.
- Every moment is on the monotonic clock, so setting the date changes nothing.
"""

import asyncio
import heapq
import time
from collections import deque
from contextlib import suppress

from classifier.domains import bare
from crawler.engine.hosts import HostTurns
from crawler.engine.messages import Job, Outcome
from crawler.store.records import PausedTarget, Pending
from crawler.store.targets import Targets

SCAN = 20_000  # targets looked at in one refill, if all of them are for busy hosts
URGENT_AT_HAND = 512
SUSPECT_LOSSES = 2


class Frontier:
    def __init__(self, targets: Targets, hosts: HostTurns) -> None:
        self._targets = targets
        self._ready: deque[Job] = deque()
        self._urgent: list[tuple[int, int, Job]] = []
        self._out: dict[int, Job] = {}
        self._paused: list[PausedTarget] = []
        self._has_jobs = asyncio.Event()
        self.hosts = hosts
        self.losses: dict[int, int] = {}  # how many lost workers each target has been on
        self.suspects: deque[Job] = deque()

    def __len__(self) -> int:
        """How many jobs are ready."""
        return len(self._ready) + len(self._urgent)

    @property
    def taken(self) -> int:
        """How many targets have left the store's pending state and not yet come back."""
        return len(self._out) + len(self._paused) + self.hosts.waiting

    def take(self, count: int) -> list[Job]:
        return [self._ready.popleft() for _ in range(min(count, len(self._ready)))]

    def take_urgent(self, count: int) -> list[Job]:
        return [heapq.heappop(self._urgent)[2] for _ in range(min(count, len(self._urgent)))]

    async def wait_for_jobs(self, seconds: float) -> None:
        if not len(self):
            self._has_jobs.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_jobs.wait(), seconds)

    def release(self, outcome: Outcome) -> Job:
        """Take back a job's host, and the target itself if it has paused."""
        job = self._out.pop(outcome.id)
        self.hosts.release(job, outcome)
        if paused := outcome.paused:
            due = time.monotonic() + paused.seconds
            self._paused.append(PausedTarget(job.id, due, paused.fetch_log, paused.host, paused.gave_way))
        else:
            self.losses.pop(job.id, None)
        return job

    def again(self, job: Job) -> None:
        """Start a released target afresh."""
        self._paused.append(PausedTarget(job.id, time.monotonic()))

    async def refill(self, count: int) -> None:
        """Have `count` jobs ready if there are that many. Paused visits go first, and then the rest by priority."""
        targets = self._targets
        paused, self._paused = self._paused, []
        await targets.put_back(paused)
        if len(self._urgent) < URGENT_AT_HAND:
            self._offer(self._claim(await targets.take_urgent(URGENT_AT_HAND)), first=True)
        # Copies before turns: a host with nobody left in its queue is let go.
        for next_up, has_turn in ((self.hosts.next_copies, False), (self.hosts.next_turns, True)):
            if ids := next_up():
                self._offer(await targets.taken(ids), first=True, has_turn=has_turn)
        for take in (targets.take_resumed, targets.take_preferred):
            if len(self._ready) + len(self.suspects) <= 4 * count + 1000:
                self._offer(self._claim(await take(count)), first=True)
        for _ in range(SCAN // 1000):
            if (lacking := count - len(self._ready)) <= 0 or len(self.suspects) > SCAN:
                break
            taken = await targets.take(max(lacking, 1000 * bool(self.hosts.waiting)))
            self._offer(self._claim(taken))
            if len(taken) < lacking:
                break

    def _claim(self, taken: list[Pending]) -> list[Pending]:
        """The targets whose hosts are free. The others queue for theirs."""
        claim, urgency = self.hosts.claim, self._targets.urgency
        return [each for each in taken if claim(bare(each.host), each.id, first=urgency(each) > 0)]

    def _offer(self, targets: list[Pending], *, first: bool = False, has_turn: bool = True) -> None:
        ready = []
        for target in targets:
            job = self._out[target.id] = Job(
                target.id, target.site, bare(target.host), target.depth, target.root, target.validators,
                target.fetch_log, target.logged, self._targets.urgency(target), has_turn=has_turn,
            )  # fmt: skip
            self.hosts.equip(job)
            if target.is_suspect:
                self.losses.setdefault(job.id, SUSPECT_LOSSES)
            if self.losses.get(job.id, 0) >= SUSPECT_LOSSES:
                self.suspects.append(job)
            elif job.urgency:
                heapq.heappush(self._urgent, (-job.urgency, job.id, job))
            else:
                ready.append(job)
        if first:
            self._ready.extendleft(reversed(ready))
        else:
            self._ready += ready
        if len(self):
            self._has_jobs.set()
