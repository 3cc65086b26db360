"""The site of a tiled run: arrays on a shelf, and jobs here or on a cluster."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from surfrbf.compute.site import Result, Site
from surfrbf.core.arrays import Floats
from surfrbf.tiles.crew import Crew
from surfrbf.tiles.shelf import Column, Shelf, Table, map_of

_MOST_TOGETHER = 64


@dataclass
class TiledSite(Site):
    """`tile` is the most points that a job takes."""

    shelf: Shelf
    tile: int
    crew: Crew

    def tiles(self, count: int, weight: float = 1.0) -> list[slice]:
        parts = max(math.ceil(count * weight / self.tile), 1)
        return [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        return self.crew.map(function, jobs)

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

    def table(self) -> Table:
        return Table(self.shelf)

    def joined(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        table = self.table()
        for part in parts:
            table.add(rows=part)
        return table.mapped()["rows"]

    def extended(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if (mapped := map_of(array)) is None:
            return self.joined([array, rows])
        column = Column(Path(mapped.path), array, len(array))
        column.add(rows)
        return column.mapped()


def _each(function: Callable[..., Result], *jobs: tuple) -> tuple[Result, ...]:
    return tuple(function(*job) for job in jobs)
