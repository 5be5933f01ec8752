"""Start a worker as a child process, and talk to it. A message is a length, then MessagePack.

Even a lone worker is a child: a page that crashes or stalls the parser then costs a worker, never the crawl.
It is started afresh and not by `multiprocessing`, which would import the user's script again. Only the command line,
whose process is all ours, forks its first worker, which then shares the imports that have been paid for.
"""

import asyncio
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Protocol

from classifier.errors import UserError

CRAWLER = "crawler.engine.worker"
START_SECONDS = 600  # the first start compiles the kernels
SILENCE_SECONDS = 15
# Ctrl-C reaches the whole process group, and it is the coordinator that decides how to stop.
_START = """import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)
import gc, json, sys; gc.disable(); sys.path[:] = json.loads(sys.argv[2])
from crawler.engine.transport import run_worker; run_worker(int(sys.argv[1]), sys.argv[3])"""


class WorkerLost(Exception):
    """The worker died or fell silent, and what it held is gone."""


class MachineLost(WorkerLost):
    """The worker's machine left the cluster. No page is to blame, and the worker cannot be replaced there."""


class Link(Protocol):
    """The coordinator's line to one worker. It can be started again after a loss."""

    async def start(self, setup: bytes) -> None: ...

    async def exchange(self, order: bytes) -> bytes: ...

    async def stop(self) -> None: ...


def send(writer: asyncio.StreamWriter, message: bytes) -> None:
    writer.writelines([len(message).to_bytes(8), message])


async def receive(reader: asyncio.StreamReader) -> bytes:
    """Raises EOFError or OSError when the other side has gone."""
    return await reader.readexactly(int.from_bytes(await reader.readexactly(8)))


class ChildProcess:
    def __init__(self, module: str = CRAWLER) -> None:
        """The worker is the module's `main`."""
        self._module = module
        self._process: subprocess.Popen[bytes] | _Fork | None = None
        self._socket: socket.socket | None = None
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def launch(self, *, may_fork: bool = False) -> None:
        """Let the process get on with its imports before there is a setup to give it."""
        if not self._process:
            self._socket, theirs = socket.socketpair()
            with theirs:
                forks = may_fork and sys.platform == "linux" and threading.active_count() == 1
                module = self._module
                self._process = _Fork(self._socket, theirs, module) if forks else _spawn(theirs.fileno(), module)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._socket:
            self._socket.close()
        self._process = self._socket = None

    async def start(self, setup: bytes) -> None:
        self.launch()
        ours, self._socket = self._socket, None
        self._streams = await asyncio.open_unix_connection(sock=ours, limit=1 << 22)
        if objection := await self._ask(setup, START_SECONDS):
            raise UserError(objection.decode())

    async def exchange(self, order: bytes) -> bytes:
        return await self._ask(order, SILENCE_SECONDS)

    async def stop(self) -> None:
        self.kill()
        if self._streams:
            self._streams[1].close()
        self._streams = None

    async def _ask(self, message: bytes, seconds: int) -> bytes:
        assert self._streams
        reader, writer = self._streams
        if writer.is_closing():
            raise WorkerLost("died")
        send(writer, message)
        answer = asyncio.create_task(receive(reader))
        try:
            # Counted in short waits, so that time in which this process was suspended too is not held against it.
            for _ in range(seconds):
                if (await asyncio.wait([answer], timeout=1))[0]:
                    return answer.result()
        except (EOFError, OSError):
            raise WorkerLost("died") from None
        finally:
            answer.cancel()
        raise WorkerLost("stalled")


def run_worker(descriptor: int, module: str) -> None:
    """In the child."""
    if module == CRAWLER:
        _import_aiohttp()
    import_module(module).main(descriptor)


def _import_aiohttp() -> None:
    """Importing aiohttp would load every authority's certificate twice, and c-ares, for defaults that
    we never use. That is a tenth of a second."""
    authorities = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    sys.modules.setdefault("aiodns", None)  # type: ignore[arg-type]
    import aiohttp  # noqa: F401

    del os.environ["SSL_CERT_FILE"]
    os.environ.update({} if authorities is None else {"SSL_CERT_FILE": authorities})


class _Fork:
    def __init__(self, ours: socket.socket, theirs: socket.socket, module: str) -> None:
        gc.freeze()  # or a collection on either side would copy every page that they share
        self._pid = os.fork()
        if self._pid:
            return
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            gc.disable()
            ours.close()
            for stream in (0, 1):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            run_worker(theirs.detach(), module)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    def kill(self) -> None:
        with suppress(ProcessLookupError):  # as below, where whoever started us has SIGCHLD ignored
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> None:
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)


def _spawn(descriptor: int, module: str) -> subprocess.Popen[bytes]:
    path = json.dumps([os.fspath(entry) for entry in sys.path])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, str(descriptor), path, module],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[descriptor],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
