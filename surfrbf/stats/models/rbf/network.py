"""A layer of bases with its weights."""

from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.models.rbf.bases import Layer

_CELLS = 1 << 18  # Of a block of bases, which stays in cache.
_FEWEST_ROWS = 64


@dataclass(frozen=True)
class Network:
    layer: Layer
    weights: Floats  # (bases, outputs)
    intercept: Floats  # (outputs,)
    penalty: float | None = None  # λ
    rank: int | None = None  # Of a truncated SVD.
    chosen_by: str | None = None  # What chose the penalty or rank, if it was not given.
    edf: float | None = None  # With the intercept. Trained networks have none.
    gcv: float | None = None
    steps: int | None = None  # Of gradient training.

    def outputs(self, points: Floats) -> Floats:
        """(n, outputs)"""
        parts = in_pieces(
            lambda start, stop: self.layer.bases(points[start:stop]) @ self.weights, len(points), block_rows(self.layer)
        )
        return np.vstack(parts) + self.intercept


def block_rows(layer: Layer) -> int:
    return max(_CELLS // max(len(layer.centers), 1 if layer.shapes is None else layer.shapes[0].size), _FEWEST_ROWS)
