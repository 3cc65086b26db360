"""The guide: a thinned copy of the samples that tells the mesher where the surface is, and how fine to mesh it."""

from typing import NamedTuple

import numpy as np

from surfrbf.arrays import Floats, Singles
from surfrbf.cloud.samples import Samples
from surfrbf.rbf.field import Field, evaluate
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, build_tree
from surfrbf.space.vectors import units

TRIANGLES_PER_POINT = 4
FEWEST_TRIANGLES = 200_000  # Small clouds get this budget: their surface is smoother than their spacing.
TRIANGLES_PER_CELL = 3.0  # Over a piece of surface as large as a cell's face, on average over its directions.
_STRIDE = 8  # A brick then still holds several guide points.
_WHOLE = 20_000  # The stride grows by one for each so many samples.
_PROBES = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * (1.1 / np.sqrt(3))  # In spacings.
_FINEST, _COARSEST = 0.4, 1.5  # Curvature moves a cell's size between these shares of the typical one.
_PLANNED = 0.82  # The share of the budget to aim at: rounding the sizes to powers of two moves the count.
_HIDDEN = 0.3  # Size² × curvature over the noise: the chords then add a few percent to the error that noise leaves.
_THINNED = 0.3  # Where the samples are thinned, detail finer than this share of their spacing is not resolved.
_WRAPPING = 2.0  # The surface wraps around foliage, with this much more area than a sheet through it.
_CLUTTERED = 1.5  # In spacings: the detail in foliage is chance.
_REFINED = 5  # Guide points around a point: enough to sway their brick.
_REFINED_BUDGET = 2.5  # Times the budget, for each refinement: room to halve the cells on half the surface.


class Guide(NamedTuple):
    """tree : the positions, indexed.
    areas : (g,) the surface that each stands for.
    sizes : (g,) the side of cell that each asks for.
    stride : how many samples each stands for.
    budget : the most triangles that the mesh may have by default.
    """

    tree: PointTree
    areas: Singles
    sizes: Singles
    stride: int
    budget: int


def make_guide(field: Field, samples: Samples, points: int) -> Guide:
    """Cells follow the spacing, shrink where the surface turns, and grow where noise hides their error."""
    stride = min(_STRIDE, 1 + len(samples.spacings) // _WHOLE)
    positions = samples.dipoles.tree.points[::stride].copy()
    spacings, noise, strides = samples.spacings[::stride], samples.noise[::stride], samples.strides[::stride]
    clutter = samples.clutter[::stride]
    areas, fine = stride * spacings**2 * (1 + _WRAPPING * clutter), spacings / np.sqrt(strides)
    turns = _turns(field, positions, spacings) + 1e-3
    # The fourth root gives the least mean error for a given number of triangles.
    sizes = fine * np.clip((np.mean(np.sqrt(turns)) ** 2 / turns) ** 0.25, _FINEST, _COARSEST)
    budget = max(TRIANGLES_PER_POINT * points, FEWEST_TRIANGLES)
    sizes *= np.sqrt(TRIANGLES_PER_CELL * np.sum(areas / sizes**2) / (_PLANNED * budget))
    hidden = np.minimum(np.sqrt(_HIDDEN * noise * spacings / turns), 2 * fine)
    sizes = np.maximum(sizes, np.maximum(hidden, _THINNED * (spacings - fine)))
    sizes = np.maximum(sizes, _CLUTTERED * spacings * clutter)
    return Guide(build_tree(positions), areas, sizes.astype(np.float32), stride, budget)


def refined(guide: Guide, points: Floats, room: float) -> Guide:
    """The guide with cells of half the size around these points, and a budget to match, within `room` triangles."""
    sizes = guide.sizes.copy()
    sizes[nearest(guide.tree, points, min(_REFINED, len(sizes)))[0]] /= 2
    return guide._replace(sizes=sizes, budget=int(min(_REFINED_BUDGET * guide.budget, max(room, guide.budget))))


def _turns(field: Field, positions: Floats, spacings: Singles) -> Singles:
    """The angle, in radians, by which the gradient turns within a spacing: large at creases and in thin walls."""
    probes = (positions[:, None] + spacings[:, None, None] * _PROBES).reshape(-1, 3)
    gradients = units(evaluate(field, probes)[:, 1:]).reshape(-1, len(_PROBES), 3)
    mean = np.einsum("gpc->gc", gradients) / len(_PROBES)
    return np.nan_to_num(np.sqrt(np.abs(1 - np.einsum("gc,gc->g", mean, mean))))
