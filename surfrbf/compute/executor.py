"""Executors run jobs: one after another, on threads, or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from surfrbf.compute.threads import Result


class Executor:
    """Runs one job at a time. The job's kernels still use every thread."""

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        """The results of `function(*job)`, in the order of the jobs. The function must not change its arguments."""
        return starmap(function, jobs)


@dataclass
class ThreadExecutor(Executor):
    """Several jobs at once share the kernels' threads, so that one's serial steps leave no core idle."""

    pool: ThreadPoolExecutor
    at_once: int

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        return in_order((self.pool.submit(copy_context().run, function, *job) for job in jobs), self.at_once)


def in_order(futures: Iterator[Any], at_once: int) -> Iterator[Any]:
    """The results of futures that are submitted as they are drawn. No more than `at_once` are ever waiting."""
    pending: deque = deque()
    for future in futures:
        pending.append(future)
        del future  # Its result must be freed once it has been used.
        if len(pending) > at_once:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
