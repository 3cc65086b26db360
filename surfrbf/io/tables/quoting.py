"""Lines to records, and records to cells. A record is one line, unless a quoted cell holds a line break."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cache

from surfrbf.errors import InputError

_CLOSED = r"""(?x)(?:
    [^"]++
    | (?<=[^{separators}\n])"   # Inside a cell, as in 5" disk.
    | "(?:[^"]++|"")*+"
)*+"""
_CONTINUED = re.compile(r'(?:[^"]++|"")*+')


def records(lines: Iterable[str], separators: str | None, first: int, more: Iterable[str] = ()) -> Iterator[str]:
    """The records in `lines`, whose first has the number `first`. The last record may take lines from `more`."""
    rest, number = iter(lines), first
    for line in rest:
        if '"' in line and is_open(line, separators):
            pieces = _to_closing_quote(line, separators, rest, more)
            if pieces is None:
                raise InputError(f"line {number:,} opens quotes that are never closed")
            line, number = "".join(pieces), number + len(pieces) - 1
        number += 1
        yield line


def lenient_records(lines: list[str], separators: str | None) -> list[str]:
    """The same for the top of a file, where a title may hold a stray quote: such a line is a record by itself."""
    found, start = [], 0
    while start < len(lines):
        line = lines[start]
        pieces = _to_closing_quote(line, separators, lines[start + 1 :]) if is_open(line, separators) else None
        found.append("".join(pieces) if pieces else line)
        start += len(pieces) if pieces else 1
    return found


def is_open(line: str, separators: str | None) -> bool:
    """Whether the line ends inside a quoted cell. A comment never does."""
    if '"' not in line or line.startswith(("# ", "//")):
        return False
    return not _patterns(separators)[0].fullmatch(line)


def split_cells(record: str, separator: str | None) -> list[str]:
    """The cells, without their quotes and surrounding spaces. No separator means any run of white space."""
    if '"' not in record:
        return record.split() if separator is None else [cell.strip() for cell in record.split(separator)]
    if separator is None:
        record = record.strip().replace("\t", " ")
    try:
        cells = next(csv.reader([record], delimiter=separator or " ", skipinitialspace=separator != " "))
    except csv.Error:  # A cell of over 128 kB, or a line break outside quotes: not a row of this table.
        return [record]
    return [cell.strip() for cell in cells]


@cache
def _patterns(separators: str | None) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For a line whose quotes are all closed, and for the quote that ends a cell begun on an earlier line."""
    marks = re.escape(separators or " \t")
    return re.compile(_CLOSED.format(separators=marks)), re.compile(rf'" *(?=[{marks}\n]|\Z)')


def _to_closing_quote(line: str, separators: str | None, *sources: Iterable[str]) -> list[str] | None:
    """The lines of the record that `line` begins. None unless a later quote stands at the end of a cell."""
    closed, closing = _patterns(separators)
    pieces = [line]
    for source in sources:
        for later in source:
            pieces.append(later)
            inside = _CONTINUED.match(later)
            if inside and inside.end() < len(later):
                if not (quote := closing.match(later, inside.end())):
                    return None
                if closed.fullmatch(later, quote.end()):
                    return pieces
    return None
