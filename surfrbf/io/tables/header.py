"""Finds the header, and the first row of data, among the first records of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from surfrbf.io.tables.cells import is_missing, is_number, is_text, tidy
from surfrbf.io.tables.quoting import split_cells
from surfrbf.io.tables.separator import COMMENT, SEPARATORS, Row, usual_width
from surfrbf.io.tables.subject import Subject

# Rows compared with a candidate for the header: enough to show what each column holds.
_COMPARED_ROWS = 50
# Fewer than a subject's numbers make a row of data, so that a faulty first row is reported and not taken for a title.
_FEWEST_NUMBERS = 2
# A number in a spelling that is not read, such as (1.5) or 5 mg. A row of them is faulty data, and not one of units.
_AMOUNT = re.compile(r"\W*\d")
_NAME_WITH_UNIT = re.compile(r"\S+(?: +(?:\([^)]*\)|\[[^]]*\]))?")


@dataclass(frozen=True)
class Header:
    names: list[str] | None  # Empty text where a column has no name, and None if there is no header.
    place: int  # The position of the header's record or, without one, of the first row of data.
    first_row: int  # The position of the first record of data.
    width: int  # The usual number of cells in a row.
    notes: tuple[int, ...] = ()  # The positions of the records skipped between the header and the data.


def find_header(records: Sequence[str], rows: Sequence[Row], separator: str | None, subject: Subject | None) -> Header:
    """`rows` has the cells of each record. At least one of them is not empty."""
    return _Search(records, rows, separator, subject).header()


class _Search:
    def __init__(
        self, records: Sequence[str], rows: Sequence[Row], separator: str | None, subject: Subject | None
    ) -> None:
        self.records, self.rows, self.separator, self.subject = records, rows, separator, subject
        filled = [index for index, row in enumerate(rows) if any(row)]
        plain = [index for index in filled if not COMMENT.match(records[index])] or filled
        self.width = usual_width([rows[index] for index in plain], subject.numbers if subject else 1)
        start = next((count for count, index in enumerate(filled) if not self._is_comment(index)), 0)
        self.filled = filled[start:]

    def header(self) -> Header:
        header = self._recognized() or self._fullest()
        if header.names is None:
            return header
        notes: list[int] = []
        for index in self._after(header.first_row - 1):
            if not self._is_note(index):
                return replace(header, first_row=index if notes else header.first_row, notes=tuple(notes))
            notes.append(index)
        return header

    def _recognized(self) -> Header | None:
        """The last line above the data whose names the caller knows, even in a comment or with another separator."""
        if self.subject is None:
            return None
        end = next((index for index in self.filled if self._starts_with_numbers(index)), len(self.rows))
        for index in reversed(range(min(end, self.filled[0] + _COMPARED_ROWS) if end == len(self.rows) else end)):
            marker = COMMENT.match(self.records[index])
            line = self.records[index][marker.end() if marker else 0 :]
            for separator in dict.fromkeys((self.separator, *SEPARATORS)):
                names = _names(line, separator)
                # A comment may mention the names without being the header.
                if self.subject.recognizes(names) and (not marker or len(names) == self.width):
                    # R quotes its row names, and gives them no cell in the header.
                    below = self.records[index + 1] if index + 1 < len(self.rows) else ""
                    has_row_names = len(names) == self.width - 1 and below.startswith('"') and below.count('"') == 2
                    return Header([""] * has_row_names + names, index, index + 1, self.width)
        return None

    def _fullest(self) -> Header:
        """The first of the fullest rows. Titles fill fewer cells, and a column of row numbers may have no name."""
        narrow = [index for index in self.filled if not self._is_too_wide(index)] or self.filled
        first = next((count for count, index in enumerate(narrow) if len(self.rows[index]) == self.width), 0)
        top = narrow[: first + _COMPARED_ROWS]
        fullness = [sum(map(bool, self.rows[index][1 : self.width])) for index in top]
        count = fullness.index(max(fullness))
        place, below = top[count], self._below(top[count])
        may_be_title = count + 1 < len(top) and not self._starts_with_numbers(place)
        if may_be_title and _is_title(self.rows[place], top[count + 1] > place + 1, below):
            return self._named(top[count + 1])
        if not self._is_data(place, below):
            return self._named(place)
        # Under a header that leaves a column unnamed, the fullest row is one of data.
        for index, cells in zip(top[:count], fullness, strict=False):
            if len(self.rows[index]) == self.width and 2 * cells >= self.width - 1 and not self._is_data(index, below):
                return self._named(index)
        start = next(index for index in top if self._is_data(index, below))
        above = self.rows[start - 1] if start - 1 in self.filled else ()
        if self.subject is None and len(above) > 1 and all(map(is_text, above)):
            if len(above) == self.width - 1:  # R gives row names no cell in the header.
                return Header(["", *map(tidy, above)], start - 1, start, self.width)
            if len(above) > self.width and self.separator is not None:  # Every row lacks a cell, and will be refused.
                return self._named(start - 1)
        return Header(None, start, start, self.width)

    def _named(self, index: int) -> Header:
        return Header(_names(self.records[index], self.separator), index, index + 1, self.width)

    def _after(self, index: int) -> list[int]:
        return [later for later in self.filled if later > index]

    def _below(self, index: int) -> list[Row]:
        return [self.rows[later] for later in islice(self._after(index), _COMPARED_ROWS)]

    def _is_comment(self, index: int) -> bool:
        """A first column may be named `#` or `% done`."""
        row = self.rows[index]
        if row[0].startswith("#") and not is_missing(row[0]):
            return row[0] != "#" or self.separator is None
        return bool(COMMENT.match(self.records[index])) and (len(row) != self.width or any(map(is_number, row[1:])))

    def _is_too_wide(self, index: int) -> bool:
        """As a title is, where its words or commas look like cells."""
        if not any(self.rows[index][self.width :]) or not is_text(self.rows[index][0]):
            return False
        return any(_names(self.records[index], self.separator)[self.width :])

    def _starts_with_numbers(self, index: int) -> bool:
        row = self.rows[index]
        if self.subject is None or len(row) < self.subject.numbers or COMMENT.match(self.records[index]):
            return False
        if not row[0] and _counts_columns(row):
            return False
        return sum(bool(cell) and not is_text(cell) for cell in row[: self.subject.numbers]) >= _FEWEST_NUMBERS

    def _is_data(self, index: int, below: Sequence[Row]) -> bool:
        """Whether it has numbers, and no word above a column of them."""
        row = self.rows[index]
        if self._starts_with_numbers(index):
            return True
        if not any(map(is_number, row)) or _counts_columns(row) or len(row) == 1 < self.width:
            return False
        words = [place for place, cell in enumerate(row) if is_text(cell)]
        if self.subject and len(row) < self.subject.numbers:
            return not words
        return not any(is_number(other[place]) for place in words for other in below if place < len(other))

    def _is_note(self, index: int) -> bool:
        """Whether a row between the header and the data holds units, a remark, or the count of a subject's rows."""
        row = self.rows[index]
        if self._starts_with_numbers(index):
            return False
        if self.subject and (len(row) == 1 or (self._is_comment(index) and len(row) != self.width)):
            return True
        below = [other for other in self._below(index) if len(other) == self.width and any(map(is_number, other))]
        words = [place for place, cell in enumerate(row[: self.width]) if is_text(cell) and not _AMOUNT.match(cell)]
        misplaced = sum(_are_numbers([other[place] for other in below]) for place in words)
        if len(row) != self.width:
            return misplaced > 0 and is_text(row[0]) and (self.subject is not None or not any(map(is_number, row)))
        return misplaced > 1 and (self.subject is not None or not any(map(is_number, row)))


def _names(line: str, separator: str | None) -> list[str]:
    """Between spaces, a unit in brackets belongs to the name before it: X (m)."""
    has_units = separator is None and '"' not in line
    return [tidy(name) for name in (_NAME_WITH_UNIT.findall(line) if has_units else split_cells(line, separator))]


def _are_numbers(cells: Sequence[str]) -> bool:
    return not any(map(is_text, cells)) and not all(map(is_missing, cells))


def _counts_columns(row: Row) -> bool:
    """pandas names unnamed columns 0, 1, 2."""
    cells = [cell for cell in row if cell]
    return cells == [str(index) for index in range(len(cells))]


def _is_title(row: Row, is_set_off: bool, below: Sequence[Row]) -> bool:
    """Whether a full row stands above the real header, and is not itself a header above a row of units."""
    is_above_names = all(map(is_text, below[0])) and any(is_number(cell) for other in below[1:2] for cell in other)
    return is_above_names and len(below[0]) == len(row) and (is_set_off or any(map(is_number, row)))
