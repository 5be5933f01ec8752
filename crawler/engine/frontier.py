"""Hands out the run's pending targets as jobs.

What must always hold:
- A host, with its `www.` twin, belongs to at most one job at a time, in all workers together.
- After a job the host rests for as long as the job's outcome says, and its memory goes to the next job.
- A target that waits for a busy host holds up nothing behind it, and costs only its id in memory.
"""

import heapq
import time
from collections import OrderedDict, deque

from classifier.domains import bare
from crawler.engine.messages import Job, Outcome
from crawler.store.records import PausedTarget, Pending
from crawler.store.targets import Targets

REMEMBERED_HOSTS = 1000
SCAN = 20_000  # targets looked at in one refill, if all of them are for busy hosts


class Frontier:
    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._ready: deque[Job] = deque()
        self._out: dict[int, Job] = {}
        self._busy: set[str] = set()
        self._resting: list[tuple[float, str]] = []
        self._queued: dict[str, deque[int]] = {}
        self._memories: OrderedDict[str, tuple[bytes, float]] = OrderedDict()
        self._paused: list[PausedTarget] = []

    def __len__(self) -> int:
        """How many jobs are ready."""
        return len(self._ready)

    @property
    def taken(self) -> int:
        """How many targets have left the store's pending state and not yet come back."""
        return len(self._out) + len(self._paused) + sum(map(len, self._queued.values()))

    def take(self, count: int) -> list[Job]:
        return [self._ready.popleft() for _ in range(min(count, len(self._ready)))]

    def put_back(self, jobs: list[Job]) -> None:
        self._ready.extendleft(jobs)

    def release(self, outcome: Outcome) -> Job:
        """Take back a job's host, and the target itself if it has paused."""
        job = self._out.pop(outcome.id)
        if outcome.memory:
            self._memories[job.host] = outcome.memory, time.monotonic()
        heapq.heappush(self._resting, (time.monotonic() + outcome.rest, job.host))
        if paused := outcome.paused:
            self._paused.append(PausedTarget(job.id, time.time() + paused.seconds, paused.fetch_log, paused.host))
        return job

    def again(self, job: Job) -> None:
        """Start a released target afresh."""
        self._paused.append(PausedTarget(job.id, time.time()))

    async def refill(self, count: int) -> None:
        """Have `count` jobs ready if there are that many. Paused visits go first, and then the rest by priority."""
        paused, self._paused = self._paused, []
        await self._targets.put_back(paused)
        if next_up := self._wake_hosts():
            self.put_back(list(map(self._job, await self._targets.taken(next_up))))
        for take in (self._targets.take_resumed, self._targets.take_urgent):
            if len(self._ready) <= 4 * count + 1000:
                self.put_back(self._jobs(await take(count))[::-1])
        for _ in range(SCAN // 1000):
            if (lacking := count - len(self._ready)) <= 0:
                break
            taken = await self._targets.take(max(lacking, 1000 * bool(self._queued)))
            self._ready += self._jobs(taken)
            if len(taken) < lacking:
                break

    def _jobs(self, taken: list[Pending]) -> list[Job]:
        """Jobs for the targets whose hosts are free. The others queue for theirs."""
        jobs = []
        for target in taken:
            if (host := bare(target.host)) in self._busy:
                self._queued.setdefault(host, deque()).append(target.id)
            else:
                self._busy.add(host)
                jobs.append(self._job(target))
        return jobs

    def _job(self, target: Pending) -> Job:
        host = bare(target.host)
        memory, received = self._memories.pop(host, (None, 0))
        job = self._out[target.id] = Job(
            target.id, target.site, host, target.depth, target.root, target.validators, target.fetch_log,
            memory, target.logged, time.monotonic() - received,
        )  # fmt: skip
        return job

    def _wake_hosts(self) -> list[int]:
        """Free the hosts whose rest is over. Returns the targets that were next in line for them."""
        next_up, now = [], time.monotonic()
        while self._resting and self._resting[0][0] <= now:
            _, host = heapq.heappop(self._resting)
            if queue := self._queued.get(host):
                next_up.append(queue.popleft())
                if not queue:
                    del self._queued[host]
            else:
                self._busy.discard(host)
        for _ in range(len(self._memories) - len(self._resting) - len(next_up) - REMEMBERED_HOSTS):
            host, kept = self._memories.popitem(last=False)
            if host in self._busy:
                self._memories[host] = kept
        return next_up
