"""Columns of predictions to a CSV file."""

from pathlib import Path

import numpy as np
import polars as pl

from surfrbf.io.output import replacing
from surfrbf.io.tables.cells import to_number


def write_predictions(columns: dict[str, np.ndarray], path: str | Path) -> None:
    """Whole or not at all. A missing prediction is an empty cell. Raises OutputError."""
    frame = pl.DataFrame([_series(name, values) for name, values in columns.items()])
    with replacing(path) as stream:
        # With one column, an empty cell would be an empty line, which readers skip.
        frame.write_csv(stream, null_value='""' if len(columns) == 1 else "")


def _series(name: str, values: np.ndarray) -> pl.Series:
    if values.dtype.kind == "f":
        return pl.Series(name, values, nan_to_null=True)
    texts = {label: None if label is None else _escape_formula(str(label)) for label in set(values.tolist())}
    return pl.Series(name, [texts[label] for label in values.tolist()], pl.String)


def _escape_formula(label: str) -> str:
    """A label that a spreadsheet would run as a formula gets the apostrophe that marks text."""
    return f"'{label}" if len(label) > 1 and label[0] in "=+-@" and to_number(label) is None else label


def count_empty(values: np.ndarray) -> int:
    return int(np.isnan(values).sum()) if values.dtype.kind == "f" else values.tolist().count(None)
