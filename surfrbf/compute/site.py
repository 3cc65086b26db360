"""Where large arrays live and jobs on them run. This site is for a scan that fits in memory: one tile, done here."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")


class Site:
    def tiles(self, count: int, weight: float = 1.0) -> list[slice]:
        """Ranges of `count` rows, each of which takes as much memory to work on as `weight` points."""
        return [slice(0, count)]

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        """The function of each job's arguments, in order. It must leave them as they are."""
        return starmap(function, jobs)

    def joined(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        """One or more arrays, one after another."""
        arrays = list(parts)
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def extended(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """An array of this site with more rows. It takes the old one's place."""
        return np.concatenate([array, rows])

    def running_sums(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        """The running sums of consecutive tiles, as those of the whole."""

        def continued() -> Iterator[np.ndarray]:
            total = None
            for part in parts:
                part = part if total is None else part[1:] + total
                total = part[-1]
                yield part

        return self.joined(continued())
