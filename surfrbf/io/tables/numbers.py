"""Chosen columns of numbers: parsed in bulk by NumPy, with every fault traced to its line."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.columns import stack
from surfrbf.io.records import WHOLE, truncated
from surfrbf.io.tables.cells import cell_value, plain_number, quoted
from surfrbf.io.tables.lines import Lines
from surfrbf.io.tables.quoting import is_open, records
from surfrbf.io.tables.rows import Layout, split_row

# Lines parsed by one call. A block that NumPy refuses is read again line by line, so blocks are kept small.
LINES_PER_BLOCK = 8192


def read_rows(lines: Lines, layout: Layout, count: int | None = None, size: int = WHOLE) -> Iterator[Floats]:
    """The next `count` rows, or all that are left, as (n, columns) with n up to `size`.

    Blank lines and comments are not rows.
    """
    blocks: list[Floats] = []
    found, held, most = 0, 0, WHOLE if count is None else count
    while block := lines.take(min(LINES_PER_BLOCK, most - found, size - held)):
        blocks.append(parse_rows(block, layout, lines.number - len(block) + 1, lines))
        found, held = found + len(blocks[-1]), held + len(blocks[-1])
        if held == size:
            yield np.concatenate(blocks)
            blocks, held = [], 0
    if count is not None and found < count:
        raise truncated(count, found)
    if held:
        yield np.concatenate(blocks)


def parse_rows(
    block: Sequence[str], layout: Layout, first_number: int, more: Iterable[str] = (), unit: str = "line"
) -> Floats:
    """The rows in `block` as (n, columns). Messages count its lines from `first_number`, and call each a `unit`.

    If the block ends inside a quoted cell, the rest of that row is taken from `more`.
    """
    try:
        return _parse_in_bulk(block, layout)
    except ValueError:
        pass
    values: list[float | None] = []
    number = first_number
    for record in records(block, layout.separator, first_number, more):
        try:
            values += _parse_record(record, layout)
        except InputError as error:
            raise InputError(f"{unit} {number}: {error}") from error
        number += record.count("\n") or 1
    return np.array(values).reshape(-1, len(layout.columns))


def _parse_in_bulk(block: Sequence[str], layout: Layout) -> Floats:
    """Raises ValueError unless every row is plain."""
    plain = block
    if layout.decimal == ",":
        text = "".join(block)
        if "." in text or layout.separator == ",":
            raise ValueError("only cell by cell can decimal commas be told from other marks")
        plain = text.replace(",", ".").split("\n")
    # Unwanted cells are kept as one character each: they may hold anything, and still count toward the width.
    cells = layout.columns if layout.width is None else range(layout.width)
    dtype = [(str(index), "f8" if index in layout.columns else "U1") for index in cells]
    usecols = layout.columns if layout.width is None else None
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A block may be all blank lines.
        rows = np.loadtxt(
            plain, dtype, comments=None, delimiter=layout.separator, quotechar='"', usecols=usecols, ndmin=1
        )
    if block and (is_open(block[-1], layout.separator) or (len(rows) < len(block) and '"' in "".join(block))):
        raise ValueError("NumPy lets a stray quote swallow the rows below it")
    return stack([rows[str(index)] for index in layout.columns], np.float64)


def _parse_record(record: str, layout: Layout) -> list[float | None]:
    cells = split_row(record, layout)
    if cells is None or not any(cells):
        return []
    values = [cell_value(cells[index], layout.decimal) for index in layout.columns]
    if None in values:
        cell = cells[layout.columns[values.index(None)]]
        has_marks = plain_number(re.sub(r"[.,'\s]", "", cell)) is not None
        advice = "; use a decimal point throughout, and no thousands separator" if has_marks else ""
        raise InputError(f"{quoted(cell)} is not a number{advice}")
    return values
