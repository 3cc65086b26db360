"""Decides once, for all tiles, which side is outside and whether the scan is closed.

The scan is first tried as a solid, on the votes alone. Further evidence is gathered only if that leaves a doubt.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.orient.known import facing
from surfrbf.cloud.outside.problem import Problem
from surfrbf.cloud.outside.scene import guess_scanner, is_built, scene_evidence
from surfrbf.cloud.outside.solid import (
    enclosure,
    inverted_bodies,
    is_lopsided,
    is_relief,
    outward_signs,
    seen_from_outside,
    winding_normals,
)
from surfrbf.cloud.samples import Drafted
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import dots
from surfrbf.space.winding import winding_numbers

_DOUBTFUL = 0.02  # The share of unsure normals, or of stray winding numbers, that is worth a second look.


class Decision(NamedTuple):
    """signs : (clusters,) the factor that turns each one outside.
    transfer : if some normals differ from their cluster's: the subsample, its normals, and their factors on the signs.
    """

    closed: bool
    signs: Singles
    transfer: tuple[PointTree, Singles, Singles] | None = None

    def normals(self, points: Floats, samples: Drafted) -> Singles:
        """The samples' normals, toward the outside."""
        vectors = samples.vectors * self.signs[samples.clusters, None]
        if self.transfer is None:
            return vectors
        tree, normals, factors = self.transfer
        found, distances = nearest(tree, points, 1)
        return np.where(distances[:, None] == 0, normals[found[:, 0]], vectors * factors[found])


def decide(problem: Problem, closed: bool | None, viewpoint: Floats | None, has_rays: bool) -> Decision:
    """`closed` forces the choice. `viewpoint` saw some of the points; with rays, each one's own is known."""
    signs = problem.solve()
    if np.mean(problem.samples.known != 0) > 0.5:
        return _as_stated(problem, signs, closed, viewpoint, has_rays)
    turns = outward_signs(problem, problem.vectors(signs))
    signs = signs * problem.of_pieces(turns)
    first = problem.vectors(signs)
    solid, outward, holds = _as_solid(problem, signs, first)
    if (closed and not is_relief(problem, outward)) or (holds and not _is_room(problem, outward, viewpoint)):
        return solid._replace(closed=closed is not False)
    return Decision(bool(closed), problem.solve(scene_evidence(problem, first, viewpoint)))


def _as_solid(problem: Problem, signs: Singles, vectors: Singles) -> tuple[Decision, Singles, bool]:
    """Improves on these signs and their vectors. With the outward normals, and whether they enclose a volume."""
    first = enclosure(problem, vectors)
    is_unsure = problem.counts.max() == 1 and np.mean(problem.samples.confidence < 0.5) > _DOUBTFUL
    if not is_unsure and (first.error < 2 * _DOUBTFUL or (is_lopsided(problem, vectors) and not problem.pieces.any())):
        return Decision(True, signs), vectors, first.holds
    seen = problem.solve(seen_from_outside(problem, vectors))
    better = problem.vectors(seen)
    if not enclosure(problem, better).holds:
        return Decision(True, signs), vectors, first.holds
    return _smoothed(problem, seen), better, True


def _smoothed(problem: Problem, signs: Singles) -> Decision:
    """A solid whose unsure normals follow the winding number, if the subsample holds them all."""
    if problem.counts.max() > 1:
        return Decision(True, signs)
    return _transferred(problem, signs, winding_normals(problem, problem.vectors(signs)))


def _as_stated(
    problem: Problem, signs: Singles, closed: bool | None, viewpoint: Floats | None, has_rays: bool
) -> Decision:
    """The input's sides stand, unless they make a body that is inside out and no room."""
    vectors = problem.vectors(signs)
    stated = enclosure(problem, vectors)
    if not has_rays and stated.error > 2 * _DOUBTFUL:
        turned = vectors * inverted_bodies(problem, vectors)[:, None]
        found = enclosure(problem, turned)
        is_tight = found.holds and found.leak < _DOUBTFUL and found.error < stated.error / 2
        if is_tight and (closed or not _is_room(problem, turned, viewpoint, stated_inward=True)):
            return _transferred(problem, signs, turned)._replace(closed=closed is not False)
        if closed and enclosure(problem, -vectors).leak < stated.leak - 2 * _DOUBTFUL:
            return Decision(True, -signs)
    if closed or (stated.holds and not _is_inside(problem, vectors, viewpoint)):
        decision = _smoothed(problem, signs) if has_rays else Decision(True, signs)
        return decision._replace(closed=closed is not False)
    if (
        viewpoint is not None
        and np.dot(scene_evidence(problem, vectors, viewpoint), signs[problem.samples.clusters]) < 0
    ):
        return Decision(False, -signs)
    return Decision(False, signs)


def _transferred(problem: Problem, signs: Singles, normals: Singles) -> Decision:
    factors = np.where(dots(normals, problem.vectors(signs)) < 0, np.float32(-1), np.float32(1))
    return Decision(True, signs, (problem.tree, normals, factors))


def _is_room(problem: Problem, outward: Singles, viewpoint: Floats | None, stated_inward: bool = False) -> bool:
    """Whether an enclosure was scanned from within."""
    if viewpoint is None:
        if stated_inward and is_built(problem):
            return True
        scanner = guess_scanner(problem, outward)  # The winding number there may be that of the scanner's own body.
        sides = np.zeros(1) if scanner is None else problem.areas * facing(outward, scanner - problem.tree.points)
        return bool(sides.sum() < -np.abs(sides).sum() / 4)
    return _is_inside(problem, outward, viewpoint)


def _is_inside(problem: Problem, outward: Singles, position: Floats | None) -> bool:
    return position is not None and bool(winding_numbers(problem.dipoles(outward), position[None].copy())[0] > 0.5)
