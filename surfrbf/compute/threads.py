"""Spreads a range of independent items over threads.

The pieces do not depend on the number of threads, and results come back in order, so neither does the outcome.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np
import proclimits

Result = TypeVar("Result")

_TAKEN = 1 << 16  # Rows: a few tenths of a millisecond.

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def usable_cores() -> int:
    """Those that this process may run on, or fewer if a container's or a job's quota cannot keep them all busy."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, math.ceil(proclimits.get_cpu_limit() or allowed))


@contextmanager
def using_threads(count: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """Run the enclosed work on `count` threads. The default is the enclosing choice, or else every usable core."""
    if count is None and (enclosing := _pool.get()):
        yield enclosing
        return
    pool = ThreadPoolExecutor(count or usable_cores())
    token = _pool.set(pool)
    try:
        yield pool
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


def in_pieces(work: Callable[[int, int], Result], count: int, piece: int) -> list[Result]:
    """Call `work(start, stop)` on consecutive pieces of range(count)."""
    if count <= piece:
        return [work(0, count)]
    with using_threads() as pool:
        return list(pool.map(lambda start: work(start, min(start + piece, count)), range(0, count, piece)))


def per_thread(make: Callable[[], Result]) -> Callable[[], Result]:
    """A function that gives each thread its own `make()`, made once: fresh memory is slow to touch."""
    own = threading.local()

    def get() -> Result:
        if not hasattr(own, "made"):
            own.made = make()
        return own.made

    return get


def spread(function: Callable[..., Result], count: int, piece: int, *arguments: object) -> list[Result]:
    """Call the kernel `function(start, stop, *arguments)` on consecutive pieces of range(count)."""
    return in_pieces(lambda start, stop: function(start, stop, *arguments), count, piece)


def take_rows(array: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`array[chosen]`, on all threads. NumPy's own indexing is several times slower for rows of three."""
    taken = np.empty((len(chosen), *array.shape[1:]), array.dtype)
    in_pieces(lambda a, b: array.take(chosen[a:b], 0, taken[a:b], "clip"), len(chosen), _TAKEN)
    return taken
