"""Fits every block, and joins the fits into a field."""

import numpy as np

from surfrbf.arrays import Floats, Indices, Ints, Singles
from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import kernel, signed, step
from surfrbf.compute.lanes import aligned
from surfrbf.compute.threads import in_pieces, per_thread
from surfrbf.rbf.basis import CORNERS, LINEAR, barycentric
from surfrbf.rbf.blocks import make_blocks
from surfrbf.rbf.field import SUPPORT, Field, packed, spans_of
from surfrbf.rbf.greedy import MOST_COLUMNS, Factors, evidence, grow, make_factors
from surfrbf.rbf.rows import LINES, MOST_POINTS, MOST_ROWS, Block, fill_rows
from surfrbf.rbf.smoothing import Systems, make_systems, solve
from surfrbf.rbf.targets import Targets
from surfrbf.space.octree import Octree, leaves
from surfrbf.space.tree import box_sums, build_tree, morton_codes, running_sums
from surfrbf.space.vectors import triple

_PIECE = 128  # Blocks: a few milliseconds of work.


def fit_field(samples: Samples, targets: Targets) -> Field:
    octree = make_blocks(samples, targets)
    nodes = len(octree.children)
    empty = Field(
        octree, np.zeros((nodes, LINEAR), np.float32), np.zeros((nodes, 2), np.int64), np.empty((0, 4), np.float32)
    )
    return refit(empty, leaves(octree), samples, targets, np.ones(nodes))


def refit(field: Field, blocks: Ints, samples: Samples, targets: Targets, strictness: Floats) -> Field:
    """The field with some blocks fitted anew, each to its `strictness` (nodes,) times the tolerance."""
    linear, spans, scratch = field.linear.copy(), field.spans.copy(), per_thread(_make_scratch)

    def fit(start: int, stop: int) -> Singles:
        centers, *rest = scratch()
        used = _fit_blocks(
            blocks[start:stop], samples, targets, strictness, Field(field.octree, linear, spans, centers), *rest
        )
        return centers[:used].copy()

    centers = np.concatenate([field.centers, *in_pieces(fit, len(blocks), _PIECE)])
    spans[blocks] = len(field.centers) + spans_of(spans[blocks, 1] - spans[blocks, 0])
    if len(field.centers):
        centers, spans = packed(centers, spans)
    return Field(field.octree, linear, spans, centers)


def blocks_near(octree: Octree, points: Floats, reach: float = SUPPORT) -> Ints:
    """The blocks with one of the points within `reach` half-sides of their middle."""
    blocks, tree = leaves(octree), build_tree(points[np.argsort(morton_codes(points))])
    middles, halves = octree.cubes[blocks, :3].copy(), reach * octree.cubes[blocks, 3]
    return blocks[box_sums(tree, running_sums(np.ones(len(points))), middles, halves)[:, 0] > 0]


def _make_scratch() -> tuple:
    centers, found = np.empty((_PIECE * MOST_COLUMNS, 4), np.float32), np.empty((2, MOST_POINTS + 1), np.int32)
    return centers, found, aligned(LINES, MOST_ROWS), make_factors(), make_systems()


@step
def _record(factors: Factors, columns: int, field: Field, node: int, used: int) -> int:
    """Write a block into the field after `used` centers: the four corners, then its own. Returns the new count."""
    count, centers = columns if columns > LINEAR else 0, field.centers
    field.spans[node, 0], field.spans[node, 1] = used, used + count
    for term in range(LINEAR):
        field.linear[node, term] = factors.z[term]
    for column in range(count):
        weight = factors.z[column]
        if column < LINEAR:
            weight = 0.0
            for own in range(LINEAR, columns):
                weight -= np.float32(factors.z[own]) * barycentric(triple(factors.centers, own), column)
        for axis in range(3):
            centers[used + column, axis] = CORNERS[column, axis] if column < LINEAR else factors.centers[column, axis]
        centers[used + column, 3] = weight
    return used + count


@kernel
def _fit_blocks(
    blocks: Ints, samples: Samples, targets: Targets, strictness: Floats, field: Field,
    found: Indices, rows: Singles, factors: Factors, systems: Systems,
) -> int:  # fmt: skip
    used = signed(0)
    for node in blocks:
        block = Block(triple(field.octree.cubes, node), field.octree.cubes[node, 3], strictness[node])
        layout, scales = fill_rows(samples, targets, block, found, rows)
        columns, squares, at_noise_floor = grow(rows, layout, scales, factors)
        solve(factors, columns, evidence(layout), squares, targets.smoothing * at_noise_floor, systems)
        used = _record(factors, columns, field, node, used)
    return used
