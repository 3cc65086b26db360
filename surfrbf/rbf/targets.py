"""What the fit aims at: where the function should have which value, and how closely."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, moved_tree

NOISE_BOUND = 3.0  # Standard deviations: how far noise may put a point off the surface.
# The default tolerance, in spacings: a share of the roughness, since detail that the points do not resolve costs more
# than that anyway; never looser than the mesh's own error, nor much tighter.
_TIGHTEST, _LOOSEST, _OF_ROUGHNESS = 0.003, 0.015, 0.7
_NEGLIGIBLE = 0.7  # Noise under this share of the tolerance is curvature that its estimate did not cancel.
_REACHABLE = 2.5  # Standard deviations: a tighter accuracy could only be met by following the noise.
_LOOSEST_ASKED = 0.2  # In spacings: with more, neighboring blocks disagree enough to show.
FEW_POINTS = 60_000  # Tangents triple the cost of the fit; up to here that is less than the start-up.
SLAB_STRIDE = 16  # Where the samples are this far thinned, the points form a slab.
_SLAB_DEPTH = 8.0  # Standard deviations: a point farther from its sample's plane is so for its shape.


class Targets(NamedTuple):
    """tree : the positions of the surface rows.
    values : (n,) the function's value at each.
    urgency : (n,) a factor on each one's weight.
    noise : (m,) at each sample, the noise to smooth away.
    tolerances : (m,) at each sample, the residual that is small enough.
    smoothing : multiplies the automatic strength of the penalty.
    closed : whether the surface has an inside.
    pins : (k, 5) further positions, with their values and allowed errors.
    with_tangents : whether exact normals also fix the slope along the surface.
    may_soften : whether the penalty may take the surface away from exact points.
    """

    tree: PointTree
    values: Singles
    urgency: Singles
    noise: Singles
    tolerances: Singles
    smoothing: float
    closed: bool
    pins: Floats
    with_tangents: bool
    may_soften: bool


def make_targets(tree: PointTree, samples: Samples, closed: bool, accuracy: float | None, smoothing: float) -> Targets:
    fine = samples.spacings / np.sqrt(samples.strides, dtype=np.float32)
    tolerances = np.minimum(_LOOSEST * fine, _TIGHTEST * fine + _OF_ROUGHNESS * samples.roughness)
    # Exact data get no penalty to multiply, so a request for more smoothing counts their roughness as noise.
    noise = np.maximum(samples.noise, samples.roughness + tolerances) if smoothing > 1 else samples.noise
    if accuracy:
        tolerances = np.minimum(_LOOSEST_ASKED * fine, np.float32(accuracy))
    noise = noise * np.float32(np.sqrt(smoothing)) * (noise > _NEGLIGIBLE * np.minimum(tolerances, _LOOSEST * fine))
    may_soften = smoothing > 0 and not (accuracy and accuracy > _REACHABLE * np.median(noise))
    with_tangents = len(tree.points) <= FEW_POINTS and samples.given and may_soften
    tree, values = _flatten_slabs(tree, samples, noise)
    if accuracy:  # Rows may be moved to meet it.
        tree = tree._replace(points=tree.points.copy())
    choices = float(smoothing), closed, np.empty((0, 5)), with_tangents, may_soften
    return Targets(tree, values, np.ones_like(values), noise, tolerances, *choices)


def _flatten_slabs(tree: PointTree, samples: Samples, noise: Singles) -> tuple[PointTree, Singles]:
    """Move the points of a noisy slab onto their sample's plane, and ask there for minus the height they had.

    Asked for zero all through a slab, least squares would flatten the function, and its zero set would wander.
    """
    values = np.zeros(len(tree.points), np.float32)
    in_slab = samples.strides >= SLAB_STRIDE
    if not in_slab.any():
        return tree, values
    hit = in_slab[nearest(samples.dipoles.tree, tree.points[::SLAB_STRIDE].copy(), 1)[0][:, 0]]
    rows = np.flatnonzero(np.repeat(hit | np.roll(hit, 1) | np.roll(hit, -1), SLAB_STRIDE)[: len(values)])
    owners = nearest(samples.dipoles.tree, tree.points.take(rows, axis=0), 1)[0][:, 0]
    rows, owners = rows[in_slab[owners]], owners[in_slab[owners]]
    feet = tree.points.take(rows, axis=0)
    normals = samples.normals.take(owners, axis=0)
    heights = np.einsum("nc,nc->n", feet - samples.dipoles.tree.points.take(owners, axis=0), normals)
    limits = (_SLAB_DEPTH * noise * (samples.confidence > 0))[owners]
    values[rows] = -np.clip(heights + samples.lifts[owners], -limits, limits)
    points = tree.points.copy()
    points[rows] = feet + values[rows, None] * normals
    return moved_tree(tree, points), values
