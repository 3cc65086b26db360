"""PTX: one or more gridded scans, each in its scanner's frame, after a ten-line header that places it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.columns import known_normals
from surfrbf.io.formats.pieces import Piece
from surfrbf.io.formats.text import to_numbers
from surfrbf.io.formats.viewpoints import Scanner
from surfrbf.io.tables.lines import Lines, open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout

# A row is x y z intensity, then optionally red green blue, then optionally a normal.
_COLOR_COLUMNS, _NORMAL_COLUMNS = [4, 5, 6], [7, 8, 9]


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """All scans, placed. A ray with no return, which the file gives as 0 0 0, becomes a NaN row."""
    with open_lines(path) as lines:
        scan = 0
        while lines.peek_words():
            yield from _scan_pieces(lines, scan, size)
            scan += 1


def _scan_pieces(lines: Lines, scan: int, size: int) -> Iterator[Piece]:
    count = _grid_size(lines, "columns") * _grid_size(lines, "rows")
    position, *_axes = (_header_row(lines, 3) for _ in range(4))
    transform = np.array([_header_row(lines, 4) for _ in range(4)])  # For row vectors: its last row is the shift.
    if not np.allclose(transform[:, 3], (0, 0, 0, 1)):
        raise InputError(f"line {lines.number}: the scan's 4 × 4 transform must have 0 0 0 1 as its last column")
    rotation, shift = transform[:3, :3], transform[3, :3]
    scanner = Scanner(position if position.any() else shift, in_own_frame=True)
    width = max(len(lines.peek_words()), 3) if count else 3
    colors, normals = (columns if width > max(columns) else [] for columns in (_COLOR_COLUMNS, _NORMAL_COLUMNS))
    for rows in read_rows(lines, Layout([0, 1, 2, *colors, *normals], width), count, size):
        points = rows[:, :3] @ rotation + shift
        points[~rows[:, :3].any(axis=1)] = np.nan
        turned = known_normals(rows[:, 6:] @ rotation) if normals else None
        yield Piece(points, turned, rows[:, 3:6].copy() if colors else None, scanner=scanner, scan=scan)


def _grid_size(lines: Lines, what: str) -> int:
    words = lines.take_words()
    if len(words) != 1 or not words[0].isdecimal():
        raise InputError(f"line {lines.number}: expected the number of {what} of a PTX scan")
    return int(words[0])


def _header_row(lines: Lines, size: int) -> Floats:
    words = lines.take_words()
    return to_numbers(words, size, f"line {lines.number} of the PTX header")
