"""Who runs a tiled site's jobs: threads of this process, unless a cluster takes their place."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, Protocol

from surfrbf.compute.site import Result


class Crew(Protocol):
    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]: ...


@dataclass
class LocalCrew:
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
