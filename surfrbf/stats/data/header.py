"""Finds the header, and the decimal mark, among the first rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from surfrbf.errors import InputError
from surfrbf.stats.data.cells import MISSING_NUMBER, tidy, to_number

Row = Sequence[str]

_MOST_TITLE_ROWS = 50
_WITH_COMMA = re.compile(r"[-+]?[\d.]*,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_HUNDREDS = re.compile(r"[-+]?[1-9]\d\d")


@dataclass(frozen=True)
class Header:
    names: list[str]  # Empty text where a column has none.
    first_row: int  # Of the data.
    present: bool


def find_header(rows: Sequence[Row]) -> Header:
    """The first of the fullest rows. Titles fill fewer cells, and a column of row numbers may have no name."""
    filled = [index for index, row in enumerate(rows) if any(map(tidy, row))]
    filled = filled[next((count for count, index in enumerate(filled) if not _is_comment(rows[index])), 0) :]
    if not filled:
        raise InputError("the file is empty")
    usual = Counter(len(rows[index]) for index in reversed(filled)).most_common(1)[0][0]
    top = filled[:_MOST_TITLE_ROWS]
    fullness = [sum(bool(tidy(cell)) for cell in rows[index][1:usual]) for index in top]
    place = fullness.index(max(fullness))
    below = [rows[index] for index in filled[place + 1 : place + _MOST_TITLE_ROWS]]
    if place + 1 < len(top) and _is_title(rows[top[place]], top[place + 1] > top[place] + 1, below):
        return Header([tidy(cell) for cell in below[0]], top[place + 1] + 1, True)
    if not _is_data(rows[top[place]], below):
        return Header([tidy(cell) for cell in rows[top[place]]], top[place] + 1, True)
    # Under a header that leaves a column unnamed, the fullest row is one of data.
    for index, count in zip(top[:place], fullness, strict=False):
        if len(rows[index]) == usual and 2 * count >= usual - 1 and not _is_data(rows[index], below):
            return Header([tidy(cell) for cell in rows[index]], index + 1, True)
    start = next(index for index in top if _is_data(rows[index], below))
    above = rows[start - 1] if start - 1 in top else ()
    if 1 < len(above) == usual - 1 and all(map(_is_name, above)):  # R gives row names no cell in the header.
        return Header(["", *map(tidy, above)], start, True)
    return Header([f"x{index + 1}" for index in range(usual)], start, False)


def find_decimal(rows: Sequence[Row], separator: str) -> str:
    """A comma if numbers are written with one, unless it could as well separate thousands."""
    cells = [cell.strip(" %€") for row in rows for cell in row]
    commas = [cell for cell in cells if "," in cell and _WITH_COMMA.fullmatch(cell)]
    points = sum("." in cell and "," not in cell and to_number(cell) is not None for cell in cells) if commas else 0
    if separator == ";" and not commas:
        _refuse_unclear_points(rows)
    if len(commas) <= points:
        return "."
    if separator != ";" and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
        if points:
            return "."
        raise _unclear("comma", commas[0])
    return ","


def _refuse_unclear_points(rows: Sequence[Row]) -> None:
    """Between semicolons, a column of 950 and 1.200 may well hold whole numbers."""
    columns = [[cell.strip(" %€") for cell in column] for column in zip_longest(*rows, fillvalue="")]
    pointed = [[cell for cell in column if "." in cell and to_number(cell) is not None] for column in columns]
    if all(_MAYBE_THOUSANDS.fullmatch(cell) for cells in pointed for cell in cells):
        for column, cells in zip(columns, pointed, strict=True):
            if cells and any(map(_HUNDREDS.fullmatch, column)):
                raise _unclear("point", cells[0])


def _unclear(mark: str, cell: str) -> InputError:
    return InputError(f"the {mark} in {cell!r} may mark decimals or thousands; give --decimal , or --decimal .")


def _is_comment(row: Row) -> bool:
    return row[0].startswith("#") and row[0].strip() != "#"


def _is_number(cell: str) -> bool:
    return any(to_number(tidy(cell), mark) is not None for mark in ".,")


def _is_name(cell: str) -> bool:
    return tidy(cell).lower() not in MISSING_NUMBER and not _is_number(cell)


def _is_title(row: Row, is_set_off: bool, below: Sequence[Row]) -> bool:
    """Whether a full row stands above the real header, and is not itself a header above a row of units."""
    is_above_names = all(map(_is_name, below[0])) and any(_is_number(cell) for other in below[1:2] for cell in other)
    return is_above_names and len(below[0]) == len(row) and (is_set_off or any(map(_is_number, row)))


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has numbers, and no word above a column of them. pandas names columns 0, 1, 2."""
    cells = [tidy(cell) for cell in row if tidy(cell)]
    if not any(map(_is_number, cells)) or cells == [str(index) for index in range(len(cells))]:
        return False
    words = [index for index, cell in enumerate(row) if tidy(cell) and not _is_number(cell)]
    return not any(_is_number(other[index]) for index in words for other in below if index < len(other))
