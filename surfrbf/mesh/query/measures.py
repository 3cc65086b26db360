"""What a mesh measures: its area and volume, whether it is watertight, and a sample of its area."""

from functools import partial
from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, unsigned
from surfrbf.compute.maps import shed_pages
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Indices, Ints, slices
from surfrbf.space.vectors import Triple, along, cross, dot, edge

_RUNS = 1 << 16  # Of consecutive faces. With their areas, a sample is drawn without a second pass over the mesh.
_PIECE = 1 << 17  # Faces for a thread: under a millisecond.
_AT_ONCE = 32  # Spots. In a mesh on disk, each maps up to half a megabyte.
_PLASTIC = 1.324717957244746  # Multiples of its inverse powers fill a square evenly (Roberts 2018).


class Measures(NamedTuple):
    """volumes : (parts,) negative for a closed part that faces inward.
    run_areas : (runs,) of equally long runs of faces, in the square of the unit.
    """

    area: float
    volume: float
    watertight: bool
    volumes: Floats
    run_areas: Floats


def measure(vertices: Floats, faces: Indices, unit: float = 1.0, labels: Indices | None = None) -> Measures:
    """The volume means something only if the mesh is watertight: if every edge is also run the other way.

    `unit` is about the mesh's size, and keeps the squares of areas within range. `labels` are the vertices' parts.
    """
    labels = np.zeros(len(vertices), np.int32) if labels is None else labels
    run, volumes, digest = _run_length(faces), np.zeros(labels.max() + 1), 0
    areas = np.empty(-(-len(faces) // run))

    def add(first: int, start: int, stop: int) -> tuple[Floats, int]:
        sums = np.zeros(len(volumes))
        return sums, int(_sum_runs(first + start, first + stop, run, vertices, faces, labels, 1 / unit, areas, sums))

    piece = 1 + _PIECE // run
    for runs in slices(len(areas), piece * (1 + _PIECE // len(volumes))):  # Each piece has sums for all parts.
        for sums, part in in_pieces(partial(add, runs.start), runs.stop - runs.start, piece):
            volumes, digest = volumes + sums, digest + part
    volumes *= unit**2 / 6
    return Measures(unit**2 * float(areas.sum()), float(volumes.sum()), digest % 2**64 == 0, volumes, areas)


def sample_area(vertices: Floats, faces: Indices, run_areas: Floats, unit: float, count: int) -> Floats:
    """(count, 3) spots that each stand for the same area, the same on every run."""
    ends, ranks = np.cumsum(run_areas), np.arange(count) + 0.5
    wanted = ranks * (ends[-1] / count)
    runs = np.searchsorted(ends, wanted)
    chosen = runs * _run_length(faces)
    rests, corners = wanted - (ends[runs] - run_areas[runs]), np.empty((count, 3, 3))
    for rows in slices(count, _AT_ONCE):
        _advance(chosen[rows], rests[rows], vertices, faces, 1 / unit)
        corners[rows] = vertices[faces[chosen[rows]]]
        shed_pages()
    a, b, c = corners.transpose(1, 0, 2)
    out, across = np.sqrt(ranks / _PLASTIC % 1)[:, None], (ranks / _PLASTIC**2 % 1)[:, None]
    return a + out * (b - a + across * (c - b))


def _run_length(faces: Indices) -> int:
    return 1 + len(faces) // _RUNS


@inline
def digest_of(tail: int, head: int) -> np.uint64:
    """A well-mixed hash of a directed edge, so that only the same edge can cancel it."""
    mixed = np.uint64(signed(tail) << 32 | head) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(32)


@inline
def corners_of(faces: Indices, face: int) -> tuple[int, int, int]:
    return unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])


@inline
def _normal(vertices: Floats, a: int, b: int, c: int, scale: float) -> Triple:
    """As long as twice the area."""
    return along((0.0, 0.0, 0.0), scale * scale, cross(edge(vertices, a, b), edge(vertices, a, c)))


@kernel
def _sum_runs(
    start: int, stop: int, length: int, vertices: Floats, faces: Indices, labels: Indices, scale: float,
    areas: Floats, volumes: Floats,
) -> np.uint64:  # fmt: skip
    digest = np.uint64(0)
    for run in range(start, stop):
        area = 0.0
        for face in range(run * length, min((run + 1) * length, len(faces))):
            a, b, c = corners_of(faces, unsigned(face))
            normal = _normal(vertices, a, b, c, scale)
            area += np.sqrt(dot(normal, normal))
            volumes[unsigned(labels[a])] += dot(normal, edge(vertices, unsigned(0), a))
            digest += digest_of(a, b) + digest_of(b, c) + digest_of(c, a)
            digest -= digest_of(b, a) + digest_of(c, b) + digest_of(a, c)
        areas[run] = area / 2
    return digest


@kernel
def _advance(chosen: Ints, areas: Floats, vertices: Floats, faces: Indices, scale: float) -> None:
    """Move each chosen face on, past so much area."""
    for at in range(len(chosen)):
        left = areas[at]
        while chosen[at] < len(faces) - 1:
            a, b, c = corners_of(faces, unsigned(chosen[at]))
            normal = _normal(vertices, a, b, c, scale)
            left -= np.sqrt(dot(normal, normal)) / 2
            if left <= 0:
                break
            chosen[at] += 1
