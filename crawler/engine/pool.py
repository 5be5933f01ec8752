"""The workers of a crawl: one for each core here, or one for each worker of a Dask cluster."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from classifier.errors import UserError
from classifier.parallel import usable_cores
from crawler.engine.process import ChildProcess, Link
from crawler.engine.supervisor import Dispatch, Supervisor
from crawler.settings import Settings

JOBS_PER_WORKER = 8  # a handful of sites is not worth another process
ROLL_CALL_SECONDS = 2
EMPTY_CLUSTER_SECONDS = 60


class Pool:
    def __init__(self, settings: Settings, setup: bytes, dispatch: Dispatch, notify: Callable[[str], None]) -> None:
        self._settings = settings
        self._setup = setup
        self._dispatch = dispatch
        self._notify = notify
        self._supervisors: dict[str, tuple[Supervisor, asyncio.Task[None]]] = {}
        self._exits = AsyncExitStack()
        self._members: Callable[[], Awaitable[dict[str, Link]]] | None = None
        self._next_roll_call = 0.0
        self._last_staffed = time.monotonic()

    @property
    def wanted(self) -> int:
        return sum(supervisor.wanted for supervisor, _ in self._supervisors.values())

    async def tend(self, ready: int) -> None:
        """Start the workers that `ready` jobs call for, and raise whatever has ended a supervisor."""
        for name, (_, task) in list(self._supervisors.items()):
            if task.done():
                del self._supervisors[name]
                task.result()
        if self._settings.cluster:
            await self._call_roll(self._settings.cluster)
        elif ready:
            useful = -(-ready // JOBS_PER_WORKER)
            for number in range(len(self._supervisors), self._settings.workers or min(useful, usable_cores())):
                self._add(str(number), ChildProcess())
        self._dispatch.workers = max(1, len(self._supervisors))

    async def _call_roll(self, address: str) -> None:
        from crawler.engine.cluster import joined_cluster

        now = time.monotonic()
        if now < self._next_roll_call:
            return
        if not self._members:
            self._members = await self._exits.enter_async_context(joined_cluster(address))
        self._next_roll_call = now + ROLL_CALL_SECONDS
        for name, link in (await self._members()).items():
            if name not in self._supervisors and len(self._supervisors) != self._settings.workers:
                self._add(name, link)
        if self._supervisors:
            self._last_staffed = now
        elif now - self._last_staffed > EMPTY_CLUSTER_SECONDS:
            raise UserError(f"The Dask cluster at {address} has had no workers for {EMPTY_CLUSTER_SECONDS} s.")

    def _add(self, name: str, link: Link) -> None:
        supervisor = Supervisor(link, self._setup, self._dispatch, self._notify)
        self._supervisors[name] = supervisor, asyncio.create_task(supervisor.run())

    async def aclose(self) -> None:
        tasks = [task for _, task in self._supervisors.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._exits.aclose()
