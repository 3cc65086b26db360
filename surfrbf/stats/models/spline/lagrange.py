"""Lagrange's polynomials through sorted, distinct nodes: one through all, or one for each gap between two."""

import numpy as np

from surfrbf.core.arrays import Floats, Ints

MOST_DEGREE = 100
# How many times one polynomial may magnify the errors of its values. Thirteen even nodes reach 89, and fourteen 158.
_MOST_LEBESGUE = 100.0
_MOST_LEFT_OUT = 5000


def interpolate(nodes: Floats, values: Floats, degree: int, x: Floats) -> Floats:
    """Through the degree + 1 nodes around each x. Pieces are level beyond the ends; one polynomial goes on."""
    if degree < len(nodes) - 1:
        x = np.clip(x, nodes[0], nodes[-1])
    first = np.clip(np.searchsorted(nodes, x) - (degree + 1) // 2, 0, len(nodes) - degree - 1)
    return _through(nodes, values, first[:, None] + np.arange(degree + 1), x)


def is_tame(nodes: Floats) -> bool:
    """Whether one polynomial through all nodes is free of Runge's swings, by its Lebesgue constant."""
    if len(nodes) > MOST_DEGREE + 1:
        return False
    middles = (nodes[1:] + nodes[:-1]) / 2
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.abs(_bases(np.tile(nodes, (len(middles), 1)), middles)).sum(axis=1).max() <= _MOST_LEBESGUE)


def left_out_errors(nodes: Floats, values: Floats, degree: int) -> Floats:
    """The error at interior nodes of the interpolant through the others."""
    degree = min(degree, len(nodes) - 2)
    out = np.arange(1, len(nodes) - 1, -(-len(nodes) // _MOST_LEFT_OUT))
    windows = np.clip(out - (degree + 1) // 2, 0, len(nodes) - degree - 2)[:, None] + np.arange(degree + 1)
    return _through(nodes, values, windows + (windows >= out[:, None]), nodes[out]) - values[out]


def _through(nodes: Floats, values: Floats, windows: Ints, x: Floats) -> Floats:
    middle = values.mean()
    return middle + (_bases(nodes[windows], x) * (values[windows] - middle)).sum(axis=1)


def _bases(nodes: Floats, x: Floats) -> Floats:
    """(n, k) values of Lagrange's bases, for each x on its own k nodes."""
    bases = np.ones(nodes.shape)
    for other, node in enumerate(nodes.T):
        gaps = nodes - node[:, None]
        gaps[:, other] = 1
        factors = (x - node)[:, None] / gaps
        factors[:, other] = 1
        bases *= factors
    return bases
