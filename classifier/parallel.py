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
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

BATCH_SECONDS = 0.015  # long enough that handing a batch over costs little; a shorter job never leaves this thread
LARGEST_BATCH = 256

_inherited: Callable[[Any], Any]  # in a forked worker, the function to apply


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_order(function: Callable[[T], R], items: Iterable[T], workers: int | None = None) -> Iterator[R]:
    """Like `map`, reading only a few batches ahead. An error arrives in its turn, after the results before it.

    `function` may be a closure. It runs in forked processes where that is safe, which is on Linux while the caller
    has no other thread, and otherwise in threads: so it must be thread-safe, and its items and results must pickle.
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
    pool, apply = _pool(function, workers)
    pending: deque[Future[tuple[list[R], Exception | None]]] = deque()
    try:
        while True:
            batch, error = _until_error(islice(items, batch_size))
            if batch:
                pending.append(pool.submit(apply, batch))
            last = error is not None or not batch
            while pending and (last or len(pending) > 2 * workers):
                results, failure = pending.popleft().result()
                yield from results
                if failure:
                    raise failure
            if error:
                raise error
            if last:
                return
    finally:
        pool.shutdown(cancel_futures=True)


def _pool(function: Callable[[T], R], workers: int) -> tuple[Executor, Callable[[list[T]], Any]]:
    if sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon:
        return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (function,)), _apply_inherited
    return ThreadPoolExecutor(workers), partial(_apply, function)


def _until_error(values: Iterator[T]) -> tuple[list[T], Exception | None]:
    taken: list[T] = []
    try:
        taken.extend(values)
    except Exception as error:
        return taken, error
    return taken, None


def _apply(function: Callable[[T], R], batch: list[T]) -> tuple[list[R], Exception | None]:
    return _until_error(map(function, batch))


def _apply_inherited(batch: list[Any]) -> tuple[list[Any], Exception | None]:
    return _apply(_inherited, batch)


def _start(function: Callable[[Any], Any]) -> None:
    global _inherited
    _inherited = function
    gc.freeze()  # a collection would copy every page of memory that is shared with the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
