"""A crawl as its caller sees it. The coordinator has a thread and a loop of its own, so the caller's do not matter."""

import asyncio
import itertools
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
from crawler.engine.channel import INLET, Channel
from crawler.engine.plan import Plan
from crawler.engine.thread import POLL_SECONDS, Engine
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
        plan: Plan,
        settings: Settings,
        run: str | PathLike[str] | None,
        model: "ModelSource | None",
    ) -> None:
        self._entries = entries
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
        """Feed the coordinator from this thread, and yield whenever there may be rows to take."""
        if isinstance(self._entries, AsyncIterable):
            raise UserError("An asynchronous source of sites needs `async for` or `await`.")
        entries, engine = iter(self._entries), self._engine
        # An input that cannot be read at all is reported before a run is made for it.
        entries = itertools.chain(list(itertools.islice(entries, 1)), entries)
        with closing(engine):
            engine.start(notify)
            while engine.is_running(notify):
                if not engine.feed(entries):
                    engine.pause()
                yield
            yield

    async def _stream(self) -> AsyncIterator[Row]:
        engine = self._engine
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
                while len(channel.entries) >= INLET:
                    await asyncio.to_thread(self._engine.pause)
            channel.input_ended = True
        else:
            entries = iter(self._entries)
            while not channel.input_ended:
                has_room = self._engine.feed(entries)
                await asyncio.sleep(0 if has_room else POLL_SECONDS)


def _model(model: "ModelSource | None") -> tuple[Card, bytes] | Path | None:
    if isinstance(model, str | PathLike):
        return Path(model) if model else None
    return (model.card, model.to_bytes()) if model else None
