"""Workers that each take one order at a time from a shared queue: children here, or those of a Dask cluster."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from typing import NoReturn, TypeVar

from classifier.errors import UserError
from crawler.engine.cluster import joined_cluster
from crawler.engine.pool import EMPTY_CLUSTER_SECONDS, ROLL_CALL_SECONDS
from crawler.engine.transport import ChildProcess, Link, MachineLost, WorkerLost
from crawler.settings import Settings

T = TypeVar("T")
R = TypeVar("R")
_TICK = 0.05


class OrderPool:
    def __init__(self, module: str, setup: bytes, settings: Settings, notify: Callable[[str], None]) -> None:
        self._module, self._setup, self._settings, self._notify = module, setup, settings, notify
        self._orders: asyncio.Queue[tuple[bytes, asyncio.Future[bytes]]] = asyncio.Queue()
        self._serving: dict[str, asyncio.Task[None]] = {}
        self.local_workers = 0  # how many are wanted, where there is no cluster

    @property
    def size(self) -> int:
        return max(len(self._serving), self.local_workers, 1)

    async def ask(self, order: bytes) -> bytes:
        """Raises WorkerLost if the order cost a worker. If a machine leaves, another takes the order over."""
        answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._orders.put_nowait((order, answer))
        return await answer

    async def in_order(
        self, work: Callable[[T], Awaitable[R]], items: AsyncIterator[T]
    ) -> AsyncGenerator[tuple[T, R], None]:
        """Each item with its result, working only as far ahead as keeps every worker busy."""
        ahead: deque[tuple[T, asyncio.Future[R]]] = deque()
        try:
            async for item in items:
                ahead.append((item, asyncio.ensure_future(work(item))))
                while ahead and (len(ahead) > 2 * self.size or ahead[0][1].done()):
                    done, result = ahead.popleft()
                    yield done, await result
            while ahead:
                done, result = ahead.popleft()
                yield done, await result
        finally:
            for _, result in ahead:
                result.cancel()
            await asyncio.gather(*(result for _, result in ahead), return_exceptions=True)

    async def run(self, first: Link) -> NoReturn:
        """Keep workers at the queue until cancelled. `first` may have been launched already."""
        async with AsyncExitStack() as exits:
            address = self._settings.cluster
            members = await exits.enter_async_context(joined_cluster(address, self._module)) if address else None
            exits.push_async_callback(self._end)  # a cluster's workers are told while the client is open
            staffed = time.monotonic()
            while True:
                for name in [name for name, task in self._serving.items() if task.done()]:
                    self._serving.pop(name).result()
                for name, link in (await members() if members else self._local(first)).items():
                    if name not in self._serving and len(self._serving) != self._settings.workers:
                        self._serving[name] = asyncio.create_task(self._serve(name, link))
                staffed = time.monotonic() if self._serving or not members else staffed
                if time.monotonic() - staffed > EMPTY_CLUSTER_SECONDS:
                    raise UserError(f"The Dask cluster at {address} has had no workers for {EMPTY_CLUSTER_SECONDS} s.")
                await asyncio.sleep(ROLL_CALL_SECONDS if members else _TICK)

    def _local(self, first: Link) -> dict[str, Link]:
        numbers = range(len(self._serving), self.local_workers)
        return {str(number): ChildProcess(self._module) if number else first for number in numbers}

    async def _serve(self, name: str, link: Link) -> None:
        try:
            while True:
                await link.start(self._setup)
                await self._until_lost(link)
                await link.stop()
        except MachineLost as lost:
            self._notify(f"The worker at {name} {lost}, and the others take its work.")
        except WorkerLost as lost:
            raise ChildProcessError(f"A worker {lost} as it started, perhaps for lack of memory") from None
        finally:
            await link.stop()

    async def _until_lost(self, link: Link) -> None:
        while True:
            order, answer = await self._orders.get()
            try:
                reply = await link.exchange(order)
            except MachineLost:
                self._orders.put_nowait((order, answer))
                raise
            except WorkerLost as lost:
                if not answer.done():
                    answer.set_exception(lost)
                return
            if not answer.done():
                answer.set_result(reply)

    async def _end(self) -> None:
        for task in self._serving.values():
            task.cancel()
        await asyncio.gather(*self._serving.values(), return_exceptions=True)
