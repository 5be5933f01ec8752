"""The coordinator's thread, and the caller's side of the channel to it."""

import atexit
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import uvloop

from classifier.errors import UserError
from crawler.engine.channel import POLL_SECONDS, Channel, drain
from crawler.engine.coordinator import coordinate
from crawler.engine.plan import OfflinePlan, Plan
from crawler.engine.transport import ChildProcess
from crawler.rows import Row
from crawler.settings import Settings
from crawler.standing.run import Run
from crawler.store.connections import claimed

Prepare = Callable[[Path, Callable[[str], None]], None]  # makes a claimed folder a run that is ready for a crawl


class Engine:
    def __init__(self, plan: Plan | OfflinePlan, settings: Settings, folder: Path | None, prepare: Prepare) -> None:
        self._plan = plan
        self._settings = settings
        self._prepare = prepare
        self._exits = ExitStack()
        self._thread = threading.Thread(target=self._run, name="bayescrawl", daemon=True)
        self._ended = threading.Event()
        self._error: BaseException | None = None
        self._unlisted: list[int] = []
        self._is_over = False
        self._first_worker = ChildProcess(plan.worker) if isinstance(plan, OfflinePlan) else ChildProcess()
        self.kept_in = folder
        self.channel = Channel()

    def launch(self, *, may_fork: bool = False) -> None:
        """Start the clock, and the first worker, whose imports then overlap with everything else."""
        if self._thread.ident or self.channel.stopping:
            raise UserError("A crawl runs once: call `audit` or `harvest` again to go on with its run.")
        if self.channel.began:
            return
        self.channel.began = time.monotonic()
        # Later in Python's exit, the coordinator's thread no longer runs, and so could not be waited for.
        atexit.register(self.close)
        self._exits.callback(atexit.unregister, self.close)
        if not self._settings.cluster:
            self._exits.callback(self._first_worker.kill)
            self._first_worker.launch(may_fork=may_fork)

    def start(self, notify: Callable[[str], None]) -> None:
        self._folder = self.kept_in or Path(self._exits.enter_context(tempfile.TemporaryDirectory()))
        self._exits.enter_context(claimed(self._folder))
        self._prepare(self._folder, notify)
        self._thread.start()

    def _run(self) -> None:
        plan, folder, rest = self._plan, self._folder, (self._settings, self.channel, self._first_worker)
        try:
            uvloop.run(plan.run(folder, *rest) if isinstance(plan, OfflinePlan) else coordinate(folder, plan, *rest))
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

    def pause(self, seconds: float = POLL_SECONDS) -> None:
        self._ended.wait(seconds)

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
