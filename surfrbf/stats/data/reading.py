"""Tables from delimited text, with each column typed as numbers or labels."""

import logging
from pathlib import Path

import numpy as np

from surfrbf.errors import InputError, OptionError
from surfrbf.io.tables.cells import quoted
from surfrbf.io.tables.decimal_mark import UnclearMarkError
from surfrbf.io.tables.head import BinaryError, read_head
from surfrbf.io.tables.lines import ENCODING, Lines, open_lines
from surfrbf.io.tables.mixed import Cells, read_columns
from surfrbf.stats.data.table import Column, Table, checked, column_from_text, unique_names

MOST_COLUMNS = 5000  # Models hold dense matrices whose size grows with its square.
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_TOTALS = ("total", "totals", "grand total", "sum")
_WORKBOOKS = (".xlsx", ".xls", ".ods")

log = logging.getLogger(__name__)


def read_table(
    path: str | Path,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    every_row: bool = False,
) -> Table:
    """Read a CSV file or its like. None detects the separator and the decimal mark, and means UTF-8.

    With `every_row`, rows of empty cells and a last row of totals stay, so that predictions line up with the file.
    """
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
        raise OptionError(f"the separator must be one character, tab or space, not {separator!r}")
    if decimal not in (None, ".", ","):
        raise OptionError(f"the decimal mark must be . or , and not {decimal!r}")
    try:
        "".encode(encoding or ENCODING)
    except (LookupError, UnicodeError) as error:
        raise OptionError(f"unknown encoding {encoding!r}") from error
    if Path(path).suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path}: is a workbook; save the sheet as CSV")
    try:
        with open_lines(Path(path), encoding or ENCODING, "strict") as lines:
            return _read(lines, separator, decimal, every_row)
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except (UnicodeError, BinaryError) as error:
        advice = "give its --encoding, such as cp1252 or utf-16"
        raise InputError(f"{path}: is not {encoding or 'UTF-8'} text; {advice}") from error
    except UnclearMarkError as error:
        raise InputError(f"{path}: {error}; give --decimal , or --decimal .") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _read(lines: Lines, separator: str | None, decimal: str | None, every_row: bool) -> Table:
    head = read_head(lines, separator)
    if head.width > MOST_COLUMNS:
        raise InputError(f"has {head.width:,} columns, and the limit is {MOST_COLUMNS:,}")
    if not head.rows:
        raise InputError("has a header but no rows")
    if head.names is None:
        log.warning("the table has no header, so its columns are named x1 to x%d", head.width)
    for note in head.notes:
        log.warning("the line %s below the header holds no data, so it is left out", quoted(note))
    layout = head.layout(decimal=decimal)
    given = head.names or [f"x{index + 1}" for index in range(head.width)]
    found = zip(given, read_columns(lines, layout, keep_empty=every_row), strict=True)
    used = [
        (name or f"column {index + 1}", cells)
        for index, (name, cells) in enumerate(found)
        if name or not _is_empty(cells)
    ]
    if not every_row and any(_ends_in_total(cells) for _, cells in used):
        log.warning("the last row is a total, so it is left out")
        used = [(name, cells[:-1]) for name, cells in used]
    names = unique_names(name for name, _ in used)
    columns = [_column(cells, layout.decimal or ".") for _, cells in used]
    typed = {name: checked(column, name) for name, column in zip(names, columns, strict=True)}
    return Table(typed, len(columns[0].values))


def _column(cells: Cells, decimal: str) -> Column:
    # As in R, `no` comes before `Yes`. Arrays keep scikit-learn's order, which its scorers rely on.
    return Column(cells) if isinstance(cells, np.ndarray) else column_from_text(cells, decimal, str.casefold)


def _is_empty(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and bool(np.isnan(cells).all())


def _ends_in_total(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray) or len(cells) < 2:
        return False
    return cells[-1].strip(" :").lower() in _TOTALS and cells[-1] not in cells[:-1]
