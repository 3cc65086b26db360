"""Reads the top of a table: its titles, its header, and how its rows are written."""

from collections.abc import Sequence
from dataclasses import dataclass

from surfrbf.errors import InputError
from surfrbf.io.tables.cells import is_missing
from surfrbf.io.tables.decimal_mark import find_decimal
from surfrbf.io.tables.header import find_header
from surfrbf.io.tables.lines import Lines
from surfrbf.io.tables.quoting import lenient_records, split_cells
from surfrbf.io.tables.rows import Layout
from surfrbf.io.tables.separator import COMMENT, SEPARATORS, Row, find_separator
from surfrbf.io.tables.subject import Subject

# Titles, comments and the header end within a thousand lines, and some rows must follow them.
HEAD_LINES = 1100
_ANY_SEPARATOR = "".join(filter(None, SEPARATORS))


class BinaryError(InputError):
    """The file holds null characters."""


@dataclass(frozen=True)
class Head:
    """What precedes the data, and the first rows of it."""

    separator: str | None  # None is any run of white space.
    names: list[str] | None  # Empty text where a column has no name, and None if there is no header.
    width: int  # The number of columns.
    named: int | None  # The number of columns up to the last that has a name.
    header_line: str
    preamble: list[str]  # Every record above the data that is not blank, the header included.
    notes: list[str]  # The records skipped between the header and the data.
    rows: list[Row]

    def layout(self, columns: Sequence[int] = (), decimal: str | None = None) -> Layout:
        """How to read these `columns` of measurements or, without any, all columns. No `decimal` detects the mark."""
        rows = [[row[index] for index in columns if index < len(row)] for row in self.rows] if columns else self.rows
        # Whole numbers show no mark. A later 1,250 among measurements is then refused, and not taken for 1250.
        if decimal is None and not (columns and all(_is_whole(cell) for row in rows for cell in row)):
            decimal = find_decimal(rows, self.separator, bool(columns))
        return Layout(columns, self.width, self.separator, decimal, self.named)


def read_head(lines: Lines, separator: str | None = None, subject: Subject | None = None) -> Head:
    """Take the lines above the data. No `separator` detects it."""
    top = lines.peek(HEAD_LINES)
    if "\0" in "".join(top):
        raise BinaryError("not a table in UTF-8 text: it holds binary data, or is saved as UTF-16")
    if top:
        top[0] = top[0].removeprefix("\ufeff")
    if not any(line.strip() for line in top):
        raise InputError("the file is empty")
    if subject:  # Among numbers, " # " can only start a comment.
        top = [line.partition(" # ")[0] + "\n" if " # " in line and '"' not in line else line for line in top]
    separator = separator or find_separator(lenient_records(top, _ANY_SEPARATOR), subject)
    records = lenient_records(top, separator)
    rows = [split_cells(record, separator) for record in records]
    if not any(map(any, rows)):
        raise InputError("the file is empty")
    header = find_header(records, rows, separator, subject)
    above = records[: header.first_row]
    lines.take(sum(record.removesuffix("\n").count("\n") + 1 for record in above))
    # Names that the caller does not know may be a title, and then say nothing about the rows.
    binding = header.names if subject is None or subject.recognizes(header.names or ()) else None
    named = [index for index, name in enumerate(binding or ()) if name]
    below = zip(records[header.first_row :], rows[header.first_row :], strict=True)
    return Head(
        separator=separator,
        names=header.names,
        width=len(binding) if binding else header.width,
        named=named[-1] + 1 if named else None,
        header_line=records[header.place] if header.names else "",
        preamble=[record.strip() for record in above if record.strip()],
        notes=[records[index] for index in header.notes],
        rows=[row for record, row in below if any(row) and not _is_remark(record, row, header.width, subject)],
    )


def _is_whole(cell: str) -> bool:
    return cell.lstrip("+-").isdecimal() or is_missing(cell)


def _is_remark(record: str, row: Row, width: int, subject: Subject | None) -> bool:
    """A full row may start with a label such as #2."""
    return bool(COMMENT.match(record)) and (len(row) != width or (subject is not None and row[0] in ("#", "//")))
