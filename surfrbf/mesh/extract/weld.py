"""Joins pieces of a mesh at the vertices that they share."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed
from surfrbf.core.arrays import Floats, Indices, Ints, Singles

_ROOM = 1.3  # Places in the table for each keyed vertex; most keys come twice or more, so it stays under half full.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing.


class Piece(NamedTuple):
    """Vertices (v, 3) with the side of their cells and their keys (v,), and faces (f, 3).

    Vertices with the same key are one vertex, unless the key is negative.
    """

    vertices: Floats
    cell_sizes: Singles
    keys: Ints
    faces: Indices


def weld(pieces: list[Piece]) -> tuple[Floats, Indices, Singles]:
    """The vertices, faces and cell sizes of the whole. Empties `pieces`, to free them as it goes."""
    vertices, faces = (sum(len(piece[field]) for piece in pieces) for field in (0, 3))
    whole = Piece(
        np.empty((vertices, 3)),
        np.empty(vertices, np.float32),
        np.empty(vertices, np.int64),
        np.empty((faces, 3), np.int32),
    )
    shared = sum(np.count_nonzero(piece.keys >= 0) for piece in pieces)
    table = np.full(1 << int(_ROOM * shared + 2).bit_length(), -1, np.int32)
    vertices = faces = 0
    pieces.reverse()
    while pieces:
        piece = pieces.pop()
        vertices = _append(piece, whole, vertices, faces, table, np.empty(len(piece.keys), np.int32))
        faces += len(piece.faces)
    return whole.vertices[:vertices], whole.faces, whole.cell_sizes[:vertices]


@inline
def _find(table: Indices, keys: Ints, key: int) -> int:
    """The place in the hash table that holds the key's vertex, or the free one where it belongs."""
    place = signed(np.uint64(key) * _GOLDEN >> np.uint64(32)) & len(table) - 1
    while table[place] >= 0 and keys[table[place]] != key:
        place = place + 1 & len(table) - 1
    return place


@kernel
def _append(piece: Piece, whole: Piece, vertices: int, faces: int, table: Indices, renamed: Indices) -> int:
    for vertex in range(len(piece.keys)):
        renamed[vertex] = vertices
        if piece.keys[vertex] >= 0:
            place = _find(table, whole.keys, piece.keys[vertex])
            if table[place] >= 0:
                renamed[vertex] = table[place]
                continue
            table[place] = vertices
        for axis in range(3):
            whole.vertices[vertices, axis] = piece.vertices[vertex, axis]
        whole.cell_sizes[vertices], whole.keys[vertices] = piece.cell_sizes[vertex], piece.keys[vertex]
        vertices += 1
    for face in range(len(piece.faces)):
        for corner in range(3):
            whole.faces[faces + face, corner] = renamed[piece.faces[face, corner]]
    return vertices
