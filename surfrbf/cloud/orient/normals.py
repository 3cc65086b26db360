"""Decides each sample's normal from the given ones and the fitted planes, and makes neighbors agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods, regional
from surfrbf.cloud.orient.clusters import agree
from surfrbf.cloud.orient.votes import RANKS, backing, edge_votes, excuse_thin_walls, flatness, weigh
from surfrbf.compute.jit import kernel
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Flags, Floats, Indices, Singles

_PLAUSIBLE = 0.8  # Given normals whose typical cosine with the fitted planes is lower are not normals at all.
_FLAT = 0.95  # On a neighborhood this flat, the plane overrules a given normal that is over 60° off.
_CONFLICT = -0.7  # A vote this low means two normals on one sheet point to opposite sides.
_RARE = 2e-5  # Knife edges cause this share of conflicts among correct normals.
_NEARLY_ALL = 0.998  # If this share of the given normals holds, the fit can do without the rest.
_COMMON = 0.1  # With this share of conflicts, the given sides are arbitrary.
_TRUST = 0.2  # Otherwise each edge gets this extra vote for the sides as given, which carries thin walls.
_DOUBTED, _BACKED = 0.2, 0.85  # The mean votes around an estimated normal for no confidence in it, and for full.
_CLUTTERED, _CLUTTER_RAMP = 0.75, 0.35  # The regional confidence at which clutter begins, and the drop to pure clutter.
_CLUTTER_RUN = 64  # Points: longer than the stretch of doubtful normals along a crease.


@dataclass(frozen=True)
class Normals:
    """Unit `vectors` (n, 3) that agree within each of the connected `pieces` (n,).

    confidence : (n,) in each, from 0 to 1.
    sided : whether the input says which side is outside. The vectors then follow its majority in each piece.
    """

    vectors: Singles
    pieces: Indices
    confidence: Singles
    sided: bool

    @cached_property
    def clutter(self) -> Singles:
        """(n,) from 0 on a sheet to 1 where a whole region's normals are doubtful, as in foliage."""
        return np.clip((_CLUTTERED - regional(self.confidence, _CLUTTER_RUN)) / _CLUTTER_RAMP, 0, 1)


def usable_normals(cloud: Neighborhoods, planes: Singles, given: Singles | None) -> tuple[Singles, Flags]:
    """Unit normals, given ones where they are believable and `planes` elsewhere, and which are the given ones."""
    if given is None:
        return planes, np.zeros(len(planes), bool)
    with np.errstate(all="ignore"):
        unit = given / np.sqrt(np.einsum("nc,nc->n", given, given))[:, None]
        cosines = np.abs(np.einsum("nc,nc->n", unit, planes))
    present, flat = np.isfinite(cosines), flatness(cloud)
    telling = present & (flat >= np.median(flat[::7]))
    if not telling.any() or np.quantile(cosines[telling][::7], 0.25) < _PLAUSIBLE:
        return planes, np.zeros(len(planes), bool)
    believed = present & ((cosines > 0.5) | (flat < _FLAT))
    doubted = np.flatnonzero(~believed)
    unit[doubted] = planes[doubted]
    return unit, believed


def consistent_normals(cloud: Neighborhoods, vectors: Singles, believed: Flags, noise: Singles) -> Normals:
    votes = edge_votes(cloud, vectors, noise)
    sided = False
    if believed.any():
        excuse_thin_walls(cloud, vectors, believed, noise, votes)
        conflicts = np.count_nonzero(votes < _CONFLICT) / votes.size
        if conflicts < _RARE and believed.mean() > _NEARLY_ALL:
            return Normals(vectors, np.zeros(len(vectors), np.int32), believed.astype(np.float32), sided=True)
        some = np.flatnonzero(believed)[:: 1 + np.count_nonzero(believed) // 20_000]
        among_given = votes[some][believed[cloud.neighbors[some][:, RANKS]]]
        sided = bool(np.count_nonzero(among_given < _CONFLICT) < _COMMON * len(among_given))
    trusted = believed & sided
    weigh(cloud, votes, np.where(believed, np.float32(1), flatness(cloud)), trusted * np.float32(np.sqrt(_TRUST)))
    signs, pieces = agree(cloud, votes)
    if sided:
        signs *= np.where(np.bincount(pieces, signs * believed) < 0, np.float32(-1), np.float32(1))[pieces]
    vectors = vectors * signs[:, None]
    kept = trusted & (signs > 0)
    confidence = (
        kept.astype(np.float32) if kept.mean() > _NEARLY_ALL else np.maximum(confidence_in(cloud, vectors, noise), kept)
    )
    return Normals(vectors, pieces, confidence, sided)


def confidence_in(cloud: Neighborhoods, vectors: Singles, noise: Singles) -> Singles:
    """From 0 to 1, by how well a normal agrees with its neighbors, and they with theirs."""
    return np.clip((backing(cloud, edge_votes(cloud, vectors, noise)) - _DOUBTED) / (_BACKED - _DOUBTED), 0, 1)


def steps_to_nearest(cloud: Neighborhoods, normals: Singles) -> Singles:
    """How far each point's nearest neighbor is off the arc that the two normals span: noise, and hardly any shape."""
    steps = np.empty(len(normals), np.float32)
    spread(_steps, len(steps), 1 << 15, cloud.tree.points, cloud.neighbors, normals, steps)
    return steps


@kernel
def _steps(start: int, stop: int, points: Floats, neighbors: Indices, normals: Singles, steps: Singles) -> None:
    for point in range(start, stop):
        other = neighbors[point, 1]
        cosine = rise = other_rise = 0.0
        for axis in range(3):
            gap = points[other, axis] - points[point, axis]
            cosine += normals[point, axis] * normals[other, axis]
            rise += normals[point, axis] * gap
            other_rise += normals[other, axis] * gap
        steps[point] = 0.5 * abs(rise + other_rise if cosine >= 0 else rise - other_rise)
