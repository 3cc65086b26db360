"""The rows of one block's least-squares problem: surface points, off-surface points, anchors, context and pins.

Each row has a position in the block's coordinates, a value, and a weight that is one over the error it may have.
Off-surface points come in pairs, one on either side of a sample, and their row holds the difference of the two values.
That fixes the slope of the function, and leaves the place of its zero set to the surface points alone.
"""

import itertools
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.clean import FEWEST_POINTS
from surfrbf.cloud.samples import LEAST_SAY, Samples
from surfrbf.compute.jit import flag, inline, signed, step
from surfrbf.compute.lanes import WIDTH, bits, largest, maximum, minimum, ramp, splat, store, where
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.rbf.blocks import FIT_REACH
from surfrbf.rbf.field import SUPPORT
from surfrbf.rbf.targets import NOISE_BOUND, Targets
from surfrbf.space.packets import dot, scaled, take
from surfrbf.space.tree import gather
from surfrbf.space.vectors import Triple, along, cross, tangents, triple
from surfrbf.space.winding import probe_cloud

WEIGHT, VALUE, PARTNER, LINES = 3, 4, 5, 8  # The lines of the rows' array after x, y and z; a partner takes three.
MOST_POINTS = 2048
_MOST_PAIRED = 256
_MOST_CONTEXT = 192
MOST_ROWS = MOST_POINTS + 3 * _MOST_PAIRED + 2 * _MOST_CONTEXT + 16 * WIDTH  # With room for anchors, pins and padding.

_FINEST = 5e-4  # In half-sides: a tighter tolerance would chase the rounding of float32.
_FADING = 1.3  # Outside its own cube a block counts less, and a point's weight falls by this much per half-side.
_STEEP_FADING, _FAINTEST = 4.5, 0.1  # Fewer centers go to the overlap, at some cost in mean error: for a set accuracy.
_PAIR_STRIDE = 3  # On exact data, one sample in so many gets a pair; more change nothing.
_OFFSET_SPACINGS, _OFFSET_ERRORS = 0.4, 2.0  # An offset is the larger of these many spacings and allowed errors,
_OFFSET_CLEARANCE = 0.6  # but no more than this share of the way to the middle of a gap or a wall.
_SLOPE_ERROR = 0.4  # A pair's allowed error, as a share of its offset.
_TANGENT_SPACINGS = 0.15  # Half the length of a pair along the surface,
_TILT_ERROR = 0.15  # and its allowed error as a share of that.
_LOOSE = 8.0  # Points whose allowed error is over one in so many spacings cannot hold a thin rod by themselves.
_ANCHOR_COUNT = 27
# The edges' middles come last: a block without points does with the first packet.
_LATTICE = sorted(itertools.product((-1.15, 0.0, 1.15), repeat=3), key=lambda spot: spot.count(0) == 1)
_ANCHORS = np.array(_LATTICE + [(0, 0, 0)] * 5, np.float32).T.copy()
ANCHOR_ROWS = _ANCHORS.shape[1]
_ANCHOR_SPACINGS = 2.0  # Closer to the data than this, an anchor's distance is too rough.
_WINDING_SLOPE = 3.0  # From the winding number's offset from a half to the sine of the angle above a hole's rim.
_SURE = 0.6  # An anchor with a smaller sine lies in a gap of the data, near the surface that will bridge it.
_SURE_WEIGHT, _UNSURE_WEIGHT = 2.0, 0.3  # Over the anchor's distance.
_CONTEXT_REACH = 3.0  # In half-sides.
_CONTEXT_ERROR = 0.01  # In half-sides, at one half-side outside the block's cube; it grows with the square.
_CONTEXT_OFFSET = 0.1  # In half-sides, at least.


class Block(NamedTuple):
    """A cube; a factor on its tolerance; and one on its sure anchors' weight."""

    middle: Triple
    half: float
    looseness: float
    firmness: float


class Scales(NamedTuple):
    """A block's lengths, in half-sides: the samples' spacing, the noise, the tolerance, and a point's allowed error."""

    spacing: float
    noise: float
    tolerance: float
    allowed: float


class Layout(NamedTuple):
    """The number of surface points; where the paired rows begin and end; and where all rows end."""

    points: int
    first_pair: int
    last_pair: int
    rows: int


@inline
def _local(points: Floats, point: int, block: Block) -> Triple:
    (x, y, z), scale = block.middle, 1 / block.half
    return (points[point, 0] - x) * scale, (points[point, 1] - y) * scale, (points[point, 2] - z) * scale


@inline
def _reach(u: Triple) -> float:
    return max(abs(u[0]), max(abs(u[1]), abs(u[2])))


@inline
def _fading(u: Triple, steep: bool) -> float:
    return max(1 - (_STEEP_FADING if steep else _FADING) * max(_reach(u) - 1, 0.0), _FAINTEST)


