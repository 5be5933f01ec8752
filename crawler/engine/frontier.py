"""Hands out the run's pending targets as jobs.

What must always hold:
- A host, with its `www.` twin, belongs to at most one job at a time, in all workers together.
- After a job the host rests for as long as the job's outcome says, and its memory goes to the next job.
- A target that waits for a busy host holds up nothing behind it, and costs only its id in memory.
"""

import heapq
import time
from collections import OrderedDict, deque
from typing import Any

from classifier.domains import bare
from crawler.engine.messages import Job, Outcome, Validators
from crawler.store.layout import Kind
from crawler.store.writer import Writer

REMEMBERED_HOSTS = 1000
SCAN = 20_000  # targets looked at in one refill, if all of them are for busy hosts
_JOB = """SELECT t.id, t.site, coalesce(t.waits_for, t.host), t.kind, t.depth, t.origin, t.trail,
    v.url, v.etag, v.last_modified FROM targets t LEFT JOIN visits v ON v.id = t.visit AND v.time > ?"""


class Frontier:
    def __init__(self, writer: Writer, stale_before: float) -> None:
        self._writer = writer
        self._stale_before = stale_before
        self._ready: deque[Job] = deque()
        self._out: dict[int, Job] = {}
        self._busy: set[str] = set()
        self._resting: list[tuple[float, str]] = []
        self._queued: dict[str, deque[int]] = {}
        self._memories: OrderedDict[str, bytes] = OrderedDict()
        self._paused: list[tuple[float, bytes | None, str, int]] = []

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
            self._memories[job.host] = outcome.memory
        heapq.heappush(self._resting, (time.monotonic() + outcome.rest, job.host))
        if paused := outcome.paused:
            self._paused.append((time.time() + paused.seconds, paused.trail, paused.host, job.id))
        return job

    def again(self, job: Job) -> None:
        """Start a released target afresh."""
        self._paused.append((time.time(), None, "", job.id))

    async def refill(self, count: int) -> None:
        """Have `count` jobs ready if there are that many. Paused visits go first, and then the rest by priority."""
        paused, self._paused = self._paused, []
        sql = "UPDATE targets SET status = 1, due = ?, trail = ?, waits_for = nullif(?, '') WHERE id = ?"
        await self._writer.many(sql, paused)
        if next_up := self._wake_hosts():
            sql = f"{_JOB} WHERE t.id IN (SELECT value FROM json_each(?))"
            self.put_back([self._job(row) for row in await self._writer.all(sql, self._stale_before, str(next_up))])
        await self._draw("due > 0 AND due <= ?", time.time(), count, first=True)
        await self._draw("due = ? AND priority < 0", 0, count, first=True)
        for _ in range(SCAN // 1000):
            lacking = count - len(self._ready)
            if lacking <= 0 or await self._draw("due = ?", 0, max(lacking, 1000 * bool(self._queued))) < lacking:
                break

    async def _draw(self, due: str, moment: float, count: int, first: bool = False) -> int:
        if len(self._ready) > 4 * count + 1000:
            return 0
        sql = f"{_JOB} WHERE status = 1 AND {due} ORDER BY due, priority, t.id LIMIT ?"
        rows = await self._writer.all(sql, self._stale_before, moment, count)
        if not rows:
            return 0
        ids = str([row[0] for row in rows])
        await self._writer.change("UPDATE targets SET status = 2 WHERE id IN (SELECT value FROM json_each(?))", ids)
        jobs = []
        for row in rows:
            if (host := bare(row[2])) in self._busy:
                self._queued.setdefault(host, deque()).append(row[0])
            else:
                self._busy.add(host)
                jobs.append(self._job(row))
        if first:
            self.put_back(jobs[::-1])
        else:
            self._ready += jobs
        return len(rows)

    def _job(self, row: Any) -> Job:
        target, site, host, kind, depth, origin, trail, url, etag, modified = row
        host = bare(host)
        validators = Validators(url, etag, modified) if etag or modified else None
        root = origin if kind == Kind.CATEGORY else None
        job = self._out[target] = Job(
            target, site, host, depth, root, validators, trail, self._memories.pop(host, None)
        )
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
            host, memory = self._memories.popitem(last=False)
            if host in self._busy:
                self._memories[host] = memory
        return next_up
