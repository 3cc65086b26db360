"""Vectors: single ones in kernels, as tuples, and arrays of them."""

import numpy as np

from surfrbf.compute.jit import double, inline
from surfrbf.core.arrays import Floats, Singles

Triple = tuple[float, float, float]


def dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row by row."""
    return np.einsum("...c,...c->...", a, b)


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis; never quite zero, so that they can be divided by."""
    return np.sqrt(np.einsum("...c,...c->...", vectors, vectors) + 1e-37)


def units(vectors: np.ndarray) -> np.ndarray:
    return vectors / lengths(vectors)[..., None]


@inline
def triple(rows: Floats | Singles, at: int) -> Triple:
    """The first three values of a row."""
    return double(rows[at, 0]), double(rows[at, 1]), double(rows[at, 2])


@inline
def minus(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def along(start: Triple, factor: float, direction: Triple) -> Triple:
    return start[0] + factor * direction[0], start[1] + factor * direction[1], start[2] + factor * direction[2]


@inline
def edge(vertices: Floats, tail: int, head: int) -> Triple:
    return minus(triple(vertices, head), triple(vertices, tail))


@inline
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def unit(a: Triple) -> Triple:
    """Zero stays zero."""
    return along((0.0, 0.0, 0.0), 1 / np.sqrt(dot(a, a) + 1e-300), a)


@inline
def tangents(normal: Triple) -> tuple[Triple, Triple]:
    """Two unit vectors at right angles to a unit vector and to each other."""
    first = unit(cross(normal, (0.0, 0.0, 1.0) if abs(normal[0]) > abs(normal[2]) else (1.0, 0.0, 0.0)))
    return first, cross(normal, first)
