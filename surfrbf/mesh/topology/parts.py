"""Connected parts of a mesh, and the removal of those that no data support."""

import numpy as np

from surfrbf.cloud.clean import FEWEST_POINTS
from surfrbf.compute.jit import inline, kernel, signed, unsigned
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Bytes, Flags, Floats, Indices, Ints
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import build_tree
from surfrbf.space.vectors import cross, dot, edge, triple


def label_parts(faces: Indices, vertices: int) -> Indices:
    """Each vertex's part, numbered from 0."""
    labels = np.arange(vertices, dtype=np.int32)
    label_in_place(faces, labels)
    return labels


def support_of(vertices: Floats, labels: Indices, points: Floats) -> Ints:
    """For each part, how many of the points have it as their nearest."""
    if not labels.any():
        return np.array([len(points)])
    found = nearest(build_tree(vertices, in_morton_order=False), points, 1)[0][:, 0]
    return np.bincount(labels[found], minlength=labels.max() + 1)


def are_supported(support: Ints, stride: int) -> Flags:
    """Which parts have enough samples to keep, less a standard error, if each point stands for `stride` samples."""
    samples = stride * support - np.sqrt(stride * (stride - 1) * support)
    return samples >= min(FEWEST_POINTS, samples.max())


def are_slits(vertices: Floats, faces: Indices, labels: Indices, samples: Ints) -> Flags:
    """Which parts are cavities too narrow for their number of `samples` to resolve, as between two misaligned views.

    Their mean width, twice the volume over the area, is under two spacings.
    """
    areas, volumes = np.zeros((2, len(samples)))
    _measure_parts(vertices, faces, labels, areas, volumes)
    borders = np.bincount(labels[on_border(faces, len(labels))], minlength=len(samples))
    return (borders == 0) & (samples < samples.max()) & (volumes < 0) & (volumes**2 * samples < areas**3)


def keep_vertices(faces: Indices, kept: Flags) -> tuple[Indices, Ints]:
    """The faces whose vertices are all kept, renumbered in place, and the kept vertices' rows."""
    renamed = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
    return faces[: _renumber(faces, renamed)], np.flatnonzero(kept)


def corners_in(faces: Indices, chosen: Flags) -> Bytes:
    """(f,) how many of each face's vertices are chosen."""
    counts = np.empty(len(faces), np.uint8)
    spread(_count_corners, len(faces), 1 << 17, faces, chosen, counts)
    return counts


def on_border(faces: Indices, vertices: int) -> Flags:
    """Which vertices are not surrounded by faces."""
    balances = np.zeros(vertices, np.int64)
    _balance(faces, balances)
    return balances != 0


@kernel
def _measure_parts(vertices: Floats, faces: Indices, labels: Indices, areas: Floats, volumes: Floats) -> None:
    for face in range(len(faces)):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        doubled = cross(edge(vertices, a, b), edge(vertices, a, c))
        areas[labels[a]] += np.sqrt(dot(doubled, doubled)) / 2
        volumes[labels[a]] += dot(triple(vertices, a), doubled) / 6


@kernel
def _count_corners(start: int, stop: int, faces: Indices, chosen: Flags, counts: Bytes) -> None:
    for face in range(start, stop):
        counts[face] = (
            chosen[unsigned(faces[face, 0])] + chosen[unsigned(faces[face, 1])] + chosen[unsigned(faces[face, 2])]
        )


@kernel
def _balance(faces: Indices, balances: Ints) -> None:
    """Around a surrounded vertex, each neighbor follows it in one face and precedes it in another."""
    for face in range(len(faces)):
        a, b, c = signed(faces[face, 0]), signed(faces[face, 1]), signed(faces[face, 2])
        balances[unsigned(a)] += b * b - c * c
        balances[unsigned(b)] += c * c - a * a
        balances[unsigned(c)] += a * a - b * b


@inline
def find_root(labels: Indices, vertex: int) -> int:
    root = unsigned(labels[unsigned(vertex)])
    while unsigned(labels[root]) != root:
        labels[root] = labels[unsigned(labels[root])]
        root = unsigned(labels[root])
    return root


@kernel
def label_in_place(faces: Indices, labels: Indices) -> None:
    """The labels start as the vertices' own numbers."""
    for face in range(len(faces)):
        a, b, c = (
            find_root(labels, faces[face, 0]),
            find_root(labels, faces[face, 1]),
            find_root(labels, faces[face, 2]),
        )
        labels[a] = labels[b] = labels[c] = min(a, min(b, c))
    parts = 0
    for vertex in range(len(labels)):  # A parent comes before its children, so it already has its part's number.
        parent = labels[vertex]
        labels[vertex] = parts if parent == vertex else labels[parent]
        parts += parent == vertex


@kernel
def _renumber(faces: Indices, renamed: Indices) -> int:
    count = 0
    for face in range(len(faces)):
        a, b, c = renamed[faces[face, 0]], renamed[faces[face, 1]], renamed[faces[face, 2]]
        faces[count, 0], faces[count, 1], faces[count, 2] = a, b, c
        count += (a | b | c) >= 0
    return count
