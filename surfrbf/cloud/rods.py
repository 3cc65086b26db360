"""Poles, pipes and wires about as thick as their points are apart. No plane fits them, at any scale.

A wider view sees a line. Unlike a scan line, which is noise about its axis, a rod keeps its points at one distance.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, Neighborhoods
from surfrbf.cloud.planes import BREADTH, LENGTH, THICKNESS
from surfrbf.core.arrays import Flags, Floats, Ints, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import subtree
from surfrbf.space.vectors import lengths, units

_SLENDER = 2.5  # Length over breadth.
_TILT = 0.02  # Radians: the error of an axis.
_HOLLOW = 0.33  # The radii's standard deviation over their mean: 0.52 for noise about a line.


class Rods(NamedTuple):
    """The rising rows (k,) of the points on rods, their outward normals (k, 3), and the deviation of their radii."""

    rows: Ints
    normals: Singles
    roughness: Singles


NO_RODS = Rods(np.empty(0, np.int64), np.empty((0, 3), np.float32), np.empty(0, np.float32))


def find_rods(cloud: Neighborhoods, wider: Neighborhoods, stride: int) -> Rods:
    """`wider` holds one in `stride` of the points. Each that may be on a rod fits a cylinder, and claims its points."""
    points, probes = (
        cloud.tree.points,
        np.flatnonzero(_are_slender(wider.planes.shapes) | _are_slender(cloud.planes.shapes[:, ::stride])),
    )
    if not probes.size:
        return NO_RODS
    found, reaches = nearest(cloud.tree, wider.tree.points[probes], 4 * NEIGHBORS)
    middles = points[found].mean(axis=1)
    gaps = points[found] - middles[:, None]
    axes = np.array([_longest_axes(gaps), _longest_axes(wider.tree.points[wider.neighbors[probes]])])
    radii = lengths(_across(gaps, axes[:, :, None]))
    better = (radii.std(axis=2) / radii.mean(axis=2)).argmin(axis=0), np.arange(len(probes))
    axes, radii, spreads = axes[better], radii[better].mean(axis=1), radii[better].std(axis=1)
    hollow = np.zeros(len(wider.radii), bool)
    sections = _across(gaps, axes[:, None])
    _, short, long = np.linalg.eigvalsh(sections.transpose(0, 2, 1) @ sections).T
    hollow[probes] = (spreads < _HOLLOW * radii) & (short > _HOLLOW * long)  # Two scan lines are hollow, but not round.
    if not (confirmed := np.flatnonzero(hollow[probes] & hollow[wider.neighbors[probes, 1:3]].any(axis=1))).size:
        return NO_RODS
    found, distances = nearest(subtree(wider.tree, probes[confirmed]), points, 1)
    rows = np.flatnonzero(distances < 2 * reaches[confirmed[found[:, 0]]])  # Near a rod's foot, no cylinder fits.
    owners = confirmed[found[rows, 0]]
    ways = _across(points[rows] - middles[owners], axes[owners])
    on_rod = np.abs(lengths(ways) - radii[owners]) < 3 * spreads[owners] + _TILT * distances[rows]
    return Rods(rows[on_rod], units(ways[on_rod]).astype(np.float32), spreads[owners[on_rod]].astype(np.float32))


def _are_slender(shapes: Singles) -> Flags:
    """Long, and about as thick as broad."""
    return (shapes[LENGTH] > _SLENDER * shapes[BREADTH]) & (shapes[THICKNESS] > shapes[BREADTH] / 2)


def _longest_axes(groups: Floats) -> Floats:
    """(k, 3) of (k, m, 3) points."""
    groups = groups - groups.mean(axis=1, keepdims=True)
    return np.linalg.eigh(groups.transpose(0, 2, 1) @ groups)[1][..., 2]


def _across(vectors: Floats, axes: Floats) -> Floats:
    return vectors - (vectors * axes).sum(axis=-1, keepdims=True) * axes
