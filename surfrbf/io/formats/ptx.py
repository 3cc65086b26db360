"""PTX: one or more gridded scans, each in its scanner's frame, after a ten-line header that places it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.columns import color_bytes
from surfrbf.io.formats.text import to_numbers
from surfrbf.io.formats.viewpoints import viewpoints_for
from surfrbf.io.merge import merge_clouds
from surfrbf.io.tables.lines import Lines, open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout

# A row is x y z intensity, then optionally red green blue, then optionally a normal.
_COLOR_COLUMNS = [4, 5, 6]


def read(path: Path) -> Cloud:
    """All scans, placed. A ray with no return, which the file gives as 0 0 0, becomes a NaN row."""
    scans = []
    with open_lines(path) as lines:
        while lines.peek_words():
            scans.append(_read_scan(lines))
    return merge_clouds(scans)


def _read_scan(lines: Lines) -> Cloud:
    count = _grid_size(lines, "columns") * _grid_size(lines, "rows")
    position, *_axes = (_header_row(lines, 3) for _ in range(4))
    transform = np.array([_header_row(lines, 4) for _ in range(4)])  # For row vectors: its last row is the shift.
    if not np.allclose(transform[:, 3], (0, 0, 0, 1)):
        raise InputError(f"line {lines.number}: the scan's 4 × 4 transform must have 0 0 0 1 as its last column")
    rows = _read_points(lines, count)
    points = rows[:, :3] @ transform[:3, :3] + transform[3, :3]
    points[~rows[:, :3].any(axis=1)] = np.nan
    cloud = Cloud(points, colors=color_bytes(rows[:, 3:]) if rows.shape[1] > 3 else None)
    scanner = position if position.any() else transform[3, :3]
    return replace(cloud, viewpoints=viewpoints_for(points, scanner, in_sensor_frame=True))


def _read_points(lines: Lines, count: int) -> Floats:
    """(n, 3) coordinates, or (n, 6) with colors."""
    width = max(len(lines.peek_words()), 3) if count else 3
    colors = _COLOR_COLUMNS if width > max(_COLOR_COLUMNS) else []
    return read_rows(lines, Layout([0, 1, 2, *colors], width), count)


def _grid_size(lines: Lines, what: str) -> int:
    words = lines.take_words()
    if len(words) != 1 or not words[0].isdecimal():
        raise InputError(f"line {lines.number}: expected the number of {what} of a PTX scan")
    return int(words[0])


def _header_row(lines: Lines, size: int) -> Floats:
    words = lines.take_words()
    return to_numbers(words, size, f"line {lines.number} of the PTX header")
