"""Text tables with one point a row: XYZ, CSV, ASC, TXT and PTS."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.columns import POINT_NAMES, find_triple, plain_name, useful_columns
from surfrbf.io.formats.pieces import Piece, piece_from_columns, repeatable
from surfrbf.io.formats.text import expect_end, to_count
from surfrbf.io.formats.unnamed import guess_columns
from surfrbf.io.tables.cells import is_text, quoted
from surfrbf.io.tables.decimal_mark import UnclearMarkError
from surfrbf.io.tables.head import Head, read_head
from surfrbf.io.tables.lines import Lines, open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout
from surfrbf.io.tables.separator import COMMENT
from surfrbf.io.tables.subject import Subject

_POINTS = Subject(3, lambda names: bool(find_triple(names, POINT_NAMES)))
_DEGREES = {"lat", "latitude", "lon", "long", "longitude"}
# An Esri ASCII grid gives its cell size within its six lines of header.
_GRID_HEADER_LINES = 6


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """The rows after any titles. Columns go by the header's names or, without one, by their values."""
    again = repeatable(partial(_batches, path, size), size)
    guess = cache(lambda: guess_columns((rows for *_, rows in again()), path))
    for names, columns, rows in again():
        yield piece_from_columns(names, dict(zip(columns, rows.T, strict=True))) if names else guess().piece(rows)


def _batches(path: Path, size: int) -> Iterator[tuple[list[str] | None, list[int], Floats]]:
    """The header's names if they are known ones, the positions of the columns read, and up to `size` rows of those."""
    with open_lines(path) as lines:
        if any(line.lower().startswith("cellsize") for line in lines.peek(_GRID_HEADER_LINES)):
            raise InputError("it is an Esri ASCII grid, not a table of points; export the grid as XYZ")
        head = read_head(lines, subject=_POINTS)
        names = head.names if head.names and _POINTS.recognizes(head.names) else None
        if names and not any(not is_text(cell) for row in head.rows for cell in row):
            raise InputError("no row of numbers follows its header")
        columns = useful_columns(names) if names else _leading_numbers(head, lines.number + 1)
        try:
            layout = head.layout(columns)
        except UnclearMarkError as error:
            advice = "save it with commas between cells, a decimal point, and no thousands separator"
            raise InputError(f"{error}; {advice}") from error
        for rows in _read_blocks(lines, layout, _announced_count(head.preamble), size):
            yield names, columns, rows


def _leading_numbers(head: Head, line_number: int) -> list[int]:
    """The columns to read in a table that does not name x, y and z: the numbers at the start of its first row."""
    row = head.rows[0] if head.rows else ()
    if len(row) < _POINTS.numbers or all(map(is_text, row)):
        raise InputError(
            "not a table of points: it has no header naming x, y and z, and no row starting with 3 numbers"
        )
    if head.names and head.header_line.strip() == head.preamble[-1] and all(head.names[1:]):
        if _DEGREES.intersection(map(plain_name, head.names)):
            raise InputError("its coordinates are degrees of latitude and longitude; project them to meters first")
        if len(row) == len(head.names) > _POINTS.numbers and not COMMENT.match(head.header_line):
            raise InputError(f"the header {quoted(head.header_line)} does not say which columns are x, y and z")
    if is_text(row[0]):
        raise InputError(
            f"line {line_number}: {quoted(row[0])} is not a number; add a header that names the columns x, y and z"
        )
    columns = list(range(min(len(row), head.width)))
    if head.separator in ("\t", " "):  # Repeated to line up the columns.
        filled = [index for index in columns if any(any(other[index : index + 1]) for other in head.rows)]
        columns = filled if len(filled) >= _POINTS.numbers else columns
    ends = (count for count, index in enumerate(columns) if not row[index] or is_text(row[index]))
    return columns[: next((count for count in ends if count >= _POINTS.numbers), None)]


def _announced_count(preamble: Sequence[str]) -> int | None:
    """The number that stands alone just above the data, as in PTS and CloudCompare's files."""
    return to_count(preamble[-1], "points") if preamble and preamble[-1].isdecimal() else None


def _read_blocks(lines: Lines, layout: Layout, count: int | None, size: int) -> Iterator[Floats]:
    """All rows. A file that counts its rows may go on with further counted blocks, one for each scan."""
    yield from read_rows(lines, layout, count, size)
    if count is not None:
        while len(words := lines.peek_words()) == 1 and words[0].isdecimal():
            count = to_count(lines.take_words()[0], "points")
            yield from read_rows(lines, layout, count, size)
        expect_end(lines, count)
