"""A crawl's progress on standard error: live in a terminal, and plain lines anywhere else."""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta

from crawler.engine.channel import ArchiveProgress, Channel

LINE_SECONDS = 10
RATE_WINDOW = 30


class Meter:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._sites, self._bytes = deque([(time.monotonic(), 0)]), deque([(time.monotonic(), 0)])

    def read(self) -> tuple[int, int, str, str]:
        """Sites done and in all, then the pace and the states in words."""
        if (archives := self._channel.archives) and not archives.is_read:
            return self._reading(archives)
        states, left = dict(self._channel.states), self._channel.left
        done = sum(states.values())
        rate = self._rate(done, self._sites)
        pace = f"{done:,} of {done + left:,} sites, {rate:,.{0 if rate > 10 else 1}f} a second"
        if not self._channel.input_ended:
            pace += f", {self._channel.listed:,} entries read so far"
        elif rate and left:
            pace += f", {timedelta(seconds=round(left / rate))} left"
        counts = ", ".join(f"{state} {count:,}" for state, count in sorted(states.items(), key=lambda item: -item[1]))
        return done, done + left, pace, counts

    def _reading(self, archives: ArchiveProgress) -> tuple[int, int, str, str]:
        read, size = archives.read, archives.size
        pace = f"{archives.pages:,} pages" + f", {read / 1e6:,.0f} of {size / 1e6:,.0f} MB" * bool(read)
        if rate := self._rate(read, self._bytes):
            pace += f", {timedelta(seconds=round((size - read) / rate))} left"
        return read, size, pace, ""

    @staticmethod
    def _rate(done: int, samples: deque[tuple[float, int]]) -> float:
        samples.append((now := time.monotonic(), done))
        while now - samples[1][0] > RATE_WINDOW:
            samples.popleft()
        then, done_then = samples[0]
        return (done - done_then) / max(now - then, 1e-3)


def shown(channel: Channel) -> AbstractContextManager[None]:
    return (_live if sys.stderr.isatty() else _lines)(Meter(channel))


@contextmanager
def _live(meter: Meter) -> Iterator[None]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    def render() -> Group:
        done, total, pace, counts = meter.read()
        return Group(ProgressBar(total or None, done, width=50), Text(f"\n{pace}"), Text(counts, "dim"))

    with Live(console=Console(stderr=True), get_renderable=render, transient=True, redirect_stdout=False):
        yield


@contextmanager
def _lines(meter: Meter) -> Iterator[None]:
    over = threading.Event()

    def report() -> None:
        wait = 2.0
        while not over.wait(wait):
            _, _, pace, counts = meter.read()
            sys.stderr.write(f"{pace}{': ' * bool(counts)}{counts}\n")
            wait = min(2 * wait, LINE_SECONDS)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
