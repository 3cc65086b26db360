"""Rows of numbers in a text file: parsed in bulk by NumPy, with every fault traced to its line."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.columns import stack
from surfrbf.io.records import truncated

# UTF-8, with or without the mark that Windows programs put first.
ENCODING = "utf-8-sig"
# Lines parsed by one call. A block that NumPy refuses is read again line by line, so blocks are kept small.
LINES_PER_BLOCK = 8192
# How spreadsheets, R, databases and old Windows programs write a missing number, in lower case.
MISSING = frozenset(
    {"", "na", "n/a", "null", "none", "#n/a", "#div/0!", "#num!", "#ref!", "#value!", "-nan(ind)", "1.#qnan", "-1.#ind"}
)
# Enough of a faulty value to recognize it, in a message that must stay one line.
QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Layout:
    """How the rows are written, and what to take from them.

    columns : the positions of the cells to read.
    width : the number of cells in every row, or None if rows may differ.
    separator : what stands between cells, or None for any run of white space.
    """

    columns: Sequence[int]
    width: int | None
    separator: str | None = None
    decimal_comma: bool = False


class Lines:
    """A text stream that counts its lines and can look ahead."""

    def __init__(self, stream: TextIO) -> None:
        self.number = 0  # Of the last line taken.
        self._stream = stream
        self._ahead: list[str] = []

    def take(self, count: int) -> list[str]:
        """The next `count` lines, or as many as are left."""
        lines = list(islice(chain(self._ahead, self._stream), count))
        del self._ahead[:count]
        self.number += len(lines)
        return lines

    def peek(self, count: int) -> list[str]:
        """The same as `take`, but the lines stay to be taken."""
        self._ahead += islice(self._stream, max(count - len(self._ahead), 0))
        return self._ahead[:count]

    def peek_words(self) -> list[str]:
        """The words of the next line that is not blank or a comment; an empty list at the end of the file."""
        while line := self.peek(1):
            if words := line[0].partition("#")[0].split():
                return words
            self.take(1)
        return []

    def take_words(self) -> list[str]:
        """The same as `peek_words`, and the line is taken."""
        words = self.peek_words()
        self.take(1)
        return words


@contextmanager
def open_lines(path: Path) -> Iterator[Lines]:
    """The lines of a UTF-8 file. Other bytes do no harm in titles and comments, and are never read as digits."""
    with path.open(encoding=ENCODING, errors="replace") as stream:
        yield Lines(stream)


def read_rows(lines: Lines, layout: Layout, count: int | None = None) -> Floats:
    """The next `count` rows, or all that are left, as (n, columns). Blank lines and comments are not rows."""
    blocks = [np.empty((0, len(layout.columns)))]
    found = 0
    while block := lines.take(LINES_PER_BLOCK if count is None else min(LINES_PER_BLOCK, count - found)):
        blocks.append(parse_rows(block, layout, lines.number - len(block) + 1))
        found += len(blocks[-1])
    if count is not None and found < count:
        raise truncated(count, found)
    return np.concatenate(blocks)


def read_text(path: Path) -> str:
    """The whole of a file, decoded as `open_lines` does it, between two newlines."""
    return f"\n{path.read_text(encoding=ENCODING, errors='replace')}\n"


def keyword_rows(text: str, keyword: str, unit: str) -> Floats:
    """The numbers on the lines that start with `keyword`, as (n, k) with k at least 3. Messages call each a `unit`."""
    found = re.findall(rf"\n[ \t]*{keyword}[ \t]([^\n]*)", text)
    width = max(len(found[0].partition("#")[0].split()), 3) if found else 3
    return parse_rows(found, Layout(range(width), width), 1, unit)


def expect_end(lines: Lines, count: int) -> None:
    """Refuse a file that goes on after the `count` points that its header announced."""
    if lines.take_words():
        raise InputError(f"line {lines.number}: the file goes on after the {count:,} points that its header promises")


def parse_rows(block: Sequence[str], layout: Layout, first_number: int, unit: str = "line") -> Floats:
    """The rows in `block` as (n, columns). Messages count its lines from `first_number`, and call each a `unit`."""
    try:
        return _parse_in_bulk(block, layout)
    except ValueError:
        rows = [_parse_line(line, layout, f"{unit} {number}") for number, line in enumerate(block, first_number)]
        return np.array([row for row in rows if row]).reshape(-1, len(layout.columns))


def split_cells(line: str, separator: str | None) -> list[str]:
    """The cells of one line, without their quotes and surrounding spaces."""
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    if separator is None:
        line = " ".join(line.split())
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))]
    except csv.Error:  # A cell of many kilobytes: not a table.
        return [line]


def to_number(cell: str, decimal_comma: bool = False) -> float | None:
    """The value of a cell, or None if it is not a number."""
    if "_" in cell or (decimal_comma and "." in cell):  # float() would take "1_2" for 12.
        return None
    try:
        return float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        return None


def to_numbers(words: Sequence[str], size: int, where: str) -> Floats:
    """The `size` numbers of a header's line."""
    numbers = [to_number(word) for word in words]
    if len(numbers) != size or None in numbers:
        raise InputError(f"{where}: expected {size} numbers, found {quoted(' '.join(words))}")
    return np.array(numbers)


