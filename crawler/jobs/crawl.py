"""A crawl as its caller sees it. The coordinator has a thread and a loop of its own, so the caller's do not matter."""

import asyncio
import logging
import weakref
from collections.abc import AsyncIterable, AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from classifier.errors import UserError
from classifier.model.card import Card
from crawler.engine.channel import INLET, POLL_SECONDS, Channel
from crawler.engine.feeder import Feeder
from crawler.engine.plan import OfflinePlan, Plan
from crawler.engine.thread import Engine
from crawler.jobs.rescore import prepare
from crawler.rows import Row
from crawler.settings import Settings
from crawler.sites import Entry
from crawler.standing.run import Run

if TYPE_CHECKING:
    from classifier.model.weights import Model

ModelSource: TypeAlias = "str | PathLike[str] | Model"

_log = logging.getLogger("bayescrawl")


class Crawl:
    """Nothing happens until it is iterated over or waited for. Leaving the loop early stops it, with its work saved."""

    def __init__(
        self,
        entries: Iterable[Entry] | AsyncIterable[Entry],
        plan: Plan | OfflinePlan,
        settings: Settings,
        run: str | PathLike[str] | None,
        model: "ModelSource | None",
    ) -> None:
        self._entries = entries
        self._deadline = settings.deadline
        self._engine = Engine(
            plan, settings, Path(run) if run else None, partial(prepare, kind=plan.kind, model=_model(model))
        )

    @property
    def progress(self) -> Channel:
        return self._engine.channel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.close()

    def fork_worker(self) -> None:
        """For the command line to call before it starts a thread. It saves the first worker many of its imports."""
        self._engine.launch(may_fork=True)

    def wait(self, notify: Callable[[str], None] = _log.warning) -> Run:
        """Crawl to the end without making rows, and open the run."""
        folder = self._kept_folder()
        for _ in self._pump(notify):
            pass
        return Run(folder)

    def _kept_folder(self) -> Path:
        if not self._engine.kept_in:
            raise UserError("A crawl that is waited for needs `run`, the folder in which to keep its results.")
        return self._engine.kept_in

    def __await__(self) -> Generator[Any, None, Run]:
        async def finish() -> Run:
            folder = self._kept_folder()
            async for _ in self._stream():
                pass
            return Run(folder)

        return finish().__await__()

    def __iter__(self) -> Iterator[Row]:
        self.progress.streams_rows = True
        with closing(self._pump(_log.warning)) as pump:
            for _ in pump:
                yield from self._engine.rows()

    def __aiter__(self) -> AsyncIterator[Row]:
        self.progress.streams_rows = True
        rows = self._stream()
        # After a `break`, Python closes an async generator only when the loop next gets round to it.
        weakref.finalize(rows, self._engine.close)
        return rows

    def _pump(self, notify: Callable[[str], None]) -> Generator[None, None, None]:
        """Run the crawl, and yield whenever there may be rows to take."""
        if isinstance(self._entries, AsyncIterable):
            raise UserError("An asynchronous source of sites needs `async for` or `await`.")
        engine = self._engine
        engine.launch()
        with closing(engine):
            feeder = Feeder(self._entries, self.progress)
            feeder.feed()
            feeder.has_begun.wait(self._deadline)
            feeder.feed()  # an input that cannot be read at all is reported before a run is made for it
            engine.start(notify)
            while engine.is_running(notify):
                if not feeder.feed():
                    engine.pause()
                yield
            yield

    async def _stream(self) -> AsyncIterator[Row]:
        engine = self._engine
        engine.launch()
        with closing(engine):
            await asyncio.to_thread(engine.start, _log.warning)
            feeder = asyncio.create_task(self._feed())
            try:
                running = True
                while running:
                    await asyncio.sleep(POLL_SECONDS)
                    if feeder.done():
                        feeder.result()
                    running = engine.is_running(_log.warning)
                    for row in engine.rows():
                        yield row
            finally:
                feeder.cancel()

    async def _feed(self) -> None:
        channel = self.progress
        if isinstance(self._entries, AsyncIterable):
            async for entry in self._entries:
                channel.entries.append(entry)
                await asyncio.sleep(0)
                while len(channel.entries) >= INLET:  # noqa: ASYNC110 - it is another thread that makes room
                    await asyncio.sleep(POLL_SECONDS)
            channel.input_ended = True
        else:
            feeder = Feeder(self._entries, channel)
            while not channel.input_ended:
                has_more = feeder.feed()
                await asyncio.sleep(0 if has_more else POLL_SECONDS)


def _model(model: "ModelSource | None") -> tuple[Card, bytes] | Path | None:
    if isinstance(model, str | PathLike):
        return Path(model) if model else None
    return (model.card, model.to_bytes()) if model else None
