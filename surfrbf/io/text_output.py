"""Rows of numbers to text, formatted by polars: each float with the fewest digits that give it back exactly."""

import io
from collections.abc import Callable, Sequence
from typing import BinaryIO

from numpy.typing import NDArray

from surfrbf.core.arrays import slices

# Rows formatted at a time: enough for polars' threads, in a few tens of megabytes.
ROWS_PER_FORMAT = 1 << 16


def write_rows(stream: BinaryIO, template: str, tables: Sequence[NDArray]) -> None:
    """Write `template` and a newline for each row, with the columns of the (n, k) `tables` in place of its "{}"."""
    import polars

    for rows in slices(len(tables[0]), ROWS_PER_FORMAT):
        columns = [column for table in tables for column in table[rows].T]
        frame = polars.DataFrame({str(index): column for index, column in enumerate(columns)})
        # Through memory, because polars would wrap the stream's own errors, Ctrl-C among them, in its own.
        text = io.BytesIO()
        frame.select(polars.format(template, *frame.columns)).write_csv(text, include_header=False, quote_style="never")
        stream.write(text.getbuffer())


def write_converted(stream: BinaryIO, template: str, count: int, tables: Callable[[slice], Sequence[NDArray]]) -> None:
    """`write_rows` for tables that are made range by range, so that no large one is ever copied whole."""
    for rows in slices(count, ROWS_PER_FORMAT):
        write_rows(stream, template, tables(rows))
