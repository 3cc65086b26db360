"""One block's least-squares problem: as the kernels hold it, and as dense matrices in double precision.

Only `inputs` knows the fields of `Samples`. The kernels here lie outside the package, so each run compiles them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from shapes import unit

from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import kernel
from surfrbf.compute.lanes import aligned
from surfrbf.compute.tiling import Tiling
from surfrbf.rbf import greedy, rows
from surfrbf.rbf.basis import CORNERS, LINEAR
from surfrbf.rbf.rows import PARTNER, VALUE, WEIGHT, Block, Layout, Scales
from surfrbf.rbf.targets import make_targets
from surfrbf.space.ordering import morton_order
from surfrbf.space.tree import build_tree
from surfrbf.space.winding import make_dipoles

MIDDLE, RADIUS = np.full(3, 0.5), 0.3
ON_BALL = Block((0.62, 0.55, 0.76), 0.08, 1.0, 1.0)


def inputs(points, normals, area, noise=0.0, closed=True, accuracy=None, given=False):
    """The samples and targets of points in the unit cube, which cover that area evenly."""
    order = morton_order(points)
    tree, normals, ones = build_tree(points[order]), normals[order].astype(np.float32), np.ones(len(order), np.float32)
    areas = ones * np.float32(area / len(order))
    samples = Samples(
        dipoles=make_dipoles(tree, normals, areas),
        normals=normals,
        confidence=ones,
        clutter=0 * ones,
        spacings=np.sqrt(areas),
        noise=noise * ones,
        strides=np.ones(len(order), np.int64),
        lifts=0 * ones,
        roughness=noise * ones,
        given=given,
    )
    return samples, make_targets(Tiling(), tree, samples, closed, accuracy, 1.0)


def ball(count=4000, noise=0.0, seed=0, keep=lambda normals: slice(None), **options):
    """The inputs of the ball of RADIUS around MIDDLE."""
    rng = np.random.default_rng(seed)
    normals = unit(rng.normal(size=(count, 3)))
    normals = normals[keep(normals)]
    points = MIDDLE + normals * rng.normal(RADIUS, noise, (len(normals), 1))
    return inputs(points, normals, 4 * np.pi * RADIUS**2 * len(normals) / count, noise, **options)


class Problem(NamedTuple):
    block: Block
    lines: np.ndarray
    layout: Layout
    scales: Scales

    def line(self, first, count=1):
        return self.lines[first : first + count, : self.layout.rows].T.astype(float).squeeze()

    @property
    def weights(self):
        return self.line(WEIGHT)

    @property
    def values(self):
        return self.line(VALUE)

    def positions(self, first=0):
        """In the unit cube; from the line PARTNER, those of the partners."""
        return self.block.middle + self.block.half * self.line(first, 3)

    def dense(self, centers):
        """The weighted basis G at the rows, and their weighted values d."""
        matrix, pairs = basis(self.line(0, 3), centers), slice(self.layout.first_pair, self.layout.last_pair)
        matrix[pairs] -= basis(self.line(PARTNER, 3)[pairs], centers)
        return self.weights[:, None] * matrix, self.weights * self.values


def fill_rows(samples, targets, block=ON_BALL):
    lines, found = aligned(rows.LINES, rows.MOST_ROWS), np.empty((2, rows.MOST_POINTS + 1), np.int32)
    return Problem(block, lines, *_fill_rows(samples, targets, block, found, lines))


class Grown(NamedTuple):
    factors: greedy.Factors
    columns: int
    squares: float
    at_noise_floor: bool

    @property
    def centers(self):
        return self.factors.centers[LINEAR : self.columns]


def grow(problem, factors=None):
    factors = factors or greedy.make_factors()
    return Grown(factors, *_grow(problem.lines, problem.layout, problem.scales, factors))


@cache
def ball_problem(noise, seed):
    return fill_rows(*ball(12_000 if noise else 4000, noise, seed))


def basis(positions, centers):
    """(n, LINEAR + c) the linear polynomials, and r³ about each center under the side conditions."""
    cubes = cdist(positions, np.vstack([CORNERS, centers])) ** 3
    return np.column_stack([np.ones(len(positions)), positions, cubes @ _constrained(centers)])


def bending_energy(centers):
    """(c, c) G₀."""
    nodes, spread = np.vstack([CORNERS, centers]), _constrained(centers)
    return spread.T @ cdist(nodes, nodes) ** 3 @ spread


def _constrained(centers):
    """For each center, weights on the corners and the centers that sum to zero against every linear polynomial."""
    shares = np.linalg.solve(np.c_[np.ones(LINEAR), CORNERS].T, np.c_[np.ones(len(centers)), centers].T)
    return np.vstack([-shares, np.eye(len(centers))])


@kernel
def _fill_rows(samples, targets, block, found, lines):
    return rows.fill_rows(samples, targets, block, found, lines)


@kernel
def _grow(lines, layout, scales, factors):
    return greedy.grow(lines, layout, scales, factors)
