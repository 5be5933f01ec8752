"""Whose turn it is with each host, and what is remembered of it between two turns.

What must always hold:
- A host, with its `www.` twin, belongs to at most one job at a time, in all workers together.
- After a turn the host rests for as long as the job's outcome says, and its memory goes to the next job.
- Other jobs may get a copy of the memory meanwhile, and make no request. Copies that prove useless are at most a
  constant multiple of the jobs that needed no request.
- A target that waits for a busy host costs only its id in memory.
"""

import heapq
import time
from collections import OrderedDict, deque
from dataclasses import dataclass

from crawler.engine.messages import Job, Outcome
from crawler.store.hosts import LONGEST_KEPT

REMEMBERED_HOSTS, REMEMBERED_BYTES = 1000, 8 << 20
FIRST_COPIES, MOST_COPIES, COPIED_BYTES = 32, 2000, 16 << 20


@dataclass(slots=True)
class _Host:
    memory: bytes = b""
    received: float = 0
    queue: deque[int] | None = None
    copies: int = 0  # how many may be handed out
    has_guests: bool = False  # visits that began at other hosts


class _IdleHosts:
    """The most recently used, within a number and a size."""

    def __init__(self) -> None:
        self._hosts: OrderedDict[str, _Host] = OrderedDict()
        self._bytes = 0

    def add(self, name: str, host: _Host) -> None:
        self._hosts[name] = host
        self._bytes += len(host.memory)
        while len(self._hosts) > REMEMBERED_HOSTS or self._bytes > REMEMBERED_BYTES:
            self.pop(next(iter(self._hosts)))

    def pop(self, name: str) -> _Host | None:
        if host := self._hosts.pop(name, None):
            self._bytes -= len(host.memory)
        return host


class HostTurns:
    def __init__(self, seconds_away: dict[str, float]) -> None:
        self._busy: dict[str, _Host] = {}
        self._resting: list[tuple[float, str]] = []
        # Apart, so that thousands of hosts that are met once do not push out those that many sites lead to.
        self._idle, self._idle_with_guests = _IdleHosts(), _IdleHosts()
        self._sharing: set[str] = set()
        self._copies = self._copied_bytes = 0
        self._not_before: dict[str, float] = {}
        self._prune_at = REMEMBERED_HOSTS
        for name, seconds in seconds_away.items():
            self._stay_away(name, seconds)
        self.newly_away: dict[str, float] = {}
        self.waiting = 0

    def claim(self, name: str, target: int, *, first: bool = False) -> bool:
        """Give the target the host's turn, or else a place in its queue."""
        if (host := self._busy.get(name)) is None:
            self._busy[name] = self._idle_with_guests.pop(name) or self._idle.pop(name) or _Host()
            return True
        host.queue = host.queue or deque()
        (host.queue.appendleft if first else host.queue.append)(target)
        self.waiting += 1
        if host.copies:
            self._sharing.add(name)
        return False

    def equip(self, job: Job) -> None:
        """Give a job what is known of its host, which is busy."""
        host, now = self._busy[job.host], time.monotonic()
        job.memory, job.memory_age = host.memory or None, now - host.received
        job.stay_away = self._not_before.get(job.host, now) - now
        host.has_guests |= job.fetch_log is not None
        if not job.has_turn:
            self._copies += 1
            self._copied_bytes += len(host.memory)

    def release(self, job: Job, outcome: Outcome) -> None:
        if not job.has_turn:
            self._take_copy_back(job, was_enough=not outcome.paused or outcome.paused.host != job.host)
            return
        host, now = self._busy[job.host], time.monotonic()
        if outcome.memory:
            host.memory, host.received = outcome.memory, now
        if outcome.away > 0:
            self._stay_away(job.host, outcome.away)
            self.newly_away[job.host] = outcome.away
        if outcome.answers_others:
            host.copies = max(host.copies, FIRST_COPIES)
            self._sharing.add(job.host)
        heapq.heappush(self._resting, (now + outcome.rest, job.host))

    def next_turns(self) -> list[int]:
        """End the rests that are over. Returns the targets that now have those hosts' turns."""
        next_up, now = [], time.monotonic()
        while self._resting and self._resting[0][0] <= now:
            _, name = heapq.heappop(self._resting)
            if queue := self._busy[name].queue:
                next_up.append(queue.popleft())
            elif (host := self._busy.pop(name)).memory:
                host.queue = None
                (self._idle_with_guests if host.has_guests else self._idle).add(name, host)
        self.waiting -= len(next_up)
        return next_up

    def next_copies(self) -> list[int]:
        """The waiting targets for which a copy of their host's memory is likely to do."""
        chosen: list[int] = []
        size = self._copied_bytes
        for name in list(self._sharing):
            host = self._busy.get(name) or _Host()
            while host.queue and host.copies and self._copies + len(chosen) < MOST_COPIES and size < COPIED_BYTES:
                chosen.append(host.queue.popleft())
                host.copies -= 1
                size += len(host.memory)
            if not (host.queue and host.copies):
                self._sharing.remove(name)
        self.waiting -= len(chosen)
        return chosen

    def _take_copy_back(self, job: Job, was_enough: bool) -> None:
        self._copies -= 1
        self._copied_bytes -= len(job.memory or b"")
        if host := self._busy.get(job.host):
            host.copies = min(host.copies + 3, MOST_COPIES) if was_enough else host.copies // 2
            self._sharing.add(job.host)

    def _stay_away(self, name: str, seconds: float) -> None:
        now = time.monotonic()
        self._not_before[name] = now + min(seconds, LONGEST_KEPT)
        if len(self._not_before) > self._prune_at:
            self._not_before = {host: moment for host, moment in self._not_before.items() if moment > now}
            self._prune_at = REMEMBERED_HOSTS + 2 * len(self._not_before)
