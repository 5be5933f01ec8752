"""The workers of a crawl: one for each core here, or one for each worker of a Dask cluster."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import NamedTuple

from classifier.errors import UserError
from classifier.parallel import usable_cores
from crawler.engine.supervisor import Dispatch, Quarantine, Supervisor
from crawler.engine.transport import ChildProcess, Link
from crawler.settings import Settings

JOBS_PER_WORKER = 8  # a handful of sites is not worth another process
ROLL_CALL_SECONDS = 2
EMPTY_CLUSTER_SECONDS = 60
EMPTY_QUARANTINE_SECONDS = 10
_QUARANTINE = ""


class _Member(NamedTuple):
    supervisor: Supervisor
    task: asyncio.Task[None]


class Pool:
    def __init__(
        self, settings: Settings, setup: bytes, dispatch: Dispatch, notify: Callable[[str], None], first: Link
    ) -> None:
        """`first` may have been launched already. A cluster has no use for it."""
        self._settings = settings
        self._setup = setup
        self._dispatch = dispatch
        self._notify = notify
        self._members: dict[str, _Member] = {}
        self._exits = AsyncExitStack()
        self._cluster: Callable[[], Awaitable[dict[str, Link]]] | None = None
        self._next_roll_call = 0.0
        self._last_staffed = self._last_suspect = time.monotonic()
        if not settings.cluster:
            self._add("0", first)

    @property
    def wanted(self) -> int:
        return sum(member.supervisor.wanted for member in self._members.values())

    @property
    def _size(self) -> int:
        return len(self._members) - (_QUARANTINE in self._members)

    async def tend(self, ready: int) -> None:
        """Start the workers that `ready` jobs call for, and raise whatever has ended a supervisor."""
        for name, (_, task) in list(self._members.items()):
            if task.done():
                del self._members[name]
                task.result()
        if self._settings.cluster:
            await self._call_roll(self._settings.cluster)
        elif ready:
            for number in range(self._size, self._settings.workers or _useful_workers(ready)):
                self._add(str(number), ChildProcess())
        await self._tend_quarantine()
        self._dispatch.workers = max(1, len(self._members))

    async def _tend_quarantine(self) -> None:
        member, now = self._members.get(_QUARANTINE), time.monotonic()
        if self._dispatch.frontier.suspects or (member and member.supervisor.held):
            self._last_suspect = now
            if not member:
                links = (await self._cluster()).values() if self._cluster else [ChildProcess()]
                for link in list(links)[:1]:
                    self._add(_QUARANTINE, link, Quarantine)
        elif member and now - self._last_suspect > EMPTY_QUARANTINE_SECONDS:
            await _end([self._members.pop(_QUARANTINE)])

    async def _call_roll(self, address: str) -> None:
        from crawler.engine.cluster import joined_cluster

        now = time.monotonic()
        if now < self._next_roll_call:
            return
        if not self._cluster:
            self._cluster = await self._exits.enter_async_context(joined_cluster(address))
        self._next_roll_call = now + ROLL_CALL_SECONDS
        for name, link in (await self._cluster()).items():
            if name not in self._members and self._size != self._settings.workers:
                self._add(name, link)
        if self._members:
            self._last_staffed = now
        elif now - self._last_staffed > EMPTY_CLUSTER_SECONDS:
            raise UserError(f"The Dask cluster at {address} has had no workers for {EMPTY_CLUSTER_SECONDS} s.")

    def _add(self, name: str, link: Link, kind: type[Supervisor] = Supervisor) -> None:
        supervisor = kind(link, self._setup, self._dispatch, self._notify, self._settings.delay)
        self._members[name] = _Member(supervisor, asyncio.create_task(supervisor.run()))

    async def aclose(self) -> None:
        await _end(list(self._members.values()))
        await self._exits.aclose()


def _useful_workers(ready: int) -> int:
    return min(-(-ready // JOBS_PER_WORKER), usable_cores())


async def _end(members: list[_Member]) -> None:
    for member in members:
        member.task.cancel()
    await asyncio.gather(*(member.task for member in members), return_exceptions=True)
