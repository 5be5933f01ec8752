"""The coordinator's thread, and the caller's side of the channel to it."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import uvloop

from classifier.errors import UserError
from crawler.engine.channel import INLET, Channel, drain
from crawler.engine.coordinator import coordinate
from crawler.engine.plan import Plan
from crawler.rows import Row
from crawler.settings import Settings
from crawler.sites import Entry
from crawler.standing.run import Run
from crawler.store.connections import claimed

POLL_SECONDS = 0.05

Prepare = Callable[[Path, Callable[[str], None]], None]  # makes a claimed folder a run that is ready for a crawl


class Engine:
    def __init__(self, plan: Plan, settings: Settings, folder: Path | None, prepare: Prepare) -> None:
        self._plan = plan
        self._settings = settings
        self._prepare = prepare
        self._exits = ExitStack()
        self._thread = threading.Thread(target=self._run, name="bayescrawl", daemon=True)
        self._ended = threading.Event()
        self._error: BaseException | None = None
        self._unlisted: list[int] = []
        self._is_over = False
        self.kept_in = folder
        self.channel = Channel()

    def start(self, notify: Callable[[str], None]) -> None:
        if self._thread.ident or self.channel.stopping:
            raise UserError("A crawl runs once: call `audit` or `harvest` again to go on with its run.")
        self._folder = self.kept_in or Path(self._exits.enter_context(tempfile.TemporaryDirectory()))
        self._exits.enter_context(claimed(self._folder))
        self._prepare(self._folder, notify)
        self._thread.start()

    def _run(self) -> None:
        try:
            uvloop.run(coordinate(self._folder, self._plan, self._settings, self.channel))
        except BaseException as error:
            self._error = error
        finally:
            self._ended.set()
            self.channel.has_room.set()

    def close(self) -> None:
        """Stop, once what has finished is committed."""
        self.channel.stopping = True
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._ended.wait()
        self._exits.close()

    def is_running(self, notify: Callable[[str], None]) -> bool:
        """Passes on the coordinator's notices, and raises what ended it."""
        self._is_over = self._ended.is_set()
        for notice in drain(self.channel.notices):
            notify(notice)
        if self._is_over and self._error:
            raise self._error
        return not self._is_over

    def feed(self, entries: Iterator[Entry]) -> bool:
        """Pass on entries for a moment. False if there is no room for them, or none are left."""
        channel, until = self.channel, time.monotonic() + POLL_SECONDS
        if channel.input_ended or len(channel.entries) >= INLET:
            return False
        for entry in entries:
            channel.entries.append(entry)
            if len(channel.entries) >= INLET or time.monotonic() > until:
                return True
        channel.input_ended = True
        return False

    def pause(self) -> None:
        if self.channel.input_ended:
            self._ended.wait(POLL_SECONDS)
        else:
            self.channel.has_room.wait(POLL_SECONDS)
            self.channel.has_room.clear()

    def rows(self) -> Iterator[Row]:
        """The rows committed since the last call and, at the end, those that needed no visit."""
        finished = drain(self.channel.finished)
        if not self.channel.streams_rows or not (finished or self._is_over):
            return
        crawl = self.channel.crawl
        with Run(self._folder) as run:
            # An interrupted crawl's leftovers are finished too, but are rows only if this input lists them.
            held_back, self._unlisted = self._unlisted, []
            if self._is_over:
                finished += held_back
            else:
                self._unlisted = held_back + run.store.not_listed_in(crawl, finished)
            yield from run.rows_of(run.store.latest_of(finished, crawl))
            if self._is_over:
                yield from run.rows_of(run.store.latest_reused(crawl))
