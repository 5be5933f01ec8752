"""What passes between the caller's thread and the coordinator's."""

import threading
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import TypeVar

from crawler.sites import Entry

INLET = 20_000
POLL_SECONDS = 0.05
T = TypeVar("T")


def drain(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(len(queue))]


@dataclass
class ArchiveProgress:
    size: int = 0  # of what was still to be read, in bytes
    read: int = 0
    pages: int = 0
    is_read: bool = False  # the sites are being judged
    summary: str = ""
    damaged: list[str] = field(default_factory=list)  # a sentence for each such file


@dataclass
class Channel:
    streams_rows: bool = False
    # From the caller.
    entries: deque[Entry] = field(default_factory=deque)
    input_ended: bool = False
    stopping: bool = False
    began: float = 0  # by the monotonic clock
    # From the coordinator.
    has_room: threading.Event = field(default_factory=threading.Event)
    crawl: int = 0
    finished: deque[int] = field(default_factory=deque)  # committed targets, if rows are streamed
    notices: deque[str] = field(default_factory=deque)
    states: Counter[str] = field(default_factory=Counter)
    listed: int = 0
    left: int = 0
    met_deadline: bool = False
    archives: ArchiveProgress | None = None
