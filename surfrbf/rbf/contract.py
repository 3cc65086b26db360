"""Accuracy as a contract: measures every point's distance from the blended surface, and refits where it is too far."""

import numpy as np

from surfrbf.arrays import Floats, Singles
from surfrbf.cloud.samples import Samples
from surfrbf.rbf.field import Field, evaluate
from surfrbf.rbf.fit import blocks_near, refit
from surfrbf.rbf.targets import Targets

_ROUNDS = 8
_TIGHTENING = 0.6  # Each round, for the tolerance of the blocks around a point that is too far.
_NEWTON_STEPS = 6


def distances(field: Field, points: Floats, doubtful: float = np.inf) -> Singles:
    """(n,) each point's distance from the zero set: |s| / |∇s|, and where that exceeds `doubtful`, the length of
    the way to a zero that Newton's method finds, which the true distance cannot exceed.
    """
    probed = evaluate(field, points)
    result = np.abs(probed[:, 0]) / _lengths(probed[:, 1:])
    rows = np.flatnonzero(result > doubtful)
    moved, probed = points[rows], probed[rows]
    for _ in range(_NEWTON_STEPS if rows.size else 0):
        slopes = _lengths(probed[:, 1:])
        moved -= (np.clip(probed[:, 0] / slopes, -4 * doubtful, 4 * doubtful) / slopes)[:, None] * probed[:, 1:]
        probed = evaluate(field, np.clip(moved, -0.1, 1.1))
    if rows.size:
        result[rows] = np.linalg.norm(moved - points[rows], axis=1) + np.abs(probed[:, 0]) / _lengths(probed[:, 1:])
    return result


def verified_distances(field: Field, points: Floats, accuracy: float | None) -> Singles:
    """Distances that can be trusted on the question whether they exceed the accuracy."""
    return distances(field, points, np.inf if accuracy is None else accuracy / 2)


def enforce(field: Field, samples: Samples, targets: Targets, points: Floats, accuracy: float) -> Field:
    """Tighten the blocks around the points that miss the accuracy, until none does or it no longer helps."""
    strictness, before = np.ones(len(field.linear)), np.inf
    for _ in range(_ROUNDS):
        missed = points[verified_distances(field, points, accuracy) > accuracy]
        if not 0 < len(missed) <= max(0.8 * before, len(points) / 1000):
            break
        blocks, before = blocks_near(field.octree, missed), len(missed)
        strictness[blocks] *= _TIGHTENING
        field = refit(field, blocks, samples, targets, strictness)
    return field


def _lengths(vectors: Singles) -> Singles:
    return np.sqrt(np.einsum("nc,nc->n", vectors, vectors) + np.float32(1e-30))
