"""An ordered map over every core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

BATCH_SECONDS = 0.015  # long enough that handing a batch over costs little; a shorter job never leaves this thread
LARGEST_BATCH = 256
_IN_FLIGHT = 2  # batches for each worker, so that its next one is waiting


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_order(function: Callable[[T], R], items: Iterable[T], workers: int | None = None) -> Iterator[R]:
    """Like `map`, reading only a few batches ahead. An error arrives in its turn, after the results before it.

    `function` may be a closure. It runs in forked processes where that is safe, which is on Linux while the caller
    has no other thread, and otherwise in threads: so it must be thread-safe, and its items and results must pickle.
    If a process is killed, this raises `ChildProcessError`.
    """
    items, workers = iter(items), workers or usable_cores()
    spent = 0.0
    for done, item in enumerate(items, 1):
        start = time.perf_counter()
        result = function(item)
        spent += time.perf_counter() - start if done > 1 else 0  # the first call pays for loading things
        yield result
        if workers > 1 and (spent > BATCH_SECONDS or done >= LARGEST_BATCH):
            yield from _pooled(function, items, workers, done)


def _pooled(function: Callable[[T], R], items: Iterator[T], workers: int, batch_size: int) -> Iterator[R]:
    pending: deque[Future[tuple[list[R], Exception | None]]] = deque()
    with _pool(function, workers) as submit:
        while True:
            batch, error = _until_error(islice(items, batch_size))
            if batch:
                pending.append(submit(batch))
            last = error is not None or not batch
            while pending and (last or len(pending) > _IN_FLIGHT * workers):
                results, failure = pending.popleft().result()
                yield from results
                if failure:
                    raise failure
            if error:
                raise error
            if last:
                return


@contextmanager
def _pool(function: Callable[[T], R], workers: int) -> Iterator[Callable[[list[T]], Future[Any]]]:
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    may_fork = may_fork and not multiprocessing.current_process().daemon
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def in_worker(batch: list[T]) -> Any:
        worker = idle.get()
        try:
            return worker.apply(batch)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(_IN_FLIGHT * workers if may_fork else workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        forked = [stack.enter_context(closing(_Worker(function))) for _ in range(workers if may_fork else 0)]
        for worker in forked * _IN_FLIGHT:
            idle.put(worker)
        yield lambda batch: threads.submit(in_worker, batch) if forked else threads.submit(_apply, function, batch)


class _Worker:
    """A process with a pipe of its own. Those of `ProcessPoolExecutor` share one, which hangs if a writer is killed."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._process = multiprocessing.get_context("fork").Process(target=_serve, args=(function, theirs), daemon=True)
        with theirs:
            self._process.start()

    def apply(self, batch: list[Any]) -> Any:
        """Answers come in the order of the batches, so a caller keeps its place from sending to receiving."""
        try:
            with ExitStack() as turn:
                with self._sending:
                    self._pipe.send(batch)
                    turn.enter_context(self._receiving)
                return self._pipe.recv()
        except (EOFError, OSError):
            raise ChildProcessError(
                "A worker process was killed, perhaps for lack of memory: try again, with fewer workers if it was"
            ) from None

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _until_error(values: Iterator[T]) -> tuple[list[T], Exception | None]:
    taken: list[T] = []
    try:
        taken.extend(values)
    except Exception as error:
        return taken, error
    return taken, None


def _apply(function: Callable[[T], R], batch: list[T]) -> tuple[list[R], Exception | None]:
    return _until_error(map(function, batch))


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    gc.freeze()  # a collection would copy every page of memory that is shared with the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        pipe.send(_apply(function, pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
