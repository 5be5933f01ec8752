"""How many visits one worker should have going: as many as keep its core busy and its replies prompt."""

import asyncio
import os
import resource
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from classifier.parallel import usable_cores
from crawler.settings import Settings

BEAT = 0.1
IDLE_LAG, BUSY_LAG, STALL = 0.012, 0.06, 0.25  # how late the event loop runs a timer
SPARE_FILES = 48
BYTES_PER_VISIT = 150_000  # a TLS connection, and what it may receive before its reader is asked


def _sockets_allowed() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = max(soft, 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536))
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    return soft - SPARE_FILES


def _visits_that_fit(workers: int) -> int:
    """In this worker's part of a quarter of the machine's memory, or of its container's."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(32, memory // 4 // workers // BYTES_PER_VISIT)


class Load:
    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.timeout
        fitting = _visits_that_fit(settings.workers or usable_cores())
        # Half of the sockets are left for connections that idle between two requests.
        self.ceiling = max(1, min(settings.concurrency, _sockets_allowed() // 2, fitting))
        self._floor = min(self.ceiling, 2 if settings.rate else 32)
        self._slow_share = 0.0
        self._stalled = 0.0
        self._beat_due = time.monotonic() + BEAT
        self.limit = self._floor

    @property
    def stalled(self) -> float:
        """Seconds so far in which the loop attended to no socket."""
        late = time.monotonic() - self._beat_due
        return self._stalled + (late if late > STALL else 0)

    @property
    def congested(self) -> bool:
        """Whether so many replies crawl in that our own line is the likely cause."""
        return self._slow_share > 0.4 and self.limit > self._floor

    def note_reply(self, wait: float, seconds: float) -> None:
        """A full line delays the headers too. Prompt headers and then a drip are the site's own doing."""
        has_crawled = seconds > self._timeout / 2 and wait > self._timeout / 10
        self._slow_share += 0.02 * (has_crawled - self._slow_share)

    def caused_timeout(self, stalled_before: float) -> bool:
        return self.congested or self.stalled - stalled_before > self._timeout / 4

    def back_off(self) -> None:
        self.limit = max(self._floor, int(self.limit * 0.9))

    async def beat(self, is_full: Callable[[], bool], is_held_up: Callable[[], bool]) -> None:
        """Wait one beat, and move the limit by how late the loop came back."""
        self._beat_due = time.monotonic() + BEAT
        await asyncio.sleep(BEAT)
        lag = time.monotonic() - self._beat_due
        self._stalled = self.stalled
        self._beat_due = time.monotonic() + BEAT
        if lag > BUSY_LAG or is_held_up():
            self.back_off()
        elif self.congested:
            self.limit = max(self._floor, int(self.limit * (1 - BEAT / self._timeout)))
        elif lag < IDLE_LAG and is_full() and self._slow_share < 0.2:
            self.limit = min(self.ceiling, self.limit + min(64, 1 + self.limit // 4))
