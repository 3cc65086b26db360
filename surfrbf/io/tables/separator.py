"""Finds the separator from the first records of a table."""

import re
from collections import Counter
from collections.abc import Sequence

from surfrbf.io.tables.cells import is_number, is_text, to_number
from surfrbf.io.tables.quoting import split_cells
from surfrbf.io.tables.subject import Subject

# The earlier wins a tie. Commas and spaces come last, since cells hold them too. None is any run of white space.
_DELIBERATE = (";", "|", "\t")
SEPARATORS = (*_DELIBERATE, ",", None, " ")
# A spreadsheet's #N/A or #DIV/0! is a missing value, and starts no comment.
COMMENT = re.compile(r"\s*(?:#(?!N/?A\b|[A-Z/0]+!)#*|//|%)\s*(?:\w+: )?")

# Records judged at each end of the head: titles and the header come first, and the last are surely data.
_SAMPLE = 50
# Cells judged in a row. Those of a wide table are much alike.
_CELLS = 20
_NUMBER = r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?"
_JOINED_NUMBERS = re.compile(rf"{_NUMBER}(?:[;|\s]\s*|,){_NUMBER}(?:[;|,\s]|\Z)")
_GROUPED_BY_SPACES = re.compile(r"\d \d")

Row = Sequence[str]


def find_separator(records: Sequence[str], subject: Subject | None) -> str | None:
    """Prefer one that fits a header, then one that leaves no other in the cells, then the most regular rows."""
    filled = [record for record in records if record.strip()]
    plain = [record for record in filled if not COMMENT.match(record)] or filled
    if subject is None and _is_one_column_of_numbers(plain):
        return ";"
    text = "".join(plain[-_SAMPLE:])
    if plain and _is_spaced_decimals(plain[-1]):
        text = text.replace(",", "")
    scores = {
        mark: score for mark in SEPARATORS if (mark is None or mark in text) and (score := _score(plain, mark, subject))
    }
    return max(scores, key=scores.__getitem__, default=",")


def usual_width(rows: Sequence[Row], least: int = 1) -> int:
    """The commonest number of cells in the last rows, preferring those with a number. The later row wins a tie."""
    last = [row for row in rows[: -_SAMPLE - 1 : -1] if any(row)]
    wide = [row for row in last if len(row) >= least] or last
    widths = Counter(map(len, [row for row in wide if _has_number(row)] or wide))
    return max(widths, key=widths.__getitem__, default=0)


def _score(records: Sequence[str], separator: str | None, subject: Subject | None) -> tuple[bool, bool, float] | None:
    """Higher is better. None if the separator does not make a table."""
    rows = [split_cells(record, separator) for record in records[-_SAMPLE:]]
    least = subject.numbers if subject else 2
    width = usual_width(rows, least)
    regular = [row for row in rows if len(row) == width]
    share = len(regular) / len(rows)
    if width < least or (share <= 1 / 2 and len(rows[-1]) < least and not subject):
        return None
    top = [split_cells(record, separator) for record in records[:_SAMPLE]]
    first = next((row for row in top if len(row) == width and any(row)), regular[0])
    has_header = subject.recognizes(first) if subject else not _has_number(first) and any(map(_has_number, regular))
    last = regular[-_CELLS:]
    if separator in _DELIBERATE:
        return has_header, not all(_joins_numbers(row[0]) for row in last), share
    if separator != "," and not _is_spaced(regular, has_header or (share == 1 and first is top[0])):
        return None
    is_clean = not all(map(_holds_separator, last)) and not any(
        _joins_numbers(cell) for row in last for cell in row[:_CELLS]
    )
    return has_header and not _holds_separator(first), is_clean, share


def _is_spaced(rows: Sequence[Row], has_header: bool) -> bool:
    """Whether spaces separate cells, and are not those of prose or the padding after another separator."""
    row = next((row for row in reversed(rows) if all(row)), None)
    if row is None or any(cell.endswith((",", ";", "|")) and not is_text(cell[:-1]) for cell in row):
        return False
    return has_header or sum(map(is_number, row[:_CELLS])) > 1


def _holds_separator(row: Row) -> bool:
    """As a row does that was split at the wrong mark."""
    return any(mark in cell for cell in row[:_CELLS] for mark in (*_DELIBERATE, '" "'))


def _has_number(row: Row) -> bool:
    return any(map(is_number, row[:_CELLS])) or any(map(is_number, row[-_CELLS:]))


def _joins_numbers(cell: str) -> bool:
    """As `5 2` does, where `1,5 2,5` was split at its commas."""
    return bool(_JOINED_NUMBERS.match(cell) and (_GROUPED_BY_SPACES.search(cell) or not is_number(cell)))


def _is_spaced_decimals(record: str) -> bool:
    """With a row such as `5.0 1,250.5`, commas group thousands or belong to a title."""
    words = [word.strip('"') for word in record.split()]
    return len(words) > 1 and all("." in word and to_number(word) is not None for word in words[:_CELLS])


def _is_one_column_of_numbers(records: Sequence[str]) -> bool:
    """Under a single name, `1,5` is one number and not two."""
    name, *cells = (record.strip() for record in records)
    return "," not in name and len(name.split()) == 1 and is_text(name) and all(map(_is_decimal, cells))


def _is_decimal(cell: str) -> bool:
    return to_number(cell, ",") is not None or not (is_text(cell) or "," in cell)
