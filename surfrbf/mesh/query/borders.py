"""The border of a mesh: its edges, and the loops that they form."""

import numpy as np

from surfrbf.compute.jit import kernel, unsigned
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Indices, Ints, slices
from surfrbf.mesh.query.measures import corners_of, digest_of
from surfrbf.mesh.topology.parts import label_parts

_PIECE = 1 << 16  # Faces to search at a time, so that the list of those found stays small.


def find_border(tiling: Tiling, faces: Indices, vertices: int) -> tuple[Ints, int]:
    """The edges (b, 2) that only one face has, and the number of loops. Only the faces along them are in memory."""
    balances = tiling.gathered(vertices, lambda rows: np.zeros(rows.stop - rows.start, np.uint32))
    _balance(faces, balances)
    found = np.empty((3 * _PIECE, 3), np.int32)
    corners = np.vstack(
        [found[: _border_corners(faces[rows], balances, found)].copy() for rows in slices(len(faces), _PIECE)]
    )
    corners = corners[np.argsort(corners[:, 0], kind="stable")]
    tails, heads = corners[balances[corners[:, 1]] != 0, :2].astype(np.int64).T
    tiling.store.discard(balances)
    lone = ~np.isin(heads << 32 | tails, tails << 32 | heads, assume_unique=True)
    edges = np.column_stack([tails[lone], heads[lone]])
    return edges, _count_loops(edges, corners) if len(edges) else 0


def _count_loops(edges: Ints, corners: Indices) -> int:
    """Both arrays are sorted by their first column.

    Where several fans of faces touch at a vertex, they count as joined: the border goes on along the next fan.
    """
    arriving, (tails, heads) = np.argsort(edges[:, 1], kind="stable"), edges.T
    centers = np.ascontiguousarray(corners[:, 0])
    for vertex in np.unique(tails[1:][tails[1:] == tails[:-1]]):
        rows, around = (
            slice(*np.searchsorted(each, np.array([vertex, vertex + 1], each.dtype))) for each in (tails, centers)
        )
        following = dict(corners[around, 1:].tolist())
        ends = [_fan_end(following, int(start)) for start in heads[rows]]
        by_tail = {int(tails[edge]): edge for edge in arriving[rows]}
        if sorted(ends) == sorted(by_tail):
            arriving[rows] = np.roll([by_tail[end] for end in ends], 1)
    links = np.column_stack([np.arange(len(edges)), arriving, arriving]).astype(np.int32)
    return int(label_parts(links, len(edges)).max()) + 1


def _fan_end(following: dict[int, int], neighbor: int) -> int:
    while neighbor in following:
        neighbor = following.pop(neighbor)
    return neighbor


@kernel
def _balance(faces: Indices, balances: np.ndarray) -> None:
    """Around a surrounded vertex, each neighbor follows it in one face and precedes it in another, and cancels."""
    for face in range(len(faces)):
        a, b, c = corners_of(faces, face)
        first, second, third = digest_of(a, a), digest_of(b, b), digest_of(c, c)
        balances[a] += unsigned(second - third)
        balances[b] += unsigned(third - first)
        balances[c] += unsigned(first - second)


@kernel
def _border_corners(faces: Indices, balances: np.ndarray, found: Indices) -> int:
    """List a face once for each of its corners on the border, with that corner first."""
    count = 0
    for face in range(len(faces)):
        a, b, c = corners_of(faces, face)
        if balances[a] | balances[b] | balances[c]:
            for _ in range(3):
                found[count, 0], found[count, 1], found[count, 2] = a, b, c
                count += balances[a] != 0
                a, b, c = b, c, a
    return count
