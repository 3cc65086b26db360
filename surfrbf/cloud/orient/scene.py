"""The evidence for the front of an open scene whose rays are not known."""

import numpy as np

from surfrbf.cloud.normals import clutter_of
from surfrbf.cloud.orient.known import facing
from surfrbf.cloud.orient.problem import Problem
from surfrbf.cloud.orient.scanner import find_scanner
from surfrbf.cloud.orient.solid import LOPSIDED, piece_sums
from surfrbf.cloud.orient.visibility import SKY, hidden_from
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.vectors import units

_GUESS = 0.02  # The weight of a guess: it turns a piece as a whole, and parts one only where the votes are weak.
_SEEN = 0.5  # A guessed scanner must have this share of the points facing it, net of those that face away.
_LEVEL = 0.25  # The sine up to which a normal counts as level or plumb.
_BUILT = 0.7  # In a room, this share of the area is floor, ceiling or wall,
_FLOORED = 0.1  # and at least this share is floor, or floor and ceiling.


def scene_evidence(problem: Problem, outward: Singles, viewpoint: Floats | None) -> Singles:
    """(n,) for each drafted vector. `outward` are the vectors as a solid would have them."""
    vectors, points = problem.samples.vectors, problem.tree.points
    areas = problem.areas * (np.float32(1.001) - clutter_of(problem.samples.confidence)) ** 2  # Less the foliage.
    sizes = np.bincount(problem.pieces, areas)
    flux = piece_sums(problem.pieces, areas[:, None] * outward)[sizes.argmax()] / sizes.max()
    lopsided, plumb = np.linalg.norm(flux) > LOPSIDED, abs(flux[2]) > 0.5 * np.linalg.norm(flux)
    if viewpoint is not None:
        return _seen_from(problem, viewpoint)
    if lopsided and plumb:
        return problem.seen_along(problem.visibilities[0], problem.visibilities[0], SKY)
    if (scanner := guess_scanner(problem, outward)) is not None:
        return 10 * _GUESS * _seen_from(problem, scanner)
    if is_built(problem) and not (plumb and flux[2] > _FLOORED):  # A box on its open base is an object.
        ways = units(np.average(points, axis=0, weights=areas) - points)
    else:
        ways = np.broadcast_to(units(flux), points.shape) if lopsided else outward
    return _GUESS * np.einsum("nc,nc->n", vectors, ways)


def guess_scanner(problem: Problem, vectors: Singles) -> Floats | None:
    """A position that explains the density, and sees most points from one side and not edge on."""
    samples, points = problem.samples, problem.tree.points
    scanner = find_scanner(points, vectors, samples.spacings**2 / samples.strides)
    if scanner is None:
        return None
    net = np.abs(np.bincount(problem.pieces, facing(vectors, scanner - points))).sum() / len(points)
    return scanner if net > _SEEN else None


def is_built(problem: Problem) -> bool:
    """Whether the surface is mostly floors and walls, with z up."""
    rises, areas = np.abs(problem.samples.vectors[:, 2]), problem.areas
    floors, walls = areas[rises > np.sqrt(1 - _LEVEL**2)].sum(), areas[rises < _LEVEL].sum()
    return bool(floors + walls > _BUILT * areas.sum() and floors > _FLOORED * areas.sum())


def _seen_from(problem: Problem, viewpoint: Floats) -> Singles:
    """A hidden point only breaks a tie."""
    hidden = hidden_from(problem.tree.points, viewpoint, rays=8)
    return facing(problem.samples.vectors, viewpoint - problem.tree.points) * np.where(hidden, _GUESS**2, 0.5)
