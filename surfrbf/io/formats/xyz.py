"""Text tables with one point a row: XYZ, CSV, ASC, TXT and PTS."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.columns import POINT_NAMES, UNIT, cloud_from_columns, find_triple, plain_name, useful_columns
from surfrbf.io.formats.unnamed import cloud_from_unnamed
from surfrbf.io.text import (
    MISSING,
    Layout,
    Lines,
    expect_end,
    open_lines,
    quoted,
    read_rows,
    split_cells,
    to_count,
    to_number,
)

# Titles, comments and the header must end within this many lines.
HEAD_LINES = 1000
# The earlier wins a tie. The comma is last, since beside any other separator it is a decimal mark.
_SEPARATORS = (";", "|", "\t", None, ",")
_COMMENT = re.compile(r"\s*(?:#+|//|%)\s*(?:\w+: )?")
_GROUPED = re.compile(r"-?\d{1,3}([.,'\s]\d{3})+[.,]\d+")
_DEGREES = {"lat", "latitude", "lon", "long", "longitude"}


def read(path: Path) -> Cloud:
    """The rows after any titles. Columns go by the header's names or, without one, by their values."""
    with open_lines(path) as lines:
        head = lines.peek(HEAD_LINES)
        start, separator = _find_first_row(head)
        preamble, sample = lines.take(start), [line for line in head[start:] if not _COMMENT.match(line)]
        cells = split_cells(sample[0].partition(" # ")[0], separator)
        names = _find_names(preamble, separator, cells)
        columns = useful_columns(names) if names else _leading_numbers(cells, start + 1)
        layout = Layout(columns, len(names or cells), separator)
        layout = replace(layout, decimal_comma=_has_decimal_commas(sample, layout))
        rows = _read_blocks(lines, layout, _announced_count(preamble))
    if names:
        return cloud_from_columns(names, dict(zip(columns, rows.T, strict=True)))
    return cloud_from_unnamed(rows, path)


def _find_first_row(head: Sequence[str]) -> tuple[int, str | None]:
    """The position of the first line of data, and its separator."""
    has_header = False
    for index, line in enumerate(head):
        if "\0" in line:
            raise InputError("not a table of points in UTF-8 text: it holds binary data, or is saved as UTF-16")
        if line.lower().startswith("cellsize"):
            raise InputError("it is an Esri ASCII grid, not a table of points; export the grid as XYZ")
        scores = [_count_numbers(split_cells(line, separator), has_header) for separator in _SEPARATORS]
        # Two numbers are enough, so that a faulty first row is reported and not taken for a title.
        if max(scores) >= 2 and not _COMMENT.match(line):
            return index, _SEPARATORS[scores.index(max(scores))]
        has_header = has_header or bool(_point_names(line))
    if has_header:
        raise InputError("no row of numbers follows its header")
    raise InputError("not a table of points: it has no header naming x, y and z, and no row starting with 3 numbers")


def _count_numbers(cells: Sequence[str], has_header: bool) -> int:
    """How many of the cells that could be coordinates are numbers; 0 if the line is not split into a row."""
    if len(cells) < 3 or any(cell.endswith(",") and _is_number(cell) for cell in cells):
        return 0
    return min(sum(map(_is_number, cells if has_header else cells[:3])), 3)


def _is_number(cell: str) -> bool:
    """With either decimal mark. One with thousands separators counts too, and is refused when its row is read."""
    return to_number(cell.replace(",", ".")) is not None or bool(_GROUPED.fullmatch(cell))


def _point_names(line: str, preferred: str | None = None) -> list[str]:
    """The cells of a line that names the coordinates, or an empty list."""
    marker = _COMMENT.match(line)
    line = UNIT.sub("", line[marker.end() if marker else 0 :])
    separators = [preferred] if preferred else []
    splits = (split_cells(line, separator) for separator in (*separators, ";", "|", "\t", ",", None))
    return next((names for names in splits if find_triple(names, POINT_NAMES)), [])


def _find_names(preamble: Sequence[str], separator: str | None, first_row: Sequence[str]) -> list[str]:
    """The header's names, or an empty list if only titles and comments come before the data."""
    for line in reversed(preamble):
        names = _point_names(line, separator)
        # A comment may mention x, y and z without being the header.
        if names and (not _COMMENT.match(line) or len(names) == len(first_row)):
            return names
    last = next((line for line in reversed(preamble) if line.strip()), "")
    names = split_cells(last, separator)
    if len(names) == len(first_row) and all(names[1:]):
        if _DEGREES.intersection(map(plain_name, names)):
            raise InputError("its coordinates are latitude and longitude; project them to meters first")
        if len(names) > 3 and not _COMMENT.match(last):
            raise InputError(f"the header {quoted(last)} does not say which columns are x, y and z")
    return []


def _leading_numbers(cells: Sequence[str], line_number: int) -> list[int]:
    """The columns to read in a table without a header: the numbers at the start of its first row."""
    if cells[0].lower() not in MISSING and not _is_number(cells[0]):
        raise InputError(
            f"line {line_number}: {quoted(cells[0])} is not a number; add a header that names the columns x, y and z"
        )
    count = next((index for index, cell in enumerate(cells) if index >= 3 and not _is_number(cell)), len(cells))
    return list(range(count))


def _has_decimal_commas(sample: Sequence[str], layout: Layout) -> bool:
    if "," not in "".join(sample) or (layout.separator == "," and '"' not in "".join(sample)):
        return False
    rows = (split_cells(line, layout.separator) for line in sample)
    cells = [row[index] for row in rows for index in layout.columns if index < len(row)]
    with_comma = [cell for cell in cells if "," in cell]
    if not with_comma or any("." in cell for cell in cells):
        return False
    # Decimals of a fixed length would show in every coordinate, and sooner or later after a 0 or a fourth digit.
    if len(with_comma) < len(cells) and layout.separator != ";":
        is_grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in with_comma)
        if is_grouped:
            raise InputError(
                f"the comma in {quoted(with_comma[0])} may mark decimals or thousands; use a decimal point"
            )
    return True


def _announced_count(preamble: Sequence[str]) -> int | None:
    """The number that stands alone just above the data, as in PTS and CloudCompare's files."""
    last = next((line.strip() for line in reversed(preamble) if line.strip()), "")
    return to_count(last, "points") if last.isdecimal() else None


def _read_blocks(lines: Lines, layout: Layout, count: int | None) -> Floats:
    """All rows. A file that counts its rows may go on with further counted blocks, one for each scan."""
    if count is None:
        return read_rows(lines, layout)
    blocks = [read_rows(lines, layout, count)]
    while len(words := lines.peek_words()) == 1 and words[0].isdecimal():
        count = to_count(lines.take_words()[0], "points")
        blocks.append(read_rows(lines, layout, count))
    expect_end(lines, count)
    return np.concatenate(blocks)
