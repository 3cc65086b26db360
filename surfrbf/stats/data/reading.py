"""Tables from delimited text. DuckDB finds the separator and parses; typing is ours, so that no slip goes unseen."""

import glob
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np

from surfrbf.core.arrays import Flags
from surfrbf.errors import InputError, OptionError
from surfrbf.stats.data.cells import MISSING_NUMBER, to_number
from surfrbf.stats.data.header import Header, Row, find_decimal, find_header
from surfrbf.stats.data.quotes import check_quotes
from surfrbf.stats.data.table import Column, Table, checked, column_from_text, unique_names

MOST_COLUMNS = 5000
_HEAD_ROWS = 500
_SNIFFED_ROWS = 2048
_PARALLEL_BYTES = 10_000_000  # Below this, one thread reads as fast.
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# No cell equals `nullstr`, so an empty cell is empty text, and only one that a short row lacks is NULL.
_AS_TEXT = """header=false, comment='', quote='"', escape='"', null_padding=true, strict_mode=false,
    nullstr=chr(1), hive_partitioning=false"""
_FIRST_LOOK = ", max_line_size=2000000, buffer_size=4000000"  # DuckDB's own buffer of 32 MB is slow to fill.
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
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\0\1'):
        raise OptionError(f"the separator must be one character, tab or space, not {separator!r}")
    if decimal not in (None, ".", ","):
        raise OptionError(f"the decimal mark must be . or , and not {decimal!r}")
    if Path(path).suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path}: is a workbook; save the sheet as CSV")
    try:
        with _as_utf8_file(Path(path), encoding) as plain, duckdb.connect(config=dict(_OFFLINE)) as database:
            database.execute("SET enable_progress_bar = false")
            return _read(_Source(database, plain), separator, decimal, every_row)
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except (duckdb.Error, UnicodeError, InputError) as error:
        raise InputError(f"{path}: {_cause(error, encoding)}") from error


def _cause(error: Exception, encoding: str | None) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, UnicodeError):
        return f"is not {encoding or 'UTF-8'} text; give its --encoding, such as cp1252 or utf-16"
    if "unicode" in str(error).lower():  # The sniffer also says so when a wrong separator cuts a letter in two.
        return "seems not to be UTF-8 text; give its --encoding, such as cp1252, or else its --separator"
    return f"cannot be read as a table; check its quotes, or give --separator ({str(error).splitlines()[0]})"


@contextmanager
def _as_utf8_file(path: Path, encoding: str | None) -> Iterator[Path]:
    """The file, or a copy if it is a pipe or in another encoding: it is read more than once."""
    try:
        stream = path.open(encoding=encoding or "utf-8", newline="")
    except LookupError as error:
        raise OptionError(f"unknown encoding {encoding!r}") from error
    with stream:
        if path.is_file() and encoding is None:
            stream.read(_SNIFFED_ROWS)  # Raises for most text that is not UTF-8, with a clearer cause than DuckDB's.
            yield path
            return
        with tempfile.TemporaryDirectory(prefix="surfrbf-") as folder:
            with (copy := Path(folder) / "table.csv").open("w", encoding="utf-8", newline="") as target:
                shutil.copyfileobj(stream, target)
            yield copy


@dataclass
class _Source:
    """A file as rows of text cells c0, c1 and so on."""

    database: duckdb.DuckDBPyConnection
    path: Path
    separator: str = ","
    width: int = 1
    parallel: bool = False  # DuckDB cannot split a file whose cells hold line breaks.

    def sniff(self, separator: str | None) -> list[Row]:
        """Set the separator and the width, and return the first rows."""
        given = f", delim={_literal(separator)}" if separator else ""
        options = f"{_AS_TEXT}, all_varchar=true, parallel=false, sample_size={_SNIFFED_ROWS}{given}{_FIRST_LOOK}"
        query = f"SELECT Delimiter, len(Columns) FROM sniff_csv({self._name()}, {options})"
        self.separator, self.width = self.database.execute(query).fetchall()[0]
        if self.width > MOST_COLUMNS:
            raise InputError(f"has {self.width:,} columns, and the limit is {MOST_COLUMNS:,}")
        self.width += 1  # To notice a later row that is too long.
        rows = self.select("*", _FIRST_LOOK).limit(_HEAD_ROWS).fetchall()
        return [[cell for cell in row if cell is not None] or [""] for row in rows]

    def select(self, what: str, tuning: str = "") -> duckdb.DuckDBPyRelation:
        columns = {f"c{index}": "VARCHAR" for index in range(self.width)}
        options = f"{_AS_TEXT}, skip=0, delim={_literal(self.separator)}, parallel={self.parallel}, columns={columns}"
        return self.database.sql(f"SELECT {what} FROM read_csv({self._name()}, auto_detect=false, {options}{tuning})")

    def texts(self, indices: list[int]) -> list[np.ndarray]:
        what = ", ".join(f"coalesce(c{index}, '')" for index in indices)
        return [np.asarray(column) for column in self.select(what).fetchnumpy().values()] if indices else []

    def _name(self) -> str:
        return _literal(glob.escape(str(self.path.absolute())))


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _read(source: _Source, separator: str | None, decimal: str | None, every_row: bool) -> Table:
    if not source.path.stat().st_size:
        raise InputError("the file is empty")
    head = source.sniff(separator)
    header = find_header(head)
    if separator is None and (mark := _overlooked_separator(head, header)):
        head = source.sniff(mark)
        header = find_header(head)
    check_quotes(source.path, source.separator)
    if not header.present:
        log.warning("the table has no header, so its columns are named x1 to x%d", len(header.names))
    has_breaks = any("\n" in cell or "\r" in cell for row in head for cell in row)
    source.parallel = source.path.stat().st_size > _PARALLEL_BYTES and not has_breaks
    decimal = decimal or find_decimal(head[header.first_row :], source.separator)
    if source.parallel:
        with suppress(duckdb.Error):  # A later cell may hold a line break.
            return _read_body(source, header, decimal, every_row)
    return _read_body(replace(source, parallel=False), header, decimal, every_row)


