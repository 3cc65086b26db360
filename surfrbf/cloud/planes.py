"""The shape of each point's neighborhood: a plane and a quadric fitted to it, sixteen points at a time."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step, unsigned
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, lane, load, maximum, splat, sqrt, store, where
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.space.packets import Packet, cross, dot, scaled, take

LIFT, THICKNESS, BREADTH, LENGTH, ROUGHNESS = range(5)
_TERMS = 6  # Of a quadric over the plane.
_TINY = 1e-12  # In squared radii of the neighborhood: keeps lines and exact planes from dividing by zero.
Matrix = tuple[Packet, Packet, Packet]


class Planes(NamedTuple):
    """Each is fitted to a point's neighbors, without the point itself.

    normals : (n, 3) unit normals of the planes, on either side.
    shapes : (5, n) lengths. LIFT is the point's height along the normal. THICKNESS, BREADTH and LENGTH are the
        neighbors' standard deviations along their three axes. ROUGHNESS is that of their distance from the quadric.
    """

    normals: Singles
    shapes: Singles


def fit_planes(points: Floats, neighbors: Indices, count: int, which: Ints | None = None) -> Planes:
    """Fit the planes of all points, or of those listed, from the first `count` columns of `neighbors`."""
    chosen = np.arange(len(points)) if which is None else which
    planes = Planes(np.empty((len(chosen), 3), np.float32), np.empty((5, len(chosen)), np.float32))

    def fit(start: int, stop: int) -> None:
        rows = (count - 1) * WIDTH
        _fit(start, stop, points, neighbors, chosen, planes, aligned(3, rows), aligned(_TERMS + 1, rows))

    in_pieces(fit, len(chosen), 1 << 14)
    return planes


@inline
def _times(matrix: Matrix, vector: Packet) -> Packet:
    return dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)


@inline
def _unit(vector: Packet) -> Packet:
    return scaled(vector, 1.0 / sqrt(dot(vector, vector) + 1e-36))


@inline
def _plus(a: Packet, b: Packet) -> Packet:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def _longer(a: Packet, b: Packet) -> Packet:
    first = dot(a, a) > dot(b, b)
    return where(first, a[0], b[0]), where(first, a[1], b[1]), where(first, a[2], b[2])


@step
def _center(near: Singles) -> tuple[Packet, Lanes]:
    """Move each neighborhood's mean to the origin and its radius to 1; return the old ones."""
    rows = near.shape[1]
    mean, square = (splat(0.0), splat(0.0), splat(0.0)), splat(1e-30)
    for at in range(0, rows, WIDTH):
        mean = _plus(mean, scaled(take(near, at), splat(WIDTH / rows)))
        square = maximum(square, dot(take(near, at), take(near, at)))
    radius = sqrt(square)
    for axis in range(3):
        for at in range(axis * rows, (axis + 1) * rows, WIDTH):
            store(near, at, (load(near, at) - mean[axis]) * (1.0 / radius))
    return mean, radius


@step
def _covariance(near: Singles) -> Matrix:
    zero, floor = splat(0.0), splat(1e-7)  # The floor outweighs rounding, so that the matrix stays positive.
    first, second, third = (floor, zero, zero), (zero, floor, zero), (zero, zero, floor)
    for at in range(0, near.shape[1], WIDTH):
        point = take(near, at)
        share = scaled(point, splat(WIDTH / near.shape[1]))
        first = _plus(first, scaled(point, share[0]))
        second = _plus(second, scaled(point, share[1]))
        third = _plus(third, scaled(point, share[2]))
    return first, second, third


@step
def _least_axis(matrix: Matrix) -> Packet:
    """The eigenvector of the least eigenvalue, by power iteration on the adjugate."""
    adjugate = cross(matrix[1], matrix[2]), cross(matrix[2], matrix[0]), cross(matrix[0], matrix[1])
    axis = _unit(_longer(_longer(adjugate[0], adjugate[1]), adjugate[2]))
    for _ in range(5):
        axis = _unit(_times(adjugate, axis))
    return axis


@inline
def _tangents(normal: Packet) -> tuple[Packet, Packet]:
    zero = splat(0.0)
    first = _unit(_longer((-normal[1], normal[0], zero), (zero, -normal[2], normal[1])))
    return first, cross(normal, first)


@step
def _quadric_residual(near: Singles, normal: Packet, terms: Singles) -> Lanes:
    """The sum of squares that a quadric leaves of the heights, by Gram–Schmidt."""
    rows = near.shape[1]
    east, north = _tangents(normal)
    for at in range(0, rows, WIDTH):
        point = take(near, at)
        u, v = dot(point, east), dot(point, north)
        values = splat(1.0), u, v, u * u, u * v, v * v, dot(point, normal)
        for term in range(_TERMS + 1):
            store(terms, term * rows + at, values[term])
    for term in range(_TERMS):
        inverse = 1.0 / (_product(terms, term, term) + _TINY)
        for later in range(term + 1, _TERMS + 1):
            share = _product(terms, term, later) * inverse
            for at in range(0, rows, WIDTH):
                store(terms, later * rows + at, load(terms, later * rows + at) - share * load(terms, term * rows + at))
    return _product(terms, signed(_TERMS), signed(_TERMS))


@inline
def _product(terms: Singles, first: int, second: int) -> Lanes:
    rows, sums = terms.shape[1], splat(0.0)
    for at in range(0, rows, WIDTH):
        sums += load(terms, first * rows + at) * load(terms, second * rows + at)
    return sums


@step
def _spreads(matrix: Matrix, normal: Packet) -> Packet:
    """The standard deviations along the normal, and along the short and the long axis of the plane."""
    east, north = _tangents(normal)
    a, b, c = dot(east, _times(matrix, east)), dot(east, _times(matrix, north)), dot(north, _times(matrix, north))
    mean, swing = 0.5 * (a + c), sqrt(0.25 * (a - c) * (a - c) + b * b)
    return sqrt(abs(dot(normal, _times(matrix, normal)))), sqrt(maximum(mean - swing, _TINY)), sqrt(mean + swing)


@kernel
def _fit(
    start: int,
    stop: int,
    points: Floats,
    neighbors: Indices,
    chosen: Ints,
    planes: Planes,
    near: Singles,
    terms: Singles,
) -> None:
    count = near.shape[1] // WIDTH
    for first in range(start, stop, WIDTH):
        for slot in range(WIDTH):
            point = unsigned(chosen[min(first + slot, stop - 1)])
            for rank in range(count):
                other = unsigned(neighbors[point, rank + 1])
                for axis in range(3):
                    near[axis, unsigned(rank * WIDTH + slot)] = points[other, axis] - points[point, axis]
        mean, radius = _center(near)
        covariance = _covariance(near)
        normal = _least_axis(covariance)
        roughness = radius * sqrt(_quadric_residual(near, normal, terms) / (count - _TERMS))
        shapes = (-dot(mean, normal), *scaled(_spreads(covariance, normal), radius), roughness)
        for slot in range(min(WIDTH, stop - first)):
            for axis in range(3):
                planes.normals[first + slot, axis] = lane(normal[axis], slot)
            for kind in range(5):
                planes.shapes[kind, first + slot] = lane(shapes[kind], slot)
