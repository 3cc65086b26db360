"""Orients a cloud as the boundary of a solid, and measures whether it is one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.orient.visibility import SKY
from surfrbf.cloud.outside.problem import Problem
from surfrbf.core.arrays import PROBES, Floats, Indices, Ints, Singles
from surfrbf.space.smooth_winding import smooth_winding
from surfrbf.space.vectors import dots, units
from surfrbf.space.winding import make_dipoles, winding_numbers

_PIECE_PROBES = 16
_LEAK = 0.045  # The winding number just outside a solid is 0; it falls to about -0.05 when a tenth is missing.
_ACROSS = 0.4  # A probe with a higher winding number has crossed a narrow gap into another part.
_STRAYING = 0.15  # Where normals are turned at random, the leaks cancel, but the numbers stray this far from 0.
LOPSIDED = 0.4  # A piece whose normals average to this length is a patch of something, and encloses nothing.
_WIDTHS = (2.0, 1.4, 1.0, 0.7, 0.7, 0.7)  # In spacings: the winding number's blur, round by round.


class Enclosure(NamedTuple):
    """Of the winding number just outside: how far it is below zero, and how far from it, on average."""

    leak: float
    error: float

    @property
    def holds(self) -> bool:
        return self.leak < _LEAK and self.error < _STRAYING


def enclosure(problem: Problem, vectors: Singles) -> Enclosure:
    """Probed evenly over the samples: by area, a scene's sparse fringe would outweigh its open walls."""
    running = np.cumsum(problem.counts, dtype=float)
    rows = np.searchsorted(running, (np.arange(PROBES) + 0.5) * (running[-1] / PROBES))
    numbers = smooth_winding(
        problem.dipoles(vectors), _beside(problem, vectors, rows, 4.0), problem.spacings[rows] / 2
    )[0]
    outside = numbers[numbers < _ACROSS]
    return Enclosure(float(-outside.mean()) if outside.size else 0.0, float(np.minimum(np.abs(numbers), 0.5).mean()))


def is_solid_in_dust(problem: Problem) -> bool:
    """Whether much of the area is sparse and unsure, and yet the rest encloses a volume."""
    samples, sure = problem.samples, problem.samples.confidence > 1 / 2
    if (
        sure.mean() < 1 / 2
        or problem.areas[~sure & (samples.spacings > 2 * np.median(samples.spacings))].sum() < 0.1 * problem.areas.sum()
    ):
        return False
    rest = replace(problem, samples=samples._replace(areas=np.where(sure, samples.areas, 1e-6 * samples.areas)))
    vectors = problem.vectors(problem.solve())
    vectors *= outward_signs(rest, vectors)[:, None]
    without = enclosure(rest, vectors)
    return without.holds and without.error < enclosure(problem, vectors).error


def is_lopsided(problem: Problem, vectors: Singles) -> bool:
    return bool(np.linalg.norm(problem.areas @ vectors) > LOPSIDED * problem.areas.sum())


def is_relief(problem: Problem, outward: Singles) -> bool:
    """Whether a sheet undulates by more than it bulges from its border. Then its shape does not tell its outside."""
    shares = problem.areas / problem.areas.sum()
    flux, offsets = shares @ outward, problem.tree.points - shares @ problem.tree.points
    bulge = shares @ dots(outward, offsets) / 2
    return is_lopsided(problem, outward) and bool(abs(bulge) < np.sqrt(shares @ (offsets @ flux) ** 2))


def piece_sums(pieces: Indices, values: np.ndarray) -> Floats:
    """(pieces, 3) the sums of (n, 3) values."""
    return np.column_stack([np.bincount(pieces, column) for column in values.T])


def outward_signs(problem: Problem, vectors: Singles) -> Singles:
    """(n,) turns each piece as part of a solid: a body outward, a cavity inward, a patch like its surroundings."""
    pieces, areas, points = problem.pieces, problem.areas, problem.tree.points
    sizes, flux = np.bincount(pieces, areas), piece_sums(pieces, areas[:, None] * vectors)
    middles = piece_sums(pieces, areas[:, None] * points) / sizes[:, None]
    volumes = np.bincount(pieces, areas * dots(vectors, points)) - (flux * middles).sum(axis=1)
    signs = np.where(volumes < 0, np.float32(-1), np.float32(1))[pieces]
    if len(sizes) == 1:
        return signs
    vectors, is_patch = vectors * signs[:, None], np.linalg.norm(flux, axis=1) > LOPSIDED * sizes
    is_patch[sizes.argmax()] = False
    bodies, rows = make_dipoles(problem.tree, vectors * ~is_patch[pieces, None], areas), _some_of_each(pieces)
    outer, inner = (
        winding_numbers(bodies, _beside(problem, vectors, rows, side)).reshape(-1, _PIECE_PROBES) for side in (1, -1)
    )
    nested = np.rint(np.median(outer + inner - 1, axis=1) / 2) % 2 == 1
    backward = (inner - outer).sum(axis=1) < 0
    return signs * np.where(np.where(is_patch, backward, nested), np.float32(-1), np.float32(1))[pieces]


def inverted_bodies(problem: Problem, vectors: Singles) -> Singles:
    """(n,) -1 on each body that is inside out: there the winding number is minus a half."""
    numbers = smooth_winding(problem.dipoles(vectors), problem.tree.points, problem.samples.spacings)[0]
    return np.where(numbers < 0, np.float32(-1), np.float32(1))


def seen_from_outside(problem: Problem, first: Singles) -> Singles:
    """(n,) the evidence that each drafted vector points outside. A piece that is all hidden keeps its `first` side."""
    vectors, seen = problem.samples.vectors, problem.visibilities
    evidence = problem.seen_along(seen[0] - seen[1], seen[0] + seen[1], SKY)
    exposed = np.bincount(problem.pieces, np.abs(evidence)) / np.bincount(problem.pieces)
    return np.where(exposed[problem.pieces] < 0.05, 0.1 * dots(vectors, first), evidence)


def winding_normals(problem: Problem, vectors: Singles) -> Singles:
    """Normals that follow the slope of their own winding number (Lin, Shi and Liu 2024), from a good first guess."""
    rows, vectors = np.flatnonzero(problem.samples.confidence < 0.9), vectors.copy()
    points, own = problem.tree.points[rows], problem.samples.part(rows)
    for width in _WIDTHS:
        slopes = units(smooth_winding(problem.dipoles(vectors), points, width * own.spacings)[1])
        sides = np.sign(dots(np.where(np.abs(own.known[:, None]) > 1, vectors[rows], slopes), own.vectors))
        vectors[rows] = units(slopes * (1 - own.confidence[:, None]) + (sides * own.confidence)[:, None] * own.vectors)
    return vectors


def _beside(problem: Problem, vectors: Singles, rows: Ints, spacings: float) -> Floats:
    return problem.tree.points[rows] + spacings * problem.spacings[rows, None] * vectors[rows]


def _some_of_each(pieces: Indices) -> Ints:
    """_PIECE_PROBES rows spread over each piece, piece after piece."""
    counts = np.bincount(pieces)
    ranks = (np.cumsum(counts) - counts)[:, None] + counts[:, None] * np.arange(_PIECE_PROBES) // _PIECE_PROBES
    return np.argsort(pieces, kind="stable")[ranks.ravel()]
