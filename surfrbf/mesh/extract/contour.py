"""Marching cubes over sampled bricks: a closed, manifold, outward-facing mesh."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, step
from surfrbf.compute.lanes import lowest_bit
from surfrbf.compute.threads import in_pieces, per_thread
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.mesh.extract.bricks import (
    DIRECTION,
    OWN_DIRECTION,
    PADDED,
    TOUCHED,
    Bricks,
    crossed_cubes,
    make_padded,
    pad,
    source,
)
from surfrbf.mesh.extract.cases import EDGES, FACE_EDGES, FACES, LINKS
from surfrbf.mesh.extract.layout import BRICK
from surfrbf.mesh.extract.weld import Piece, weld
from surfrbf.space.vectors import Triple

_END_MARGIN = 0.02  # A vertex keeps this share of its edge away from the ends, so that no triangle is empty.
_CUBES = (PADDED - 1) ** 3
_PIECE = 128  # Bricks.
_VERTICES, _FACES = 0, 1
Spot = tuple[int, int, int]


class _Output(NamedTuple):
    """A piece being written, and scratch space: its counts, each padded edge's vertex, and the current loop."""

    piece: Piece
    counts: Ints
    known: Indices
    loop: Indices


def contour(bricks: Bricks) -> tuple[Floats, Indices, Singles]:
    """Vertices (v, 3) by linear interpolation, faces (f, 3), and the side of the cell at each vertex (v,)."""
    scratch = per_thread(_make_output)

    def march(start: int, stop: int) -> Piece:
        output = scratch()
        output.counts.fill(0)
        _march(start, stop, bricks, make_padded(), output)
        vertices, faces = output.counts
        return Piece._make(
            [*(array[:vertices].copy() for array in output.piece[:3]), output.piece.faces[:faces].copy()]
        )

    return weld(in_pieces(march, len(bricks.nodes), _PIECE))


def _make_output() -> _Output:
    most = _PIECE * _CUBES * 12  # The worst case; what is never written takes no memory.
    piece = Piece(
        np.empty((most, 3)), np.empty(most, np.float32), np.empty(most, np.int64), np.empty((most, 3), np.int32)
    )
    return _Output(
        piece, np.zeros(2, np.int64), np.empty((3, PADDED, PADDED, PADDED), np.int32), np.empty(12, np.int32)
    )


@inline
def _corner(cube: Spot, corner: int) -> Spot:
    return cube[0] + (corner >> 2), cube[1] + (corner >> 1 & 1), cube[2] + (corner & 1)


@inline
def _position(bricks: Bricks, slot: int, spot: Spot) -> Triple:
    """The middle of a padded cell, in cells from the brick's lowest corner."""
    z, y, x = spot[0] - 1, spot[1] - 1, spot[2] - 1
    cells = bricks.octree.cells
    if cells[bricks.around[slot, DIRECTION[spot]], 3] < cells[bricks.nodes[slot], 3]:
        return (x | 1) + 0.0, (y | 1) + 0.0, (z | 1) + 0.0
    return x + 0.5, y + 0.5, z + 0.5


@inline
def _key(first: int, second: int) -> int:
    return min(first, second) << 32 | max(first, second)


@inline
def _vertex(bricks: Bricks, slot: int, padded: Singles, cube: Spot, edge: int, output: _Output) -> int:
    """The vertex on an edge of a cube, made if it is new. One that other bricks may share gets a key."""
    low, high = _corner(cube, EDGES[edge, 0]), _corner(cube, EDGES[edge, 1])
    vertex = output.known[edge >> 2, low[0], low[1], low[2]]
    if vertex >= 0:
        return vertex
    vertex = output.known[edge >> 2, low[0], low[1], low[2]] = output.counts[_VERTICES]
    output.counts[_VERTICES] += 1
    share = padded[low] / (padded[low] - padded[high])
    share = min(max(share, _END_MARGIN), 1 - _END_MARGIN)
    cubes, cells, node = bricks.octree.cubes, bricks.octree.cells, bricks.nodes[slot]
    side = 2 * cubes[node, 3] / BRICK
    a, b = _position(bricks, slot, low), _position(bricks, slot, high)
    for axis in range(3):  # From the root's corner, so that any brick gives the same bits: tiles are welded by them.
        steps = BRICK * cells[node, axis] + a[axis] + share * (b[axis] - a[axis])
        output.piece.vertices[vertex, axis] = cubes[0, axis] - cubes[0, 3] + side * steps
    private = min(low[0], min(low[1], low[2])) > 1 and max(high[0], max(high[1], high[2])) < BRICK
    output.piece.keys[vertex] = -1 if private else _key(source(bricks, slot, *low), source(bricks, slot, *high))
    output.piece.cell_sizes[vertex] = side
    return vertex