def _overlooked_separator(head: list[Row], header: Header) -> str | None:
    """The sniffer takes the mark that makes the most columns, which in `1,5;2,5` is the decimal comma."""
    rows = ["".join(row).strip() for row in head[header.first_row - header.present :] if "".join(row).strip()]
    marks = ";\t ," if len(header.names) == 1 else ";\t"
    if mark := next((mark for mark in marks if all(mark in row for row in rows)), None):
        return mark
    # One column of such numbers looks like two under a title.
    title, cells = head[header.first_row - 1], head[header.first_row :]
    is_split = not header.present and header.first_row == len(title) == 1
    return ";" if is_split and all(to_number(",".join(row), ",") is not None for row in cells if any(row)) else None


def _read_body(source: _Source, header: Header, decimal: str, every_row: bool) -> Table:
    numbers = _numbers(source, header, decimal)
    blank = [np.ma.getmaskarray(column) for column in numbers[:-1]]
    kept = _data_rows(blank, numbers[-1], header)
    if every_row:
        kept[header.first_row :] |= ~numbers[-1][header.first_row :]
    used = [index for index, name in enumerate(header.names) if name or not blank[index][kept].all()]
    values = {index: np.ma.filled(numbers[index], np.nan) for index in used}
    worded = [index for index in used if (np.isinf(values[index]) & kept).any()]
    texts = dict(zip(worded, source.texts(worded), strict=True))
    if not every_row and any(_ends_in_total(text[kept]) for text in texts.values()):
        log.warning("the last row is a total, so it is left out")
        kept[np.flatnonzero(kept)[-1]] = False
    # As in R, `no` comes before `Yes`. Arrays keep scikit-learn's order, which its scorers rely on.
    columns = {index: column_from_text(text[kept], decimal, str.casefold) for index, text in texts.items()}
    rows = slice(header.first_row, None) if kept[header.first_row :].all() else kept  # A slice copies nothing.
    columns |= {index: Column(values[index][rows]) for index in used if index not in texts}
    names = unique_names(header.names[index] or f"column {index + 1}" for index in used)
    return Table(
        {name: checked(columns[index], name) for name, index in zip(names, used, strict=True)}, int(kept.sum())
    )


def _ends_in_total(cells: np.ndarray) -> bool:
    return len(cells) > 1 and cells[-1].strip(" :").lower() in _TOTALS and cells[-1] not in cells[:-1]


def _numbers(source: _Source, header: Header, decimal: str) -> list[np.ndarray]:
    """Each column, masked where blank, NaN where missing and infinite where text; then which rows are short."""
    missing = ", ".join(map(_literal, MISSING_NUMBER))
    cells = [f"c{index}" for index in range(source.width)]
    spelled = "{0}" if decimal == "." else "replace(replace({0}, '.', 'x'), ',', '.')"
    columns = [
        f"""coalesce(try_cast({spelled.format(cell)} AS DOUBLE), CASE WHEN {cell} IS NULL OR trim({cell}) = '' THEN NULL
        WHEN lower(trim({cell})) IN ({missing}) THEN 'nan'::DOUBLE ELSE 'inf'::DOUBLE END) AS {cell}_number"""
        for cell in cells
    ]
    last = max(index for index, name in enumerate(header.names) if name or not index)
    return [
        np.asanyarray(column)
        for column in source.select(", ".join([*columns, f"c{last} IS NULL"])).fetchnumpy().values()
    ]


def _data_rows(blank: list[Flags], short: Flags, header: Header) -> Flags:
    """The rows below the header that are not empty. Each must have as many cells as the header."""
    kept, width = ~np.all(blank, axis=0), len(header.names)
    kept[: header.first_row] = False
    if not kept.any():
        raise InputError("has a header but no rows")
    for faulty, amount in ((short & kept, "fewer"), (~np.all(blank[width:], axis=0) & kept, "more")):
        if faulty.any():
            row = kept[: faulty.argmax() + 1].sum()
            raise InputError(f"row {row:,} has {amount} cells than the header's {width}; fix it, or give --separator")
    return kept
