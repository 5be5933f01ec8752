"""Run workers on a Dask cluster. Each Dask worker process starts one of ours as its child, and relays for it."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from classifier.errors import UserError, require
from crawler.engine.transport import (
    CRAWLER,
    SILENCE_SECONDS,
    START_SECONDS,
    ChildProcess,
    Link,
    MachineLost,
    WorkerLost,
)

ABANDONED_SECONDS = 120

# On a Dask worker: the children that it runs, each with the timer that ends it if its coordinator vanishes.
_children: dict[str, tuple[ChildProcess, asyncio.TimerHandle | None]] = {}


def _is_news(record: logging.LogRecord) -> bool:
    """Dask would log each of our calls, ten a second."""
    return record.args != ("_relay",)


async def _relay(key: str, call: str, message: bytes, module: str = CRAWLER) -> bytes | str:
    """Runs on a Dask worker. A string is the way in which the child was lost."""
    logging.getLogger("distributed.worker").addFilter(_is_news)
    child, timer = _children.pop(key, (ChildProcess(module), None))
    if timer:
        timer.cancel()
    if call == "stop":
        await child.stop()
        return b""
    if call == "exchange" and not timer:
        return "died"
    try:
        return await getattr(child, call)(message) or b""
    except WorkerLost as lost:
        return str(lost)
    finally:
        loop = asyncio.get_running_loop()
        _children[key] = child, loop.call_later(ABANDONED_SECONDS, lambda: loop.create_task(_relay(key, "stop", b"")))


class DaskLink:
    def __init__(self, client: Any, address: str, module: str) -> None:
        self._module = module
        self._client = client
        self._address = address
        self._key = secrets.token_hex(8)

    async def start(self, setup: bytes) -> None:
        await self._call("start", setup, START_SECONDS)

    async def exchange(self, order: bytes) -> bytes:
        return await self._call("exchange", order, SILENCE_SECONDS + 15)

    async def stop(self) -> None:
        with suppress(WorkerLost):
            await self._call("stop", b"", 2)

    async def _call(self, call: str, message: bytes, seconds: float) -> bytes:
        relayed = self._client.run(_relay, self._key, call, message, self._module, workers=[self._address])
        running = asyncio.ensure_future(relayed)
        try:
            for _ in range(int(seconds)):
                if (await asyncio.wait([running], timeout=1))[0]:
                    break
                # The scheduler knows of a death long before a connection to the dead worker gives up.
                if self._address not in await self._client.nthreads():
                    raise MachineLost("left the cluster")
            answer = running.result()[self._address]
        except ImportError:
            raise UserError(f"The Dask worker at {self._address} does not have bayescrawl installed.") from None
        except (OSError, KeyError, asyncio.InvalidStateError):
            raise MachineLost("left the cluster") from None
        finally:
            running.cancel()
        if isinstance(answer, str):
            raise WorkerLost(answer)
        return bytes(answer)


@asynccontextmanager
async def joined_cluster(address: str, module: str = CRAWLER) -> AsyncIterator[Callable[[], Any]]:
    """Yields an async function that gives a link to each of the cluster's present workers, by address."""
    distributed = require("distributed", "cluster")
    try:
        client = await distributed.Client(address, asynchronous=True, set_as_default=False, timeout=10)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}.") from None

    async def members() -> dict[str, Link]:
        try:
            return {worker: DaskLink(client, worker, module) for worker in await client.nthreads()}
        except (OSError, AttributeError, RuntimeError):
            raise ConnectionError(f"The Dask scheduler at {address} has gone; the same command carries on") from None

    try:
        yield members
    finally:
        await client.close()
