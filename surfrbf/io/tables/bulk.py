"""Blocks of well-formed rows, split and converted by Polars on every core."""

import math

import numpy as np
import polars as pl

from surfrbf.core.arrays import Floats
from surfrbf.io.tables.cells import cell_value
from surfrbf.io.tables.rows import Layout


def split_block(text: str, layout: Layout) -> pl.DataFrame | None:
    """The cells as text, null where empty. None unless each row is full, not empty, and quoted as RFC 4180 says."""
    separator, width = layout.separator or " ", layout.width or 1
    has_quotes = '"' in text
    if not separator.isascii() or (layout.separator is None and "\t" in text):
        return None
    if has_quotes and not _is_well_quoted(text, separator):
        return None
    data = text.encode()
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    try:
        frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:  # Such as a row that is too long.
        return None
    # Polars pads a short row, so only the count of separators shows one.
    spare = np.count_nonzero(np.frombuffer(data, np.uint8) == ord(separator)) - (width - 1) * frame.height
    if spare and has_quotes:
        spare -= sum(frame.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
    is_blank = pl.all().fill_null("").str.strip_chars() == ""
    if spare or frame.width != width or (layout.separator is None and any(frame.null_count().row(0))):
        return None
    suspects = frame.filter(pl.first().fill_null("").str.strip_chars() == "")
    return None if suspects.select(pl.all_horizontal(is_blank).any()).item() else frame


def typed_columns(frame: pl.DataFrame, decimal: str | None) -> list[Floats | list[str]]:
    """Numbers where a column's cells are all numbers or missing, and otherwise text."""
    cells = pl.all()
    if decimal == ",":
        cells = cells.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    numbers = frame.select(cells.cast(pl.Float64, strict=False))
    return [_completed(text, plain, decimal) for text, plain in zip(frame, numbers, strict=True)]


def texts(column: pl.Series) -> list[str]:
    return column.fill_null("").str.strip_chars().to_list()


def _completed(column: pl.Series, plain: pl.Series, decimal: str | None) -> Floats | list[str]:
    """Polars converts only plain finite numbers. `cell_value` decides on each distinct cell of the rest."""
    numbers = plain.to_numpy(writable=True)
    rows = np.flatnonzero(~np.isfinite(numbers))
    if not len(rows):
        return numbers
    if cell_value((column[int(rows[0])] or "").strip(), decimal) is None:  # Spares a column of labels the rest.
        return texts(column)
    cells = texts(column.gather(rows))
    values = {cell: cell_value(cell, decimal) for cell in set(cells)}
    if any(value is None or math.isinf(value) for value in values.values()):
        return texts(column)
    numbers[rows] = [values[cell] for cell in cells]
    return numbers


def _is_well_quoted(text: str, separator: str) -> bool:
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n{mark}]*)'
    return bool(pl.Series([text]).str.contains(rf"\A(?:{cell}[\n{mark}])*{cell}\z").item())
