"""The winding number of a surface with holes, from the solid angle of their rims.

Up to a whole number, it depends on the rims alone, and so on no estimate of area. It is a half on a membrane that
spans them, which is flat if they are. It is computed as a phase, one turn for each unit, which drops the whole number.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, bits, lane, splat, sqrt
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.space.packets import Packet, cross, dot, offsets, pack, scaled
from surfrbf.space.stretches import in_stretches
from surfrbf.space.vectors import Triple, lengths, triple

_FAR = 4.0  # From this many of its radii away, an arc counts as its chord and a dipole.
_STEP = 0.1  # Of the scale of interest: the length to take differences over.
_STENCIL = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
_FIRST, _MIDDLE, _LAST, _SKIP = range(4)
_AREA, _REACH = 3, 6
Phase = tuple[Lanes, Lanes]


class Arcs(NamedTuple):
    """Loops, halved again and again. The triangles of each arc's ends and middle together span the loops.

    corners : (c, 3) loop after loop, each with its first corner again at its end.
    links : (arcs, 4) depth first: the first, middle and last corner, and the arc that follows all parts of this one.
    moments : (arcs, 7) a center, the area vector between arc and chord, and the squared distance from which it is far.
    """

    corners: Floats
    links: Indices
    moments: Floats


def make_arcs(corners: Floats, starts: Ints) -> Arcs:
    """`starts` (loops + 1,) are the rows of `corners` at which the loops begin, and their number."""
    count = len(corners) - 2 * (len(starts) - 1)
    arcs = Arcs(corners, np.empty((count, 4), np.int32), np.zeros((count, 7)))
    _halve(starts, arcs.links)
    _measure(arcs)
    return arcs


def angles(arcs: Arcs, queries: Floats) -> Floats:
    """(q,) from -π to π, and zero on the membrane. Close to a rim, it is the angle around it; positive is outside."""
    phases = np.empty((len(queries), 2))
    in_stretches(lambda a, b: _phases(a, b, arcs, queries, phases, aligned(3, WIDTH)), queries, 1 << 12)
    return np.arctan2(phases[:, 1], -phases[:, 0])


def heights(arcs: Arcs, points: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """The signed distance from the membrane (n,), to first order, and its normal (n, 3), as seen at these scales."""
    steps = _STEP * scales
    around = angles(arcs, (points[:, None] + steps[:, None, None] * _STENCIL).reshape(-1, 3)).reshape(-1, len(_STENCIL))
    changes = _wrapped(around - around[:, :1])
    gradients = np.einsum("nk,kc->nc", changes, _STENCIL) * (3 / len(_STENCIL) / steps[:, None])
    slopes = lengths(gradients)
    return _wrapped(around[:, 0] + changes.mean(axis=1)) / slopes, gradients / slopes[:, None]


def _wrapped(turns: Floats) -> Floats:
    return (turns + np.pi) % (2 * np.pi) - np.pi


@kernel
def _halve(starts: Ints, links: Indices) -> None:
    """An arc of n edges has n - 1 triangles, so the place of each part is known."""
    for loop in range(len(starts) - 1):
        arc = starts[loop] - 2 * loop
        links[arc, _FIRST], links[arc, _LAST] = starts[loop], starts[loop + 1] - 1
    for arc in range(len(links)):
        first, last = signed(links[arc, _FIRST]), signed(links[arc, _LAST])
        middle = (first + last) // 2
        links[arc, _MIDDLE], links[arc, _SKIP] = middle, arc + last - first - 1
        if middle - first > 1:
            links[arc + 1, _FIRST], links[arc + 1, _LAST] = first, middle
        if last - middle > 1:
            links[arc + middle - first, _FIRST], links[arc + middle - first, _LAST] = middle, last


@kernel
def _measure(arcs: Arcs) -> None:
    corners, links, moments = arcs
    for arc in range(len(links)):
        first, last = signed(links[arc, _FIRST]), signed(links[arc, _LAST])
        for corner in range(first, last + 1):
            for axis in range(3):
                moments[arc, axis] += corners[corner, axis] / (last + 1 - first)
        for corner in range(first, last + 1):
            after, square = corner + 1 if corner < last else first, 0.0
            for axis in range(3):
                u, v = (axis + 1) % 3, (axis + 2) % 3
                a, b = corners[corner, u] - moments[arc, u], corners[corner, v] - moments[arc, v]
                c, d = corners[after, u] - moments[arc, u], corners[after, v] - moments[arc, v]
                moments[arc, _AREA + axis] += (a * d - b * c) / 2
                square += a * a
            moments[arc, _REACH] = max(moments[arc, _REACH], _FAR**2 * square)


@inline
def _direction(packet: Packet, corners: Floats, corner: int, origin: Triple) -> Packet:
    gap = offsets(packet, corners, corner, origin)
    return scaled(gap, 1.0 / sqrt(dot(gap, gap) + 1e-30))


@inline
def _of_triangle(arcs: Arcs, arc: int, packet: Packet, origin: Triple) -> Phase:
    """Half its solid angle, by the formula of Van Oosterom and Strackee (1983)."""
    a = _direction(packet, arcs.corners, signed(arcs.links[arc, _FIRST]), origin)
    b = _direction(packet, arcs.corners, signed(arcs.links[arc, _MIDDLE]), origin)
    c = _direction(packet, arcs.corners, signed(arcs.links[arc, _LAST]), origin)
    return 1.0 + dot(a, b) + dot(b, c) + dot(c, a), dot(a, cross(b, c))


@inline
def _of_dipole(moments: Floats, arc: int, gap: Packet) -> Phase:
    flux = gap[0] * moments[arc, _AREA] + gap[1] * moments[arc, _AREA + 1] + gap[2] * moments[arc, _AREA + 2]
    return splat(1.0), flux / (2.0 * dot(gap, gap) * sqrt(dot(gap, gap)))


@step
def _phase(arcs: Arcs, packet: Packet, origin: Triple) -> Phase:
    """The product of a complex number for each arc, which adds their angles without an arctangent."""
    real, imaginary, arc = splat(1.0), splat(0.0), 0
    while arc < len(arcs.links):
        gap = offsets(packet, arcs.moments, arc, origin)
        if bits(dot(gap, gap) <= arcs.moments[arc, _REACH]):
            (x, y), arc = _of_triangle(arcs, arc, packet, origin), arc + 1
        else:
            (x, y), arc = _of_dipole(arcs.moments, arc, gap), signed(arcs.links[arc, _SKIP])
        real, imaginary = real * x - imaginary * y, real * y + imaginary * x
        scale = 1.0 / (abs(real) + abs(imaginary) + 1e-30)
        real, imaginary = real * scale, imaginary * scale
    return real, imaginary


@kernel
def _phases(start: int, stop: int, arcs: Arcs, queries: Floats, phases: Floats, scratch: Singles) -> None:
    for first in range(start, stop, WIDTH):
        origin = triple(queries, first)
        real, imaginary = _phase(arcs, pack(scratch, queries, first, stop, origin), origin)
        for query in range(first, min(first + WIDTH, stop)):
            phases[query, 0], phases[query, 1] = lane(real, query - first), lane(imaginary, query - first)
