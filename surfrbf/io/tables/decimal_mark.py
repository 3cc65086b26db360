"""Finds the decimal mark from the first rows of a table."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from surfrbf.errors import InputError
from surfrbf.io.tables.cells import to_number

_WITH_COMMA = re.compile(r"[-+−]?[\d.'’\s]*,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[,.]\d{3}")
_HUNDREDS = re.compile(r"[-+−]?[1-9]\d\d")
_DECORATION = " %€"


class UnclearMarkError(InputError):
    """The numbers can be read in two ways. The caller says how to settle it."""

    def __init__(self, cell: str) -> None:
        super().__init__(f"the {'comma' if ',' in cell else 'point'} in {cell!r} may mark decimals or thousands")


def find_decimal(rows: Sequence[Sequence[str]], separator: str | None, are_measurements: bool) -> str:
    """A comma if numbers are written with one, unless it could as well separate thousands."""
    if separator != ";" and "," not in "".join(map("".join, rows)):
        return "."
    cells = [cell.strip(_DECORATION) for row in rows for cell in row]
    commas = [cell for cell in cells if "," in cell and _WITH_COMMA.fullmatch(cell)]
    if not commas:
        if separator == ";":
            _refuse_unclear_points(rows)
        return "."
    points = sum("." in cell and "," not in cell and to_number(cell) is not None for cell in cells)
    if len(commas) <= points:
        return "."
    if separator == ";" or not all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
        return ","
    if points:
        return "."
    # Measurements printed with three decimals have a comma in every cell.
    if are_measurements and len(commas) == len(cells):
        return ","
    raise UnclearMarkError(commas[0])


def _refuse_unclear_points(rows: Sequence[Sequence[str]]) -> None:
    """Between semicolons, a column of 950 and 1.200 may well hold whole numbers."""
    columns = [[cell.strip(_DECORATION) for cell in column] for column in zip_longest(*rows, fillvalue="")]
    pointed = (cell for column in columns for cell in column if "." in cell and to_number(cell) is not None)
    if all(map(_MAYBE_THOUSANDS.fullmatch, pointed)):
        for column in columns:
            unclear = next(filter(_MAYBE_THOUSANDS.fullmatch, column), None)
            if unclear and any(map(_HUNDREDS.fullmatch, column)):
                raise UnclearMarkError(unclear)
