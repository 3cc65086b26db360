"""What the text in a cell means: a number, a missing value, or neither."""

import math
import re
import unicodedata

# In lower case.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#na", "\\n", "?", ".", "-", "--", "–", "—"}
)
# Among numbers these are missing too. Among labels they may be labels: none, mild, severe.
MISSING_NUMBER = MISSING.union(
    {"none", "nil", "missing", "unknown"},
    {"#div/0!", "#num!", "#ref!", "#value!"},  # A spreadsheet's failed formulas.
    {"-nan", "+nan", "-nan(ind)", "1.#qnan", "-1.#ind"},  # NaN as C libraries print it.
)
# Enough of a faulty value to recognize it, in a message that must stay one line.
QUOTED_CHARACTERS = 40

_DECORATION = re.compile(r"^'|[$€£¥%]")
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(\d+|[1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?([eE][-+]?\d+)?", re.ASCII
    )
    for mark, other in (".,", ",.")
}


def tidy(text: str) -> str:
    """Without surrounding space, and with one spelling of each accent and of the space."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ").strip()


def quoted(text: str) -> str:
    """A piece of the file, fit for a message."""
    return repr(text.strip()[:QUOTED_CHARACTERS])


def plain_number(text: str) -> float | None:
    """A number as programs print it, `inf` and `nan` included."""
    if "_" in text:  # float() takes "1_10" for 110.
        return None
    try:
        return float(text)
    except ValueError:
        return None


def to_number(text: str, decimal: str = ".") -> float | None:
    """The finite number that a tidy cell spells, perhaps with a currency, a percent sign or groups of thousands."""
    bare = _DECORATION.sub("", text).replace("−", "-").strip()
    if not _NUMBERS[decimal].fullmatch(bare):
        return None
    number = float(re.sub(rf"[^-+\deE{decimal}]", "", bare).replace(",", "."))
    return number if math.isfinite(number) else None


def cell_value(cell: str, decimal: str | None) -> float | None:
    """The number in a cell, NaN if it is missing, or None if it is text. No `decimal` allows only plain numbers."""
    number = plain_number(cell.replace(".", "x").replace(",", ".") if decimal == "," else cell)
    if number is not None:
        return number
    if is_missing(cell):
        return math.nan
    return to_number(tidy(cell), decimal) if decimal else None


def is_missing(cell: str) -> bool:
    """Among numbers."""
    return tidy(cell).lower() in MISSING_NUMBER


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return any(to_number(tidy(cell), mark) is not None for mark in ".,")


def is_text(cell: str) -> bool:
    """Neither a number, finite or not, nor a missing value."""
    return cell_value(cell, ".") is None and cell_value(cell, ",") is None
