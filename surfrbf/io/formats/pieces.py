"""Turns the pieces in which a reader goes through a file into clouds.

The range of the colors and the scanner's position may depend on all of a scan. Where they do, and the file is not held
whole, it is gone through twice, so that the size of the pieces changes nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Bytes, Floats, Singles
from surfrbf.core.geometry import GRAY, Cloud
from surfrbf.io.columns import (
    COLOR_NAMES,
    NORMAL_NAMES,
    SHORT_MAX,
    box_of,
    color_bytes,
    find_triple,
    full_color,
    known_normals,
    stack,
    useful_columns,
)
from surfrbf.io.formats.viewpoints import Scanner, is_near_origin
from surfrbf.io.records import WHOLE

Part = TypeVar("Part")


class Piece(NamedTuple):
    """Consecutive points of one scan, in arrays that are the piece's own.

    colors : (n, 3) as the file has them, with NaN where a point has none.
    full : the value of full brightness, if the file states it.
    may_be_blank : whether the file has fields for colors even if it has no colors, and then fills them with zeros.
    scan : the number of the scan in its file.
    """

    points: Floats
    normals: Singles | None = None
    colors: NDArray | None = None
    full: float | None = None
    may_be_blank: bool = False
    scanner: Scanner | None = None
    scan: int = 0


def piece_from_columns(names: Sequence[str], columns: Mapping[int, NDArray]) -> Piece:
    """`columns` maps positions in `names` to (n,) values: the `useful_columns` at least."""
    points = [columns[index] for index in useful_columns(names)[:3]]
    normals = [columns[index] for index in find_triple(names, NORMAL_NAMES)]
    colors = [columns[index] for index in find_triple(names, COLOR_NAMES)]
    return Piece(
        points=stack(points, np.float64),
        normals=known_normals(stack(normals, np.float32)) if normals else None,
        colors=stack(colors, np.result_type(*colors)) if colors else None,
    )


def repeatable(parts: Callable[[], Iterable[Part]], size: int) -> Callable[[], Iterable[Part]]:
    """A function that gives a file's parts from the start: from memory if it is read whole, or else from the file."""
    return list(parts()).__iter__ if size == WHOLE else parts


def as_clouds(pieces: Callable[[], Iterable[Piece]], size: int) -> Iterator[Cloud]:
    """A cloud for each of the pieces, which a reader made for this `size`. Each call of `pieces` starts them anew."""
    again = repeatable(pieces, size)
    fulls, boxes = cache(lambda: _full_colors(again())), cache(lambda: _boxes(again()))
    brightest: dict[int, int] = defaultdict(int)

    def colors(piece: Piece) -> Bytes | None:
        if piece.colors is None:
            return None
        full = piece.full
        if full is None and piece.colors.dtype != np.uint8:
            brightest[piece.scan] = max(brightest[piece.scan], _full_color(piece))
            if not (full := SHORT_MAX if brightest[piece.scan] == SHORT_MAX else fulls()[piece.scan]):
                return None
        found = color_bytes(piece.colors, full)
        if piece.colors.dtype.kind == "f":
            found[np.isnan(piece.colors).all(axis=1)] = GRAY
        return found

    def viewpoints(piece: Piece) -> Floats | None:
        if piece.scanner is None or not np.isfinite(position := piece.scanner.position).all():
            return None
        is_real = position.any() or (piece.scanner.in_own_frame and is_near_origin(boxes()[piece.scan]))
        return np.broadcast_to(position, piece.points.shape) if is_real else None

    for piece in again():
        yield Cloud(piece.points, piece.normals, colors(piece), viewpoints(piece))


def _full_color(piece: Piece) -> int:
    """0 if it has no colors."""
    return 0 if piece.colors is None or (piece.may_be_blank and not piece.colors.any()) else full_color(piece.colors)


def _full_colors(pieces: Iterable[Piece]) -> dict[int, int]:
    fulls: dict[int, int] = defaultdict(int)
    for piece in pieces:
        fulls[piece.scan] = max(fulls[piece.scan], _full_color(piece))
    return fulls


def _boxes(pieces: Iterable[Piece]) -> dict[int, Floats]:
    boxes: dict[int, Floats] = {}
    for piece in pieces:
        boxes[piece.scan] = box_of(piece.points, boxes.get(piece.scan))
    return boxes
