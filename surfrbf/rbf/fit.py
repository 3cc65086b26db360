"""Fits blocks, and joins the fits into a field."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.jit import inline, kernel, signed, step
from surfrbf.compute.lanes import WIDTH, aligned, bits, load
from surfrbf.compute.threads import in_pieces, per_thread
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.rbf.basis import CORNERS, LINEAR, barycentric
from surfrbf.rbf.blocks import FIT_REACH
from surfrbf.rbf.field import SUPPORT, Field, block_value, spans_of
from surfrbf.rbf.greedy import MOST_COLUMNS, Factors, evidence, grow, make_factors, off_surface_squares
from surfrbf.rbf.rows import ANCHOR_ROWS, LINES, MOST_POINTS, MOST_ROWS, VALUE, WEIGHT, Block, Layout, fill_rows
from surfrbf.rbf.smoothing import Systems, make_systems, solve
from surfrbf.rbf.targets import Targets
from surfrbf.space.frame import inside
from surfrbf.space.octree import Octree, leaves
from surfrbf.space.ordering import index_points
from surfrbf.space.packets import take
from surfrbf.space.tree import box_sums, running_sums
from surfrbf.space.vectors import triple

# Where the points ask for more detail than a block's centers can give, least squares gives up the slope instead. A
# fit that has lost this share of it is made again, with a looser tolerance.
_FLATTENED, _LOOSENING = 0.15, 3.0
_SOFTENED = 0.08  # The share of the slope that the penalty may cost. With more, a thin fin can lose all of its own.
_UNSOFTENED = 1.0  # The sum of squares that it may cost if the points must be met: one point's allowed error.
_CROSSED, _FIRMING = 0.4, 3.0  # Below this share of an anchor's value, a fit is made again with firmer anchors.
_CROSSED_IN_GAP = 0.2  # There the anchors are rougher.
_ATTEMPTS = 4
_PIECE = 128  # Blocks: a few milliseconds of work.


class Fits(NamedTuple):
    """The coefficients of some blocks, laid out as in a Field."""

    linear: Singles
    spans: Ints
    centers: Singles


def fit_field(octree: Octree, samples: Samples, targets: Targets) -> Field:
    blocks, nodes = leaves(octree), len(octree.children)
    fits = fit_cubes(octree.cubes[blocks], samples, targets, 1.0)
    field = Field(octree, np.zeros((nodes, LINEAR), np.float32), np.zeros((nodes, 2), np.int64), fits.centers)
    field.linear[blocks], field.spans[blocks] = fits.linear, fits.spans
    return field


def fit_cubes(cubes: Floats, samples: Samples, targets: Targets, looseness: float) -> Fits:
    """Fit a block in each of the (k, 4) cubes, to `looseness` times the tolerance."""
    octree, scratch = Octree(np.empty(0, np.int32), np.empty((0, 4), np.int32), cubes), per_thread(_make_scratch)
    linear, spans = np.empty((len(cubes), LINEAR), np.float32), np.empty((len(cubes), 2), np.int64)

    def fit(start: int, stop: int) -> Singles:
        centers, *rest = scratch()
        own = targets._replace(pins=_pins_near(targets.pins, cubes[start:stop]))
        used = _fit_blocks(start, stop, samples, own, looseness, Field(octree, linear, spans, centers), *rest)
        return centers[:used].copy()

    centers = np.concatenate(in_pieces(fit, len(cubes), _PIECE))
    return Fits(linear, spans_of(spans[:, 1] - spans[:, 0]), centers)


def blocks_near(octree: Octree, points: Floats, reach: float = SUPPORT, margin: float = 0.0) -> Ints:
    """The blocks with one of the points within `reach` half-sides, plus the `margin`, of their middle."""
    tree, running = index_points(points)[0], running_sums(np.ones(len(points)))
    found, nodes = [], np.zeros(1, np.int64)
    while len(nodes):
        cubes = octree.cubes[nodes]
        nodes = nodes[box_sums(tree, running, cubes[:, :3].copy(), reach * cubes[:, 3] + margin)[:, 0] > 0]
        firsts = octree.children[nodes]
        found.append(nodes[firsts < 0])
        nodes = (firsts[firsts >= 0, None] + np.arange(8)).ravel()
    return np.concatenate(found)


def _pins_near(pins: Floats, cubes: Floats) -> Floats:
    if not len(pins):
        return pins
    reaches = FIT_REACH * cubes[:, 3:]
    low, high = (
        (cubes[:, :3] - reaches).min(axis=0, initial=np.inf),
        (cubes[:, :3] + reaches).max(axis=0, initial=-np.inf),
    )
    return pins[inside(pins[:, :3], low, high)]


def _make_scratch() -> tuple:
    centers, found = np.empty((_PIECE * MOST_COLUMNS, 4), np.float32), np.empty((2, MOST_POINTS + 1), np.int32)
    return centers, found, aligned(LINES, MOST_ROWS), make_factors(), make_systems()


@step
def _record(factors: Factors, columns: int, field: Field, node: int, used: int) -> None:
    """Write a block into the field after `used` centers: the four corners, then its own."""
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


@kernel
def _fit_blocks(
    start: int, stop: int, samples: Samples, targets: Targets, looseness: float, field: Field,
    found: Indices, rows: Singles, factors: Factors, systems: Systems,
) -> int:  # fmt: skip
    used = signed(0)
    for node in range(start, stop):
        block = Block(triple(field.octree.cubes, node), field.octree.cubes[node, 3], looseness, 1.0)
        for _ in range(_ATTEMPTS):
            layout, flattened = _fit_block(block, samples, targets, found, rows, factors, systems, field, node, used)
            if flattened:
                block = Block(block.middle, block.half, block.looseness * _LOOSENING, block.firmness)
            elif targets.closed and _crosses_anchor(field, node, rows, layout):
                block = Block(block.middle, block.half, block.looseness, block.firmness * _FIRMING)
            else:
                break
        used = field.spans[node, 1]
    return used


@inline
def _fit_block(
    block: Block, samples: Samples, targets: Targets,
    found: Indices, rows: Singles, factors: Factors, systems: Systems, field: Field, node: int, used: int,
) -> tuple[Layout, bool]:  # fmt: skip
    layout, scales = fill_rows(samples, targets, block, found, rows)
    columns, squares, at_noise_floor = grow(rows, layout, scales, factors)
    off_surface, lost = off_surface_squares(rows, layout, factors)
    share = _SOFTENED * block.firmness  # A false sheet beyond a corner needs the penalty too.
    budget = share * off_surface * max(targets.smoothing, 1.0) if targets.may_soften or at_noise_floor else _UNSOFTENED
    solve(factors, columns, evidence(layout), squares, targets.smoothing * at_noise_floor, budget, systems)
    _record(factors, columns, field, node, used)
    return layout, layout.points > 0 and lost > _FLATTENED * off_surface


@inline
def _crosses_anchor(field: Field, node: int, rows: Singles, layout: Layout) -> bool:
    """Whether the function comes close to the wrong sign at a sure anchor.

    Beyond a sharp crease, the two faces continued as a cross fit the points better than any rounded edge.
    """
    crossed, least = 0, _CROSSED if layout.rows <= layout.last_pair + ANCHOR_ROWS else _CROSSED_IN_GAP
    for at in range(layout.last_pair, min(layout.last_pair + ANCHOR_ROWS, layout.rows), WIDTH):
        wanted = load(rows, VALUE * rows.shape[1] + at)
        sure = load(rows, WEIGHT * rows.shape[1] + at) * abs(wanted) > 1.0
        crossed |= bits(sure & (block_value(field, node, take(rows, at)) * wanted < least * wanted * wanted))
    return crossed != 0
