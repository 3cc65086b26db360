"""A tiling is what every stage is written against: a size of tile, an executor for its jobs, and an array store."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np

from surfrbf.compute.executor import Executor
from surfrbf.compute.store import Store
from surfrbf.compute.threads import Result
from surfrbf.core.arrays import Floats

_EVERYTHING = 1 << 60
_MOST_TOGETHER = 64  # Small jobs in a batch: their results are held until the last is done.


@dataclass(frozen=True)
class Tiling:
    """`tile` is the most points that a job takes, and `room` is in bytes. The default is one tile in memory."""

    store: Store = field(default_factory=Store)
    executor: Executor = field(default_factory=Executor)
    tile: int = _EVERYTHING
    room: float = math.inf

    @property
    def is_whole(self) -> bool:
        return self.tile == _EVERYTHING

    def tiles(self, count: int, weight: float = 1.0) -> list[slice]:
        """Ranges of `count` rows, each of which takes as much memory to work on as `weight` points."""
        parts = max(math.ceil(count * weight / self.tile), 1)
        return [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        return self.executor.map(function, jobs)

    def map_small(self, function: Callable[..., Result], jobs: Iterable[tuple], shares: Floats) -> Iterator[Result]:
        """`map` for jobs that are each only a share of a tile's work. Consecutive ones are done together."""
        batches: list[list[tuple]] = [[]]
        total = 0.0
        for job, share in zip(jobs, np.maximum(shares, 1 / _MOST_TOGETHER), strict=True):
            if total + share > 1 and batches[-1]:
                batches.append([])
                total = 0.0
            batches[-1].append(job)
            total += share
        return chain.from_iterable(self.map(_each, ((function, *batch) for batch in batches)))

    def gathered(self, count: int, part: Callable[[slice], np.ndarray], weight: float = 1.0) -> np.ndarray:
        """An array in the store, computed tile by tile in this process, without the executor."""
        return self.store.joined(map(part, self.tiles(count, weight)))


def _each(function: Callable[..., Result], *jobs: tuple) -> tuple[Result, ...]:
    return tuple(function(*job) for job in jobs)
