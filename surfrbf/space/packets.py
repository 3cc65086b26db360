"""Packets: sixteen nearby positions, one to a lane, in float32 relative to an origin near them."""

from surfrbf.compute.jit import inline, unsigned
from surfrbf.compute.lanes import WIDTH, Lanes, load, splat
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.vectors import Triple, triple

Packet = tuple[Lanes, Lanes, Lanes]


@inline
def put(scratch: Singles, slot: int, points: Floats, point: int, origin: Triple) -> None:
    """Write a position into one slot of `scratch` (3, WIDTH)."""
    for axis in range(3):
        scratch[axis, slot] = points[point, axis] - origin[axis]


@inline
def take(scratch: Singles, at: int) -> Packet:
    """The packet that starts at column `at` of an array whose first three rows are x, y and z."""
    columns = scratch.shape[1]
    return load(scratch, at), load(scratch, columns + at), load(scratch, 2 * columns + at)


@inline
def pack(scratch: Singles, points: Floats, first: int, stop: int, origin: Triple) -> Packet:
    """The packet of the points from `first` on. Lanes past `stop` repeat the last point."""
    for slot in range(WIDTH):
        put(scratch, slot, points, min(first + slot, stop - 1), origin)
    return take(scratch, 0)


@inline
def offsets(packet: Packet, points: Floats, point: int, origin: Triple) -> Packet:
    """The vectors from one point to each position of the packet."""
    x, y, z = packet
    return x - (points[point, 0] - origin[0]), y - (points[point, 1] - origin[1]), z - (points[point, 2] - origin[2])


@inline
def dot(a: Packet, b: Packet) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Packet, b: Packet) -> Packet:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def scaled(a: Packet, factor: Lanes) -> Packet:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def component(a: Packet, direction: Triple) -> Lanes:
    return a[0] * direction[0] + a[1] * direction[1] + a[2] * direction[2]


@inline
def gather_rows(scratch: Singles, array: Singles, rows: Indices) -> Packet:
    """The packet of sixteen rows of an (n, 3) array."""
    for slot in range(WIDTH):
        row = unsigned(rows[slot])
        scratch[0, slot], scratch[1, slot], scratch[2, slot] = array[row, 0], array[row, 1], array[row, 2]
    return take(scratch, 0)


@inline
def gather_offsets(scratch: Singles, points: Floats, rows: Indices, point: int, scale: float) -> Packet:
    """The vectors from one point to sixteen others, times `scale`."""
    origin = triple(points, point)
    for slot in range(WIDTH):
        put(scratch, slot, points, unsigned(rows[slot]), origin)
    return scaled(take(scratch, 0), splat(scale))
