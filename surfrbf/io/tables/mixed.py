"""Every column of a table, as numbers where all its cells are numbers or missing, and otherwise as text."""

import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.tables.cells import cell_value
from surfrbf.io.tables.lines import Lines
from surfrbf.io.tables.quoting import records
from surfrbf.io.tables.rows import Layout, WidthError, split_row

Cells = Floats | Sequence[str]  # Numbers, with NaN where missing, or text.

# Characters parsed at a time. A block that Polars cannot take is read row by row, in a fraction of a second.
BLOCK_CHARACTERS = 1 << 22
# A shorter table is read row by row in less time than Polars takes to import.
BULK_CHARACTERS = 3_000_000


@dataclass
class _Block:
    text: str  # Kept, since a later block may show that a column of numbers is one of labels, such as 007.
    in_bulk: bool
    columns: list[Cells]


def read_columns(lines: Lines, layout: Layout, keep_empty: bool = False) -> list[Cells]:
    """The rest of the lines, by column. With `keep_empty`, a row of empty cells counts as a row."""
    blocks: list[_Block] = []
    first = lines.number + 1
    while text := lines.take_text(BLOCK_CHARACTERS):
        in_bulk = bool(blocks) or len(text) >= BULK_CHARACTERS
        columns = _bulk_columns(text, layout) if in_bulk else None
        if columns is None:
            whole = list(records(io.StringIO(text), layout.separator, first, lines))
            texts = _split_columns(whole, layout, keep_empty, sum(len(block.columns[0]) for block in blocks))
            blocks.append(_Block("".join(whole), False, [_typed(cells, layout.decimal) for cells in texts]))
        else:
            blocks.append(_Block(text, True, columns))
        first = lines.number + 1
    worded = {index for block in blocks for index, cells in enumerate(block.columns) if not _is_numeric(cells)}
    for block in blocks:
        if late := [index for index in worded if _is_numeric(block.columns[index])]:
            for index, cells in zip(late, _as_text(block, late, layout, keep_empty), strict=True):
                block.columns[index] = cells
    pieces = zip(*(block.columns for block in blocks), strict=True)
    return [list(chain(*parts)) if index in worded else np.concatenate(parts) for index, parts in enumerate(pieces)]


def _is_numeric(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray)


def _bulk_columns(text: str, layout: Layout) -> list[Cells] | None:
    from surfrbf.io.tables import bulk

    frame = bulk.split_block(text, layout)
    return None if frame is None else [*bulk.typed_columns(frame, layout.decimal)]


def _as_text(block: _Block, indices: list[int], layout: Layout, keep_empty: bool) -> list[Sequence[str]]:
    if block.in_bulk:
        from surfrbf.io.tables import bulk

        if (frame := bulk.split_block(block.text, layout)) is not None:
            return [bulk.texts(frame.to_series(index)) for index in indices]
    columns = _split_columns(records(io.StringIO(block.text), layout.separator, 1), layout, keep_empty, 0)
    return [columns[index] for index in indices]


def _split_columns(whole: Iterable[str], layout: Layout, keep_empty: bool, rows_before: int) -> list[Sequence[str]]:
    flat: list[str] = []
    width = layout.width or 1
    try:
        for record in whole:
            cells = split_row(record, layout)
            if cells is not None and (keep_empty or any(cells)):
                flat += cells
    except WidthError as error:
        row, amount = rows_before + len(flat) // width + 1, "fewer" if error.is_short else "more"
        raise InputError(
            f"row {row:,} has {amount} cells than the header's {width}; fix it, or give --separator"
        ) from error
    return [flat[index::width] for index in range(width)]


def _typed(cells: Sequence[str], decimal: str | None) -> Cells:
    if decimal != "," and "_" not in "".join(cells):  # Then float() reads as `plain_number` does.
        try:
            numbers = np.fromiter(map(float, cells), np.float64, len(cells))
            return cells if np.isinf(numbers).any() else numbers
        except ValueError:
            pass
    values = []
    for cell in cells:
        value = cell_value(cell, decimal)
        if value is None or math.isinf(value):
            return cells
        values.append(value)
    return np.array(values)