@inline
def _set(rows: Singles, row: int, u: Triple, weight: float, value: float) -> None:
    rows[0, row], rows[1, row], rows[2, row], rows[WEIGHT, row], rows[VALUE, row] = u[0], u[1], u[2], weight, value


@step
def _pad(rows: Singles, count: int) -> int:
    """Fill the last packet with weightless copies of the last row."""
    padded = -(-count // WIDTH) * WIDTH
    for line in range(LINES if padded > count else 0):
        store(rows, line * rows.shape[1] + count, splat(0.0 if line == WEIGHT else rows[line, count - 1]))
    return padded


@inline
def _scales(samples: Samples, targets: Targets, near: Indices, block: Block) -> Scales:
    spacing = noise = tolerance = 0.0
    for sample in near:
        spacing += samples.spacings[sample]
        noise += targets.noise[sample]
        tolerance += targets.tolerances[sample]
    share = 1 / (max(len(near), 1) * block.half)
    tolerance = max(tolerance * share * block.looseness, _FINEST)
    noise *= share * max(block.looseness, 1.0)
    return Scales(spacing * share, noise, tolerance, max(tolerance, NOISE_BOUND * noise))


@inline
def _surface_rows(targets: Targets, block: Block, scales: Scales, found: Indices, rows: Singles) -> int:
    """The points themselves; none if the block's weight is zero at them all."""
    count, nearest = gather(targets.tree, block.middle, FIT_REACH * block.half, found, signed(MOST_POINTS)), np.inf
    steep = not targets.may_soften and scales.allowed <= scales.tolerance
    for row in range(count):
        u = _local(targets.tree.points, signed(found[row]), block)
        nearest = min(nearest, _reach(u))
        _set(
            rows,
            row,
            u,
            targets.weights[found[row]] * _fading(u, steep) / scales.allowed,
            targets.values[found[row]] / block.half,
        )
    return count if nearest < SUPPORT else 0


@inline
def _clearance(rows: Singles, points: int, u: Triple, normal: Triple, ignored: float) -> float:
    """The radius of the largest empty ball that can touch `u` from either side. Heights below `ignored` are noise."""
    curvature = splat(1e-9)
    for at in range(0, points, WIDTH):
        x, y, z = take(rows, at)
        gap = x - u[0], y - u[1], z - u[2]
        rise = abs(gap[0] * normal[0] + gap[1] * normal[1] + gap[2] * normal[2])
        curvature = maximum(curvature, where(rise > ignored, rise / dot(gap, gap), 0.0))
    return 0.5 / largest(curvature)


@inline
def _set_pair(
    rows: Singles, row: int, u: Triple, offset: float, direction: Triple, weight: float, value: float
) -> None:
    _set(rows, row, along(u, offset, direction), weight, value)
    rows[PARTNER, row], rows[PARTNER + 1, row], rows[PARTNER + 2, row] = along(u, -offset, direction)


@inline
def _rod_rows(samples: Samples, sample: int, other: int, u: Triple, scales: Scales, rows: Singles, row: int) -> int:
    """A rod thinner than the spacing runs on straight between its points: across the normals of two of them."""
    normal = triple(samples.normals, sample)
    axis = cross(normal, triple(samples.normals, other))
    length = np.sqrt(axis[0] ** 2 + axis[1] ** 2 + axis[2] ** 2)
    if length < 1 / 2:
        return row
    reach = scales.spacing / length / 2
    for side in range(2):
        _set_pair(rows, row + side, along(u, (2 * side - 1) * reach, axis), reach, axis, 1 / scales.allowed, 0.0)
    return row + 2


@inline
def _pair_rows(
    samples: Samples, block: Block, scales: Scales, near: Indices, rows: Singles, points: int, with_tangents: bool
) -> int:
    """Off-surface points, which stop short of any other sheet. The sides take turns to be a candidate center.

    An exact normal also says that the function is level along the surface, which two more pairs then demand.
    """
    row, full = points, max(_OFFSET_SPACINGS * scales.spacing, _OFFSET_ERRORS * scales.allowed)
    exact = scales.allowed <= scales.tolerance
    stride = max(_PAIR_STRIDE if exact and not with_tangents else 1, -(-len(near) // _MOST_PAIRED))
    least = 1.0  # Without any pair, the function could be zero throughout. Then doubtful normals must do.
    for at in range(0, len(near), stride):
        least *= samples.confidence[near[at]] == 0
    for at in range(0, len(near), stride):
        sample = signed(near[at])
        u, normal = _local(samples.dipoles.tree.points, sample, block), triple(samples.normals, sample)
        clearance = _clearance(rows, points, u, normal, 1e-3 * scales.spacing + 5 * scales.noise)
        offset = min(full, _OFFSET_CLEARANCE * clearance) * (1 - 2 * (at // stride & 1))
        weight = max(samples.confidence[sample], least * LEAST_SAY) / (
            min(scales.tolerance, abs(offset)) + _SLOPE_ERROR * abs(offset)
        )
        _set_pair(rows, row, u, offset, normal, weight, 2 * offset)
        row += weight > 0
        if with_tangents and exact and weight > 0:
            reach = min(_TANGENT_SPACINGS * scales.spacing, clearance)
            for tangent in tangents(normal):
                _set_pair(
                    rows,
                    row,
                    u,
                    reach,
                    tangent,
                    _fading(u, flag(False)) / (scales.tolerance + _TILT_ERROR * reach),
                    0.0,
                )
                row += 1
        elif weight > 0 and clearance < scales.spacing < _LOOSE * scales.allowed:
            row = _rod_rows(samples, sample, signed(near[at - 1]), u, scales, rows, row)
    return row


@inline
def _anchor_rows(
    samples: Samples, closed: bool, block: Block, scales: Scales, rows: Singles, row: int
) -> tuple[int, bool]:
    """A lattice of rough signed distances, which rules out false sheets; and whether a gap passes through it."""
    gap = False
    for at in range(0, ANCHOR_ROWS, WIDTH):
        if at and not row and not gap:
            return at, gap
        u = take(_ANCHORS, at)
        winding, height, distance = probe_cloud(
            samples.dipoles, scaled(u, splat(block.half)), block.middle, 1 / block.half
        )
        sine = minimum(maximum(_WINDING_SLOPE * (0.5 - winding) if closed else height / distance, -1.0), 1.0)
        clear = (distance > _ANCHOR_SPACINGS * scales.spacing + 4 * scales.noise) & (ramp() < _ANCHOR_COUNT - at)
        unsure = abs(sine) < _SURE
        gap |= bits(clear & unsure) != 0
        weight = where(clear, where(unsure, _UNSURE_WEIGHT, _SURE_WEIGHT * block.firmness) / distance, 0.0)
        for line, values in enumerate((*u, weight, where(clear, sine * distance, 0.0))):
            store(rows, line * rows.shape[1] + row + at, values)
    return row + ANCHOR_ROWS, gap


@inline
def _context_rows(samples: Samples, block: Block, scales: Scales, found: Indices, rows: Singles, row: int) -> int:
    """A thinned view of the surroundings, from which a block carries the surface smoothly across a gap."""
    tree = samples.dipoles.tree
    for at in range(gather(tree, block.middle, _CONTEXT_REACH * block.half, found, signed(_MOST_CONTEXT))):
        sample = signed(found[at])
        u = _local(tree.points, sample, block)
        if _reach(u) > SUPPORT:
            allowed = (
                scales.allowed
                + _CONTEXT_ERROR * (_reach(u) - 1) ** 2
                + NOISE_BOUND * samples.noise[sample] / block.half
            )
            offset = (1 - 2 * (at & 1)) * max(_OFFSET_SPACINGS * samples.spacings[sample] / block.half, _CONTEXT_OFFSET)
            weight = samples.confidence[sample] / (allowed + 2 * _SLOPE_ERROR * abs(offset))
            _set(rows, row, u, 1 / allowed, 0.0)
            _set(rows, row + 1, along(u, offset, triple(samples.normals, sample)), weight, offset)
            row += 2
    return row


@inline
def _pin_rows(pins: Floats, block: Block, rows: Singles, row: int) -> int:
    for pin in range(len(pins)):
        u = _local(pins, pin, block)
        if _reach(u) < FIT_REACH and row < MOST_ROWS - 2 * WIDTH:
            _set(rows, row, u, block.half / pins[pin, 4], pins[pin, 3] / block.half)
            row += 1
    return row


@step
def fill_rows(samples: Samples, targets: Targets, block: Block, found: Indices, rows: Singles) -> tuple[Layout, Scales]:
    """Fill `rows` (LINES, MOST_ROWS). `found` (2, MOST_POINTS + 1) is scratch space."""
    near = found[0, : gather(samples.dipoles.tree, block.middle, FIT_REACH * block.half, found[0], signed(MOST_POINTS))]
    scales = _scales(samples, targets, near, block)
    points = _surface_rows(targets, block, scales, found[1], rows) if len(near) else 0
    first_pair = last_pair = _pad(rows, points)
    if points:
        last_pair = _pad(rows, _pair_rows(samples, block, scales, near, rows, first_pair, targets.with_tangents))
    else:
        scales = Scales(0.0, 0.0, _FINEST, _FINEST)
    count, in_gap = _anchor_rows(samples, targets.closed, block, scales, rows, last_pair)
    if (in_gap and targets.closed) or (points > 0 and len(near) < FEWEST_POINTS):  # A scene's gaps are small or open.
        count = _context_rows(samples, block, scales, found[1], rows, count)
    count = _pad(rows, _pin_rows(targets.pins, block, rows, count))
    return Layout(points, first_pair, last_pair, count), scales
