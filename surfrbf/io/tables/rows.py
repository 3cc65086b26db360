"""Records to rows of the table's width, without blank lines and comments."""

from collections.abc import Sequence
from dataclasses import dataclass

from surfrbf.errors import InputError
from surfrbf.io.tables.cells import is_missing, quoted
from surfrbf.io.tables.quoting import split_cells


@dataclass(frozen=True)
class Layout:
    """How the rows are written, and what to take from them.

    columns : the positions of the cells that must hold numbers.
    width : the number of cells in every row, or None if rows may differ.
    separator : what stands between cells, or None for any run of white space.
    decimal : the decimal mark of a table that people may have edited, or None to allow only plain numbers.
    named : the number of cells up to the header's last name. A row may lack those after it.
    """

    columns: Sequence[int]
    width: int | None
    separator: str | None = None
    decimal: str | None = None
    named: int | None = None


class WidthError(InputError):
    """A row has too few or too many cells."""

    def __init__(self, record: str, expected: int, found: int) -> None:
        super().__init__(f"expected {expected} values, found {found} in {quoted(record)}")
        self.is_short = found < expected


def split_row(record: str, layout: Layout) -> list[str] | None:
    """As many cells as the layout has, which may all be empty. None for a blank line or a comment."""
    cells = split_cells(record, layout.separator)
    if "#" in record or "//" in record:
        cells = _without_comment(cells, layout)
    if len(cells) == layout.width and (len(cells) > 1 or record.strip()):
        return cells
    least = layout.named or layout.width or max(layout.columns) + 1
    if not any(cells) and (len(cells) < least or not record.strip()):
        return None
    if len(cells) < least and layout.separator is None and layout.named:
        # Under a header, single spaces may enclose an empty cell.
        spaced = split_cells(record, " ")
        cells = spaced if len(spaced) == layout.width else cells
    if len(cells) < least or (layout.width and any(cells[layout.width :])):
        raise WidthError(record, layout.width or least, len(cells))
    return (cells + [""] * layout.width)[: layout.width] if layout.width else cells


def _without_comment(cells: list[str], layout: Layout) -> list[str]:
    """A "#", or a "//" that comes first, starts a comment, except in a full row's label or a missing value."""
    for index, cell in enumerate(cells):
        is_label = len(cells) == layout.width and index not in layout.columns
        if cell.startswith("#" if index else ("#", "//")) and not is_label and not is_missing(cell):
            return cells[:index]
    return cells