def to_count(word: str, what: str) -> int:
    """A header's whole number of `what`."""
    if not word.isdecimal() or len(word) > QUOTED_CHARACTERS:
        raise InputError(f"{quoted(word)} is not a valid number of {what}")
    return int(word)


def quoted(text: str) -> str:
    """A piece of the file, fit for a message."""
    return repr(text.strip()[:QUOTED_CHARACTERS])


def _parse_in_bulk(block: Sequence[str], layout: Layout) -> Floats:
    if layout.decimal_comma:
        text = "".join(block)
        if "." in text or layout.separator == ",":
            raise ValueError("only cell by cell can decimal commas be told from other marks")
        block = text.replace(",", ".").split("\n")
    # Unwanted cells are kept as one character each: they may hold anything, and still count toward the width.
    cells = layout.columns if layout.width is None else range(layout.width)
    dtype = [(str(index), "f8" if index in layout.columns else "U1") for index in cells]
    usecols = layout.columns if layout.width is None else None
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A block may be all blank lines.
        rows = np.loadtxt(
            block, dtype, comments=None, delimiter=layout.separator, quotechar='"', usecols=usecols, ndmin=1
        )
    return stack([rows[str(index)] for index in layout.columns], np.float64)


def _parse_line(line: str, layout: Layout, where: str) -> list[float]:
    cells = split_cells(line, layout.separator)
    if "#" in line:
        cells = _without_comment(cells, layout)
    if not any(cells) or cells[0].startswith("//"):
        return []
    needed = max(layout.columns) + 1
    if len(cells) < (layout.width or needed) or (layout.width and any(cells[layout.width :])):
        raise InputError(f"{where}: expected {layout.width or needed} values, found {len(cells)} in {quoted(line)}")
    return [_parse_cell(cells[index], layout.decimal_comma, where) for index in layout.columns]


def _without_comment(cells: list[str], layout: Layout) -> list[str]:
    """A "#" starts a comment, except in a full row's label or missing value."""
    for index, cell in enumerate(cells):
        is_label = len(cells) == layout.width and index not in layout.columns
        if cell.startswith("#") and not is_label and cell.lower() not in MISSING:
            return cells[:index]
    return cells


def _parse_cell(cell: str, decimal_comma: bool, where: str) -> float:
    value = to_number(cell, decimal_comma)
    if value is not None:
        return value
    if cell.lower() in MISSING:
        return np.nan
    has_marks = to_number(re.sub(r"[.,'\s]", "", cell)) is not None
    advice = "; use a decimal point throughout, and no thousands separator" if has_marks else ""
    raise InputError(f"{where}: {quoted(cell)} is not a number{advice}")