@inline
def _links(padded: Singles, cube: Spot) -> int:
    """Each crossed edge's successor. On a face with two diagonal inside corners, the saddle value decides."""
    case = links = 0
    for corner in range(8):
        case |= (padded[_corner(cube, corner)] < 0) << corner
    for face in range(6):
        joined = 0
        if LINKS[case, face, 0] != LINKS[case, face, 1]:
            a, b = padded[_corner(cube, FACES[face, 0])], padded[_corner(cube, FACES[face, 1])]
            c, d = padded[_corner(cube, FACES[face, 2])], padded[_corner(cube, FACES[face, 3])]
            joined = int(a * c > b * d if a < 0 else b * d > a * c)
        links |= LINKS[case, face, joined]
    return links


@inline
def _same(keys: Ints, a: int, b: int) -> bool:
    return keys[a] >= 0 and keys[a] == keys[b]


@inline
def _triangle(output: _Output, a: int, b: int, c: int) -> None:
    faces, face = output.piece.faces, output.counts[_FACES]
    faces[face, 0], faces[face, 1], faces[face, 2] = a, b, c
    output.counts[_FACES] += 1


@inline
def _clip_ears(output: _Output, count: int) -> None:
    """Triangulate the loop by its shortest diagonals."""
    loop, vertices = output.loop, output.piece.vertices
    while count > 3:
        ear, shortest = 0, np.inf
        for tip in range(2 if count == 4 else count):
            a, b = loop[tip - 1 if tip else count - 1], loop[tip + 1 if tip + 1 < count else 0]
            square = (
                (vertices[a, 0] - vertices[b, 0]) ** 2
                + (vertices[a, 1] - vertices[b, 1]) ** 2
                + (vertices[a, 2] - vertices[b, 2]) ** 2
            )
            ear, shortest = tip if square < shortest else ear, min(square, shortest)
        _triangle(output, loop[ear - 1 if ear else count - 1], loop[ear], loop[ear + 1 if ear + 1 < count else 0])
        count -= 1
        for at in range(count):
            loop[at] = loop[at + (at >= ear)]
    _triangle(output, loop[0], loop[1], loop[2])


@step
def _fan(output: _Output, count: int) -> None:
    """Triangulate the loop around a new vertex."""
    piece, loop, hub = output.piece, output.loop, output.counts[_VERTICES]
    output.counts[_VERTICES] += 1
    piece.keys[hub], piece.cell_sizes[hub] = -1, piece.cell_sizes[loop[0]]
    for axis in range(3):
        piece.vertices[hub, axis] = 0.0
        for vertex in loop[:count]:
            piece.vertices[hub, axis] += piece.vertices[vertex, axis] / count
    for at in range(count):
        _triangle(output, loop[at], loop[(at + 1) % count], hub)


@inline
def _march_cube(bricks: Bricks, slot: int, padded: Singles, cube: Spot, output: _Output) -> None:
    links, loop, keys = _links(padded, cube), output.loop, output.piece.keys
    while links:
        edge, count, passed = lowest_bit(links) >> 2, 0, 0
        while links >> 4 * edge & 15:
            loop[count] = _vertex(bricks, slot, padded, cube, edge, output)
            count += count == 0 or not _same(keys, loop[count], loop[count - 1])
            passed |= 1 << edge
            links, edge = links & ~(15 << 4 * edge), (links >> 4 * edge & 15) - 1
        count -= _same(keys, loop[0], loop[count - 1])
        twice = False  # A loop that crosses a face twice could share a diagonal with the cube beyond.
        for face in range(6):
            twice |= passed & FACE_EDGES[face] == FACE_EDGES[face]
        if twice:
            _fan(output, count)
        elif count >= 3:
            _clip_ears(output, count)


@kernel
def _march(start: int, stop: int, bricks: Bricks, padded: Singles, output: _Output) -> None:
    """A cube belongs to the finest brick that it touches, and among equals to the first."""
    levels = bricks.octree.cells[:, 3]
    for slot in range(start, stop):
        foreign, node = pad(bricks, slot, padded), bricks.nodes[slot]
        for direction in range(OWN_DIRECTION):
            foreign |= (levels[bricks.around[slot, direction]] == levels[node]) << direction
        output.known[:] = -1
        for z in range(PADDED - 1):
            for y in range(PADDED - 1):
                crossed = crossed_cubes(padded, z, y)
                while crossed:
                    x = lowest_bit(crossed)
                    crossed &= crossed - 1
                    if not TOUCHED[z, y, x] & foreign:
                        _march_cube(bricks, slot, padded, (z, y, x), output)
