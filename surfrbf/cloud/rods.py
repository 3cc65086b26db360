"""Poles, pipes and wires about as thick as their points are apart. No plane fits them, at any scale.

A wider view sees a line. Unlike a scan line, which is noise about its axis, a rod keeps its points at one distance.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, Neighborhoods
from surfrbf.cloud.planes import BREADTH, LENGTH
from surfrbf.core.arrays import Floats, Ints, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, subtree
from surfrbf.space.vectors import lengths, units

_SLENDER = 3.0  # Length over breadth.
_HOLLOW = 0.33  # The radii's standard deviation over their mean: 0.52 for noise about a line.


class Rods(NamedTuple):
    """The rising rows (k,) of the points on rods, their outward normals (k, 3), and the deviation of their radii."""

    rows: Ints
    normals: Singles
    roughness: Singles


NO_RODS = Rods(np.empty(0, np.int64), np.empty((0, 3), np.float32), np.empty(0, np.float32))


def find_rods(tree: PointTree, wider: Neighborhoods) -> Rods:
    """`wider` holds some of the tree's points."""
    lines = np.flatnonzero(wider.planes.shapes[LENGTH] > _SLENDER * wider.planes.shapes[BREADTH])
    spans = wider.tree.points[wider.neighbors[lines]]
    spans -= spans.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(spans.transpose(0, 2, 1) @ spans)[1][..., 2]
    gaps = _across(
        tree.points[nearest(tree, wider.tree.points[lines], 4 * NEIGHBORS)[0]] - wider.tree.points[lines, None],
        axes[:, None],
    )
    middles, radii = wider.tree.points[lines] + gaps.mean(axis=1), lengths(gaps - gaps.mean(axis=1, keepdims=True))
    hollow = np.zeros(len(wider.radii), bool)
    hollow[lines] = radii.std(axis=1) < _HOLLOW * radii.mean(axis=1)
    confirmed = np.flatnonzero(hollow[lines] & (hollow[wider.neighbors[lines, :5]].mean(axis=1) > 1 / 2))
    if not confirmed.size:
        return NO_RODS
    found, distances = nearest(subtree(wider.tree, lines[confirmed]), tree.points, 1)
    rows = np.flatnonzero(
        distances < 2 * wider.radii[lines[confirmed[found[:, 0]]]]
    )  # The line ends before the rod does.
    owners = confirmed[found[rows, 0]]
    ways = _across(tree.points[rows] - middles[owners], axes[owners])
    on_rod = np.abs(lengths(ways) / radii.mean(axis=1)[owners] - 1) < 2.5 * _HOLLOW
    return Rods(
        rows[on_rod], units(ways[on_rod]).astype(np.float32), radii.std(axis=1)[owners[on_rod]].astype(np.float32)
    )


def _across(vectors: Floats, axes: Floats) -> Floats:
    return vectors - (vectors * axes).sum(axis=-1, keepdims=True) * axes
