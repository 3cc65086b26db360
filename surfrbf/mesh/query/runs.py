"""Runs of sixteen consecutive faces, one to a lane, and the distances from a position to all of them at once.

A run's terms are worked out when a search first reaches it, and kept in a small cache. Those of the whole mesh would
take longer to prepare than a few thousand queries take to answer.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import double, inline, kernel, signed, step, unsigned
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, largest, load, maximum, minimum, splat, sqrt, store, where
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.space import packets
from surfrbf.space.discs import COLUMNS, HALVES, HEIGHT, RADIUS, box_around, cylindrical, mean_axis, rows_at, towards
from surfrbf.space.packets import Packet
from surfrbf.space.vectors import Triple, along, cross, minus, triple

_SLOTS = 256  # Runs in the cache: 400 kB, which a core's own cache holds.
# The first rows of a run's terms: three corners, the normal, and the squared width. Then come the three sides', each
# with its inward normal and the inverse of its squared length.
_CORNERS, _NORMAL, _WIDTH, _SIDES, _PER_SIDE = 0, 9, 12, 13, 4
_ROWS = _SIDES + 3 * _PER_SIDE
_ROUNDING = 2.0**-23  # The discs' middles and the positions are held in single precision, and err by so much.
_TINY = 1e-37  # Keeps the terms of a face without area finite.


class RunCache(NamedTuple):
    """For each slot: the run that it holds or -1, an origin (3,), and the terms (rows, 16) relative to that."""

    runs: Ints
    origins: Floats
    terms: Singles


def empty_cache(slots: int = _SLOTS) -> RunCache:
    return RunCache(np.full(slots, -1), np.empty((slots, 3)), aligned(slots, _ROWS, WIDTH))


def bound_runs(vertices: Floats, faces: Indices) -> Floats:
    """(runs, COLUMNS) the disc around each."""
    discs = np.empty((-(-len(faces) // WIDTH), COLUMNS))
    in_pieces(lambda a, b: _bound_runs(a, b, vertices, faces, discs, empty_cache(1)), len(discs), 1 << 13)
    discs[:, [HALVES, HALVES + 1, HALVES + 2, HEIGHT, RADIUS]] += _ROUNDING
    return discs


@inline
def corners(vertices: Floats, faces: Indices, face: int) -> tuple[Triple, Triple, Triple]:
    a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
    return triple(vertices, a), triple(vertices, b), triple(vertices, c)


@inline
def squares_to_run(cache: RunCache, vertices: Floats, faces: Indices, run: int, point: Triple) -> Lanes:
    """The squared distance from each face's plane where that is the closest, and otherwise from its nearest side.

    Lanes past the mesh's end repeat its last face.
    """
    slot = run & (_SLOTS - 1)
    if cache.runs[slot] != run:
        _gather(cache, slot, vertices, faces, run)
        _derive(cache.terms, slot * _ROWS)
    terms, row, spot = cache.terms, slot * _ROWS, minus(point, triple(cache.origins, slot))
    a, b, c = rows_at(terms, row + _CORNERS), rows_at(terms, row + _CORNERS + 3), rows_at(terms, row + _CORNERS + 6)
    first, first_depth = _to_side(terms, row + _SIDES, a, b, spot)
    second, second_depth = _to_side(terms, row + _SIDES + _PER_SIDE, b, c, spot)
    third, third_depth = _to_side(terms, row + _SIDES + 2 * _PER_SIDE, c, a, spot)
    least, depth = minimum(minimum(first, second), third), minimum(minimum(first_depth, second_depth), third_depth)
    height = packets.dot(towards(spot, a), rows_at(terms, row + _NORMAL))
    return where(depth > 0.0, maximum(height * height, least - load(terms, (row + _WIDTH) * WIDTH)), least)


@inline
def _keep(terms: Singles, row: int, packet: Packet) -> None:
    for axis in range(3):
        store(terms, (row + axis) * WIDTH, packet[axis])


@inline
def _to_side(terms: Singles, row: int, tail: Packet, head: Packet, spot: Triple) -> tuple[Lanes, Lanes]:
    """The squared distance from a side, and a value that is positive on the face's side of it."""
    side, gap = towards(head, tail), towards(spot, tail)
    share = minimum(maximum(packets.dot(gap, side) * load(terms, (row + 3) * WIDTH), 0.0), 1.0)
    rest = gap[0] - share * side[0], gap[1] - share * side[1], gap[2] - share * side[2]
    return packets.dot(rest, rest), packets.dot(gap, rows_at(terms, row))


@step
def _gather(cache: RunCache, slot: int, vertices: Floats, faces: Indices, run: int) -> None:
    """Write the corners, and the normals times twice the areas. A needle's normal needs double precision."""
    origin, terms = triple(vertices, signed(faces[WIDTH * run, 0])), cache.terms
    cache.runs[slot], (cache.origins[slot, 0], cache.origins[slot, 1], cache.origins[slot, 2]) = run, origin
    for at in range(WIDTH):
        a, b, c = corners(vertices, faces, min(WIDTH * run + at, len(faces) - 1))
        values = minus(a, origin) + minus(b, origin) + minus(c, origin) + cross(minus(b, a), minus(c, a))
        for row in range(len(values)):
            terms[unsigned(slot), row, at] = values[row]


@step
def _derive(terms: Singles, row: int) -> None:
    """The width bounds the distance from any point of a face to its nearest side.

    Rounding can make a point far past the tip of a needle seem to lie over it. This bound tells the two apart.
    """
    normal = rows_at(terms, row + _NORMAL)
    area, lengths = packets.dot(normal, normal), splat(_TINY)
    normal = packets.scaled(normal, 1.0 / sqrt(area + _TINY))
    for at in range(3):
        tail, head = rows_at(terms, row + _CORNERS + 3 * at), rows_at(terms, row + _CORNERS + 3 * ((at + 1) % 3))
        side = towards(head, tail)
        _keep(terms, row + _SIDES + _PER_SIDE * at, packets.cross(normal, side))
        store(terms, (row + _SIDES + _PER_SIDE * at + 3) * WIDTH, 1.0 / (packets.dot(side, side) + _TINY))
        lengths += packets.dot(side, side)
    _keep(terms, row + _NORMAL, normal)
    store(terms, (row + _WIDTH) * WIDTH, area / lengths)


@kernel
def _bound_runs(start: int, stop: int, vertices: Floats, faces: Indices, discs: Floats, cache: RunCache) -> None:
    terms = cache.terms
    for run in range(start, stop):
        _gather(cache, signed(0), vertices, faces, run)
        a, b, c = rows_at(terms, _CORNERS), rows_at(terms, _CORNERS + 3), rows_at(terms, _CORNERS + 6)
        lows, highs = a, a
        for x, y, z in (b, c):
            lows = minimum(lows[0], x), minimum(lows[1], y), minimum(lows[2], z)
            highs = maximum(highs[0], x), maximum(highs[1], y), maximum(highs[2], z)
        (middle, halves), axis, height, radius = box_around(lows, highs), mean_axis(rows_at(terms, _NORMAL)), 0.0, 0.0
        for corner in (a, b, c):
            above, beside = cylindrical(towards(middle, corner), axis)
            height, radius = max(height, double(largest(above))), max(radius, double(largest(beside)))
        disc = along(triple(cache.origins, 0), 1.0, middle) + halves + axis + (height, radius)
        for column in range(COLUMNS):
            discs[run, column] = disc[column]
