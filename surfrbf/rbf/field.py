"""The implicit function, negative inside and positive outside.

It is a partition of unity (Ohtake et al. 2003): the mean of the blocks' fits, under smooth weights of compact support.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import flag, inline, kernel, signed, step, unsigned
from surfrbf.compute.lanes import (
    WIDTH,
    Lanes,
    aligned,
    bits,
    largest,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where,
)
from surfrbf.core.arrays import NEWTON_STEPS, Floats, Indices, Ints, Singles
from surfrbf.space.octree import DEEPEST, Octree
from surfrbf.space.packets import Packet, dot, put, take
from surfrbf.space.stretches import in_stretches
from surfrbf.space.vectors import Triple, lengths, triple

SUPPORT = 1.3  # A block's weight reaches zero this many half-sides from its middle,
_PLATEAU = 2 - SUPPORT  # and is full up to here, so that two equal blocks' weights sum to one.
_TRACE = 1e-30  # The weight of a background value of 1, which makes all space beyond the octree outside.
GROUP = 8 * WIDTH  # Positions that share one search for their blocks.
STACK = 8 * DEEPEST + 8
# The rows of a workspace: positions, then the weighted sums of value and gradient, then those of the weight alone.
VALUE, WEIGHT, ROWS = 3, 7, 11


class Field(NamedTuple):
    """Block b is half · (a + g·u + Σ wⱼ |u − cⱼ|³), in its own coordinates u = (x − middle) / half.

    octree : its leaves are the blocks.
    linear : (nodes, 4) a and g.
    spans : (nodes, 2) each block's rows of `centers`.
    centers : (c, 4) cⱼ and wⱼ.
    """

    octree: Octree
    linear: Singles
    spans: Ints
    centers: Singles


def evaluate(field: Field, points: Floats) -> Singles:
    """(n, 4) value and gradient; beyond the octree, 1 and none. Fastest when consecutive points lie close."""
    result = np.empty((len(points), 4), np.float32)
    in_stretches(lambda a, b: _evaluate(a, b, field, points, result, *workspace(GROUP)), points, 64 * GROUP)
    return result


def projected(field: Field, points: Floats, limits: Floats | Singles) -> tuple[Floats, Floats, Floats]:
    """The points moved onto the zero set in steps of at most their `limits`; the normals there; and the last steps."""
    for _ in range(NEWTON_STEPS):
        probed = evaluate(field, points).astype(float)
        slopes = lengths(probed[:, 1:])
        above, normals = probed[:, 0] / slopes, probed[:, 1:] / slopes[:, None]
        points = points - np.clip(above, -limits, limits)[:, None] * normals
    return points, normals, above


def spans_of(counts: Ints) -> Ints:
    """(n, 2) consecutive ranges with these lengths."""
    return np.cumsum(counts)[:, None] - counts[:, None] * np.array([1, 0])


def packed(centers: Singles, spans: Ints) -> tuple[Singles, Ints]:
    """Only the centers that the spans use, in the order of the spans, and their new spans."""
    counts = spans[:, 1] - spans[:, 0]
    tight = spans_of(counts)
    return centers.take(np.repeat(spans[:, 0] - tight[:, 0], counts) + np.arange(counts.sum()), axis=0), tight


def workspace(positions: int) -> tuple[Singles, Indices]:
    """The scratch space that `blend` needs."""
    return aligned(ROWS, positions), np.empty(STACK, np.int32)


@inline
def _taper(u: Lanes) -> tuple[Lanes, Lanes]:
    """The smoothstep weight along one axis, and its derivative."""
    t = minimum(maximum((SUPPORT - abs(u)) * (1 / (SUPPORT - _PLATEAU)), 0.0), 1.0)
    slope = t * (1.0 - t) * (6 / (SUPPORT - _PLATEAU))
    return t * t * (3.0 - 2.0 * t), where(u > 0.0, -slope, slope)


@inline
def _plane(field: Field, node: int, u: Packet) -> Lanes:
    linear = field.linear
    return linear[node, 0] + u[0] * linear[node, 1] + u[1] * linear[node, 2] + u[2] * linear[node, 3]


@inline
def _from_center(centers: Singles, at: int, u: Packet) -> Packet:
    return u[0] - centers[at, 0], u[1] - centers[at, 1], u[2] - centers[at, 2]


@inline
def block_value(field: Field, node: int, u: Packet) -> Lanes:
    value = _plane(field, node, u)
    for at in range(unsigned(field.spans[node, 0]), unsigned(field.spans[node, 1])):
        gap = _from_center(field.centers, at, u)
        square = dot(gap, gap)
        value += square * field.centers[at, 3] * sqrt(square)
    return value


@inline
def _value_and_gradient(field: Field, node: int, u: Packet) -> tuple[Lanes, Packet]:
    value, x, y, z = _plane(field, node, u), splat(0.0), splat(0.0), splat(0.0)
    for at in range(unsigned(field.spans[node, 0]), unsigned(field.spans[node, 1])):
        gap = _from_center(field.centers, at, u)
        square = dot(gap, gap)
        pull = field.centers[at, 3] * sqrt(square)
        value, x, y, z = value + pull * square, x + pull * gap[0], y + pull * gap[1], z + pull * gap[2]
    return value, (3.0 * x + field.linear[node, 1], 3.0 * y + field.linear[node, 2], 3.0 * z + field.linear[node, 3])


@inline
def _accumulate(work: Singles, row: int, at: int, amount: Lanes) -> None:
    store(work, row * work.shape[1] + at, load(work, row * work.shape[1] + at) + amount)


@inline
def _add_block(field: Field, node: int, origin: Triple, work: Singles, with_gradient: bool) -> None:
    cube = field.octree.cubes[node]
    half, scale = splat(cube[3]), splat(1 / cube[3])
    shift = splat(origin[0] - cube[0]), splat(origin[1] - cube[1]), splat(origin[2] - cube[2])
    for at in range(0, work.shape[1], WIDTH):
        x, y, z = take(work, at)
        u: Packet = (x + shift[0]) * scale, (y + shift[1]) * scale, (z + shift[2]) * scale
        if not bits(maximum(maximum(abs(u[0]), abs(u[1])), abs(u[2])) < SUPPORT):
            continue
        (a, da), (b, db), (c, dc) = _taper(u[0]), _taper(u[1]), _taper(u[2])
        weight = a * b * c
        u = where(weight > 0.0, u[0], 0.0), where(weight > 0.0, u[1], 0.0), where(weight > 0.0, u[2], 0.0)
        if with_gradient:
            value, gradient = _value_and_gradient(field, node, u)
            slopes = da * b * c, a * db * c, a * b * dc
            for axis in range(3):
                _accumulate(work, VALUE + 1 + axis, at, weight * gradient[axis] + slopes[axis] * value)
                _accumulate(work, WEIGHT + 1 + axis, at, slopes[axis] * scale)
        else:
            value = block_value(field, node, u)
        _accumulate(work, signed(VALUE), at, weight * value * half)
        _accumulate(work, signed(WEIGHT), at, weight)


@inline
def _extent(work: Singles, axis: int, origin: Triple) -> tuple[float, float]:
    low, high = splat(np.inf), splat(-np.inf)
    for at in range(axis * work.shape[1], (axis + 1) * work.shape[1], WIDTH):
        low, high = minimum(low, load(work, at)), maximum(high, load(work, at))
    return origin[axis] - largest(-low), origin[axis] + largest(high)


@inline
def _octants_reached(cubes: Floats, node: int, box: tuple[tuple[float, float], ...]) -> int:
    """A bit for each child whose support meets the box. A descendant's support lies within its ancestor's."""
    near, far = (SUPPORT - 1) / 2 * cubes[node, 3], (SUPPORT + 1) / 2 * cubes[node, 3]
    octants = 0xFF
    for axis, lower in enumerate((0x55, 0x33, 0x0F)):
        low, high = box[axis][0] - cubes[node, axis], box[axis][1] - cubes[node, axis]
        octants &= lower * (low < near and high > -far) | ~lower * (high > -near and low < far)
    return octants


@step
def blend(field: Field, origin: Triple, work: Singles, stack: Indices, with_gradient: bool) -> None:
    """Evaluate at `origin` plus the positions in the first three rows of `work`, into its rows from VALUE on."""
    columns = work.shape[1]
    for row in range(VALUE, ROWS):
        for at in range(row * columns, (row + 1) * columns, WIDTH):
            store(work, at, splat(_TRACE if row in (VALUE, WEIGHT) else 0.0))
    box = _extent(work, signed(0), origin), _extent(work, signed(1), origin), _extent(work, signed(2), origin)
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        node = signed(stack[depth])
        if field.octree.children[node] < 0:
            _add_block(field, node, origin, work, with_gradient)
            continue
        octants = _octants_reached(field.octree.cubes, node, box)
        for octant in range(8):
            stack[depth] = field.octree.children[node] + octant
            depth += octants >> octant & 1
    for at in range(0, columns, WIDTH):
        share = 1.0 / load(work, WEIGHT * columns + at)
        value = load(work, VALUE * columns + at) * share
        store(work, VALUE * columns + at, value)
        for row in range(1, 1 + 3 * with_gradient):
            slope = load(work, (VALUE + row) * columns + at) - value * load(work, (WEIGHT + row) * columns + at)
            store(work, (VALUE + row) * columns + at, slope * share)


@inline
def blend_group(field: Field, points: Floats, first: int, stop: int, work: Singles, stack: Indices) -> None:
    """Evaluate value and gradient at the GROUP points from `first` on."""
    origin = triple(points, first)
    for slot in range(GROUP):
        put(work, slot, points, min(first + slot, stop - 1), origin)
    blend(field, origin, work, stack, flag(True))


@kernel
def _evaluate(
    start: int, stop: int, field: Field, points: Floats, result: Singles, work: Singles, stack: Indices
) -> None:
    for first in range(start, stop, GROUP):
        blend_group(field, points, first, stop, work, stack)
        for slot in range(min(GROUP, stop - first)):
            for column in range(4):
                result[first + slot, column] = work[VALUE + column, slot]
