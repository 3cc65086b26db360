"""The evidence for the front of an open scene whose rays are not known."""

import numpy as np

from surfrbf.cloud.normals import clutter_of
from surfrbf.cloud.orient.known import GUESS, facing
from surfrbf.cloud.orient.visibility import SKY, hidden_from
from surfrbf.cloud.outside.problem import Problem
from surfrbf.cloud.outside.scanner import find_stations
from surfrbf.cloud.outside.solid import LOPSIDED, piece_sums
from surfrbf.core.arrays import PROBES, Floats, Singles, subsample
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points
from surfrbf.space.vectors import dots, units

_LEFT, _LEFT_IN_ROOM = 0.52, 0.72  # Of the density's deviation. Floors and walls make a station likelier.
_SEEN = 0.6  # A guessed scanner must have this share of the area facing it, net of those that face away.
_LEVEL = 0.25  # The sine up to which a normal counts as level or plumb.
_TERRAIN = 0.6  # A floor under a ceiling has at most half of its neighbors on the map at its own height.
_HIDDEN = 0.3  # The evidence that terrain faces up where it is not open to the sky: a pulse got there all the same.
_BUILT = 0.7  # In a room, this share of the area is floor, ceiling or wall,
_FLOORED = 0.1  # and at least this share is floor, or floor and ceiling.


def scene_evidence(problem: Problem, outward: Singles, viewpoint: Floats | None) -> Singles:
    """(n,) for each drafted vector. `outward` are the vectors as a solid would have them."""
    if viewpoint is not None:
        return np.sqrt(GUESS) * _seen_from(problem, viewpoint)
    vectors, points = problem.samples.vectors, problem.tree.points
    areas = problem.areas * (np.float32(1.001) - clutter_of(problem.samples.confidence)) ** 2  # Less the foliage.
    sizes = np.bincount(problem.pieces, areas)
    flux = piece_sums(problem.pieces, areas[:, None] * outward)[sizes.argmax()] / sizes.max()
    lopsided, plumb = np.linalg.norm(flux) > LOPSIDED, abs(flux[2]) > 0.5 * np.linalg.norm(flux)
    if is_terrain(points):
        return _under_the_sky(problem) + _HIDDEN * vectors[:, 2] ** 3
    if lopsided and plumb:
        return _under_the_sky(problem)
    if (scanner := guess_scanner(problem, outward)) is not None:
        return GUESS * _seen_from(problem, scanner)
    if is_built(problem) and not (plumb and flux[2] > _FLOORED):  # A box on its open base is an object.
        ways = units(np.average(points, axis=0, weights=areas) - points)
    else:
        ways = np.broadcast_to(units(flux), points.shape) if lopsided else outward
    return GUESS * dots(vectors, ways)


def guess_scanner(problem: Problem, vectors: Singles) -> Floats | None:
    """A position that explains the density, and sees most points from one side and not edge on."""
    points, counts = problem.tree.points, problem.counts * problem.samples.strides.astype(float)
    stations = find_stations(
        points, vectors, problem.spacings**2, counts, _LEFT_IN_ROOM if is_built(problem) else _LEFT
    )
    nets = [
        np.abs(np.bincount(problem.pieces, problem.areas * facing(vectors, station - points))).sum()
        for station in stations
    ]
    return stations[np.argmax(nets)] if max(nets, default=0) > _SEEN * problem.areas.sum() else None


def is_built(problem: Problem) -> bool:
    """Whether the surface is mostly floors and walls, with z up."""
    rises, areas = np.abs(problem.samples.vectors[:, 2]), problem.areas
    floors, walls = areas[rises > np.sqrt(1 - _LEVEL**2)].sum(), areas[rises < _LEVEL].sum()
    return bool(floors + walls > _BUILT * areas.sum() and floors > _FLOORED * areas.sum())


def _seen_from(problem: Problem, viewpoint: Floats) -> Singles:
    """A hidden point only breaks a tie."""
    hidden = hidden_from(problem.tree.points, viewpoint, rays=8)
    return facing(problem.samples.vectors, viewpoint - problem.tree.points) * np.where(hidden, GUESS, 1)


def is_terrain(points: Floats) -> bool:
    """Whether most neighbors on the map are neighbors in height too. Unlike the flux, this needs no sides."""
    some = subsample(points, PROBES)
    tree, order = index_points(some * [1, 1, 0])
    found, distances = nearest(tree, tree.points, 2)
    heights = some[order, 2]
    return bool(np.mean(np.abs(heights[found[:, 1]] - heights) < distances) > _TERRAIN)


def _under_the_sky(problem: Problem) -> Singles:
    """What is open overhead surely faces up. A wall is a guess, since a house front is as open behind as before."""
    seen, rises = problem.visibilities[0], problem.samples.vectors[:, 2]
    return rises**3 * seen[SKY[:, 2] > 1 - _LEVEL**2].mean(axis=0) + GUESS * problem.seen_along(seen, seen, SKY)
