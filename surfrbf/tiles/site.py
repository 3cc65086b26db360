"""The site of a tiled run: arrays on a shelf, and jobs here or on a cluster."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from surfrbf.compute.site import Result, Site
from surfrbf.tiles.crew import Crew
from surfrbf.tiles.shelf import Column, Shelf, Table, map_of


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
