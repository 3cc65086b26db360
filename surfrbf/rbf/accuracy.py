"""Enforces an accuracy: measures every point's distance from the blended surface, and refits where it is too far."""

from typing import NamedTuple

import numpy as np

from surfrbf.core.arrays import Floats, Ints, Singles
from surfrbf.rbf.field import Field, evaluate
from surfrbf.rbf.fit import blocks_near
from surfrbf.rbf.fitting import Fitting
from surfrbf.rbf.greedy import MOST_COLUMNS
from surfrbf.space.octree import DEEPEST, OCTANTS
from surfrbf.space.vectors import lengths

MESH_SHARE, MESH_SLACK = 0.999, 2.0  # This share of the points must be within so many accuracies of the mesh.
_ROUNDS = 24  # Most scans need four; the last few points of a rough one take the rest.
_FULL = 0.9  # Of the most centers that a block can have.
_SPLITTING_ROUNDS = (4, 8, 12)
_TIGHTENING, _TIGHTEST = 0.85, 0.4  # Of the tolerance, round by round, so that a refit makes no new misses.
_WEIGHT_GROWTH, _MOST_WEIGHT = 2.0, 128.0  # On a point's weight, for each round that it misses.
_PULL_TO, _PULL_PAST = 0.8, 0.15  # In accuracies: how far the row moves, and the value that it asks for.
_STOPS = np.array([0.5, 0.8, 1.0, 1.5, 2.5])  # In accuracies.
_RAYS = np.vstack([np.eye(3), -np.eye(3), (2 * OCTANTS - 1) / np.sqrt(3)])


def distances(field: Field, points: Floats, accuracy: float | None = None) -> Floats:
    """(n,) each point's distance from the zero set, as |s| / |∇s|.

    That is only an estimate, so where it comes near the accuracy, a change of sign is sought along some rays,
    and the farther of the two counts. So an accuracy holds for the true distance, and for what `evaluate` reports.
    """
    probed = evaluate(field, points)
    result = np.abs(probed[:, 0], dtype=float) / lengths(probed[:, 1:])
    if accuracy is not None:
        rows = np.flatnonzero(result > accuracy / 2)
        ways = _way_to_zero(field, points[rows], probed[rows, 0], _downhill(probed[rows]), accuracy)
        lost = np.flatnonzero(ways > accuracy)
        for ray in _RAYS if len(lost) < len(points) / 100 else ():
            ways[lost] = np.minimum(
                ways[lost], _way_to_zero(field, points[rows[lost]], probed[rows[lost], 0], ray, accuracy)
            )
        result[rows] = np.maximum(result[rows], np.minimum(ways, _STOPS[-1] * accuracy))
    return result


def _way_to_zero(field: Field, points: Floats, values: Singles, rays: Floats, accuracy: float) -> Floats:
    """How far along its ray each point's function changes sign; infinite if not by the last of the stops."""
    ways, rows, done = np.full(len(points), np.inf), np.arange(len(points)), 0.0
    rays = np.broadcast_to(rays, points.shape)
    for stop in _STOPS * accuracy:
        ahead = evaluate(field, points[rows] + stop * rays[rows])[:, 0]
        crossed = (ahead < 0) != (values < 0)
        ways[rows[crossed]] = done + (stop - done) * values[crossed] / (values[crossed] - ahead[crossed])
        rows, values, done = rows[~crossed], ahead[~crossed], stop
    return ways


def _downhill(probed: Singles) -> Floats:
    """Unit vectors along which |s| falls."""
    return probed[:, 1:] * (-np.sign(probed[:, 0], dtype=float) / lengths(probed[:, 1:]))[:, None]


class _Pull(NamedTuple):
    """The rows that miss; those that are aimed anew, with their new positions and values; the blocks that
    hold a row that misses, and those whose own cube does.
    """

    missed: Ints
    fresh: Ints
    spots: Floats
    values: Floats
    blocks: Ints
    homes: Ints


def enforce(fitting: Fitting, accuracy: float) -> bool:
    """Pull the surface toward each point beyond the accuracy, ever harder, by refitting the blocks that hold it.

    Returns whether the field changed.
    """
    tiles, targets = fitting.tiling.tiles(len(fitting.points)), fitting.targets
    for attempt in range(_ROUNDS):
        jobs = (
            (
                fitting.field,
                fitting.points[rows],
                targets.tree.points[rows],
                targets.values[rows],
                targets.weights[rows],
                accuracy,
            )
            for rows in tiles
        )
        blocks, homes = [], []
        for rows, pull in zip(tiles, fitting.tiling.map(_find_pull, jobs), strict=True):
            if pull is not None:
                weights = targets.weights[rows]
                targets.tree.points[rows][pull.fresh], targets.values[rows][pull.fresh] = pull.spots, pull.values
                weights[pull.missed] = np.minimum(weights[pull.missed] * _WEIGHT_GROWTH, _MOST_WEIGHT)
                blocks.append(pull.blocks)
                homes.append(pull.homes)
        if not blocks:
            return attempt > 0
        _refit(fitting, np.unique(np.concatenate(blocks)), np.concatenate(homes), attempt)
    return True


def _find_pull(
    field: Field, points: Floats, spots: Floats, values: Singles, weights: Singles, accuracy: float
) -> _Pull | None:
    """A point's row moves toward the surface, and asks for the sign of the far side there.

    Asked for zero at the point itself, the fit would rather give up its slope.
    """
    missed = np.flatnonzero(distances(field, points, accuracy) > accuracy)
    if not missed.size:
        return None
    probed = evaluate(field, points[missed])
    is_fresh = (weights[missed] == 1) | (probed[:, 0] * values[missed] > 0)  # Or the surface has since passed it.
    spots, fresh, probed = spots[missed], missed[is_fresh], probed[is_fresh]
    spots[is_fresh] = points[fresh] + _PULL_TO * accuracy * _downhill(probed)
    asked = -_PULL_PAST * accuracy * np.sign(probed[:, 0])
    blocks, homes = blocks_near(field.octree, spots), blocks_near(field.octree, spots, 1.0)
    return _Pull(missed, fresh, spots[is_fresh], asked, blocks, homes)


def _refit(fitting: Fitting, blocks: Ints, homes: Ints, attempt: int) -> None:
    """Blocks with no centers left are split first, and in some rounds all of the `homes`."""
    full = np.diff(fitting.field.spans[blocks]).ravel() > _FULL * MOST_COLUMNS
    if attempt in _SPLITTING_ROUNDS:
        full |= np.isin(blocks, homes)
    full &= fitting.field.octree.cells[blocks, 3] < DEEPEST
    fitting.refit(np.r_[blocks[~full], fitting.split(blocks[full])], max(_TIGHTENING ** (attempt + 1), _TIGHTEST))
