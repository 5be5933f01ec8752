"""Passes the caller's sites on to the coordinator.

A source may block, and rows must still come meanwhile, so it is read on a thread of its own. One that holds a SQLite
connection may be read only by the thread that made it, so the caller reads that one between two rows.
"""

import contextvars
import gc
import sqlite3
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from types import FunctionType, GeneratorType, ModuleType

from crawler.engine.channel import INLET, POLL_SECONDS, Channel
from crawler.sites import Entry

SEARCHED_OBJECTS, SEARCHED_PARTS = 2000, 100


class Feeder:
    def __init__(self, entries: Iterable[Entry], channel: Channel) -> None:
        self._channel = channel
        self._entries = iter(entries)
        self._error: BaseException | None = None
        self.has_begun = threading.Event()  # the source has given its first entry, its end or an error
        self._is_threaded = not _holds_sqlite(self._entries)
        if self._is_threaded:
            run = contextvars.copy_context().run
            threading.Thread(target=run, args=[self._read_on, sys.stdin], name="bayescrawl input", daemon=True).start()

    def feed(self) -> bool:
        """For the caller to call often. Raises what the source raised, and is true if there is more to do at once."""
        if self._error:
            raise self._error
        return not self._is_threaded and self._read_for_a_moment()

    def _read_on(self, stdin: object) -> None:
        """Holding `stdin` keeps an exiting Python from closing it under a waiting read, which would abort."""
        channel = self._channel
        try:
            while not (channel.input_ended or channel.stopping):
                if not self._read_for_a_moment() and not channel.input_ended:
                    channel.has_room.wait(POLL_SECONDS)
                    channel.has_room.clear()
            if isinstance(self._entries, GeneratorType):
                self._entries.close()  # on the thread on which it opened what it holds
        except BaseException as error:
            self._error = error
            self.has_begun.set()

    def _read_for_a_moment(self) -> bool:
        """False if there is no room for entries, or none are left."""
        channel, until = self._channel, time.monotonic() + POLL_SECONDS
        if channel.input_ended or len(channel.entries) >= INLET:
            return False
        for entry in self._entries:
            channel.entries.append(entry)
            if not self.has_begun.is_set():
                self.has_begun.set()
            if len(channel.entries) >= INLET or time.monotonic() > until or channel.stopping:
                return True
        channel.input_ended = True
        self.has_begun.set()
        return False


def _holds_sqlite(source: object) -> bool:
    """Whether a SQLite connection or cursor is among the objects nearest to a source."""
    waiting, seen = deque([source]), {id(source): source}
    while waiting and len(seen) < SEARCHED_OBJECTS:
        if isinstance(holder := waiting.popleft(), sqlite3.Connection | sqlite3.Cursor):
            return True
        for part in _parts(holder):
            if id(part) not in seen and not isinstance(part, str | bytes | int | type | ModuleType):
                seen[id(part)] = part
                waiting.append(part)
    return False


def _parts(holder: object) -> Iterator[object]:
    if isinstance(holder, FunctionType):  # of its globals, only those that it names; our own name no connection
        if not str(holder.__module__).startswith(("crawler.", "classifier.")):
            names = holder.__code__.co_names
            for named in map(holder.__globals__.get, names):
                yield from map(vars(named).get, names) if isinstance(named, ModuleType) else [named]
        yield from (holder.__closure__, holder.__defaults__)
    elif not (isinstance(holder, list | tuple | set | frozenset | dict | deque) and len(holder) > SEARCHED_PARTS):
        yield from gc.get_referents(holder)
