"""What the fit aims at: where the function should have which value, and how closely."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.compute.threads import spread, take_rows
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices, Ints, Singles, subsample
from surfrbf.space.joining import TreeJoiner
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, build_tree, moved_tree
from surfrbf.space.vectors import Triple, dot, minus, triple

NOISE_BOUND = 3.0  # Standard deviations: how far noise may put a point off the surface.
# The default tolerance, in spacings: a share of the roughness, since detail that the points do not resolve costs more
# than that anyway; never looser than the mesh's own error, nor much tighter.
_TIGHTEST, LOOSEST, _OF_ROUGHNESS = 0.003, 0.015, 0.7
_NEGLIGIBLE = 0.7  # Noise under this share of the tolerance is curvature that its estimate did not cancel.
_REACHABLE = 2.5  # Standard deviations: a tighter accuracy could only be met by following the noise.
_LOOSEST_ASKED = 0.2  # In spacings: with more, neighboring blocks disagree enough to show.
FEW_POINTS = 60_000  # Tangents triple the cost of the fit; up to here that is less than the start-up.
SLAB_STRIDE = 16  # Where the samples are this far thinned, the points form a slab.
_OWNERS = 4  # Samples that a point of a slab may belong to: some are on its own side of a thin wall.
_SLAB_DEPTH = 8.0  # Standard deviations: a greater height above a sample's plane comes from shape, not noise.


class Targets(NamedTuple):
    """tree : the positions of the surface rows.
    values : (n,) the function's value at each.
    weights : (n,) a factor on each one's weight.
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
    weights: Singles
    noise: Singles
    tolerances: Singles
    smoothing: float
    closed: bool
    pins: Floats
    with_tangents: bool
    may_soften: bool


def make_targets(
    tiling: Tiling, tree: PointTree, samples: Samples, closed: bool, accuracy: float | None, smoothing: float
) -> Targets:
    """The surface rows are the points of the tree."""
    store, table, tiles = tiling.store, tiling.store.table(), tiling.tiles(len(tree.points))
    for rows in tiling.tiles(len(samples.spacings)):
        table.add(**_allowed_errors(samples, rows, accuracy, smoothing))
    noise, tolerances = table.arrays().values()
    may_soften = smoothing > 0 and not (accuracy and accuracy > _REACHABLE * np.median(subsample(noise)))
    with_tangents = len(tree.points) <= FEW_POINTS and samples.given and may_soften
    if accuracy or samples.strides.max() >= SLAB_STRIDE:  # The rows are then a copy, since they may be moved.
        joiner, table = TreeJoiner(store, len(tiles)), store.table()
        for part, heights in tiling.map(_flatten_slabs, ((tree.points[rows], samples, noise) for rows in tiles)):
            joiner.add(part)
            table.add(values=heights)
        tree, values = joiner.tree(), table.arrays()["values"]
    else:
        values = tiling.gathered(len(tree.points), lambda rows: np.zeros(rows.stop - rows.start, np.float32))
    weights = tiling.gathered(len(values), lambda rows: np.ones_like(values[rows]))
    choices = float(smoothing), closed, np.empty((0, 5)), with_tangents, may_soften
    return Targets(tree, values, weights, noise, tolerances, *choices)


def _allowed_errors(samples: Samples, rows: slice, accuracy: float | None, smoothing: float) -> dict[str, Singles]:
    noise, roughness = samples.noise[rows], samples.roughness[rows]
    fine = samples.spacings[rows] / np.sqrt(samples.strides[rows], dtype=np.float32)
    tolerances = np.minimum(LOOSEST * fine, _TIGHTEST * fine + _OF_ROUGHNESS * roughness)
    if smoothing > 1:  # Exact data get no penalty to multiply, so their roughness then counts as noise.
        noise = np.maximum(noise, roughness + tolerances)
    if accuracy:
        tolerances = np.minimum(_LOOSEST_ASKED * fine, np.float32(accuracy))
    noise = noise * np.float32(np.sqrt(smoothing)) * (noise > _NEGLIGIBLE * np.minimum(tolerances, LOOSEST * fine))
    return {"noise": noise, "tolerances": tolerances}


def _flatten_slabs(points: Floats, samples: Samples, noise: Singles) -> tuple[PointTree, Singles]:
    """Move the points of a noisy slab onto their sample's plane, and ask there for minus the height they had.

    Asked for zero all through a slab, least squares would flatten the function, and its zero set would wander.
    """
    values, tree, sampled = np.zeros(len(points), np.float32), build_tree(points), samples.dipoles.tree
    hit = samples.strides[nearest(sampled, points[::SLAB_STRIDE].copy(), 1)[0][:, 0]] >= SLAB_STRIDE
    rows = np.flatnonzero(np.repeat(hit | np.roll(hit, 1) | np.roll(hit, -1), SLAB_STRIDE)[: len(values)])
    points, found = points.copy(), nearest(sampled, take_rows(points, rows), _OWNERS)[0]
    spread(_move_onto_planes, len(rows), 1 << 15, samples, noise, rows, found, points, values)
    return moved_tree(tree, points), values


@inline
def _height(samples: Samples, sample: int, point: Triple) -> float:
    """Above the plane of a sample's neighbors."""
    gap = minus(point, triple(samples.dipoles.tree.points, sample))
    return dot(gap, triple(samples.normals, sample)) + samples.lifts[sample]


@kernel
def _move_onto_planes(
    start: int, stop: int, samples: Samples, noise: Singles, rows: Ints, found: Indices, points: Floats, values: Singles
) -> None:
    """The nearest sample may be on another face, across a wall or a crease. Then the closer plane is the point's."""
    for at in range(start, stop):
        point, owner = triple(points, rows[at]), signed(found[at, 0])
        for other in found[at, 1:]:
            is_apart = dot(triple(samples.normals, owner), triple(samples.normals, signed(other))) < 0.5
            if is_apart and abs(_height(samples, signed(other), point)) < abs(_height(samples, owner, point)):
                owner = signed(other)
        if samples.strides[owner] >= SLAB_STRIDE and samples.confidence[owner] > 0:
            limit = _SLAB_DEPTH * noise[owner]
            values[rows[at]] = -min(max(_height(samples, owner, point), -limit), limit)
            for axis in range(3):
                points[rows[at], axis] += values[rows[at]] * samples.normals[owner, axis]
