"""What the text in a cell means: a number, a missing value, or a label."""

import re
import unicodedata

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#na", "\\n", "?", ".", "-", "--", "–", "—")
# Among numbers these mean the same. Among labels they may be labels: none, mild, severe.
MISSING_NUMBER = (*MISSING, "none", "nil", "missing", "unknown")
YES_AND_NO = {"yes", "no", "y", "n", "true", "false", "t", "f"}
DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([ T].*)?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\3\d\d(\d\d)?( .*)?")
QUANTITY = re.compile(r"[-+−]?\d[\d.,]*( [^\s\d]{1,6}|(?<=[.,]\d)\d*[^\s\d]{1,6}|°\w?)")  # A number with a unit.

_SHORTEST_WORD = 3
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


def is_word(label: str) -> bool:
    """Whether a label is cased as prose is, so that its case carries no meaning."""
    return len(label) >= _SHORTEST_WORD and label in (label.lower(), label.upper(), label.title(), label.capitalize())


def to_number(text: str, decimal: str = ".") -> float | None:
    """The finite number that a tidy cell spells, perhaps with a currency, a percent sign or groups of thousands."""
    bare = _DECORATION.sub("", text).replace("−", "-").strip()
    if not _NUMBERS[decimal].fullmatch(bare):
        return None
    number = float(re.sub(rf"[^-+\deE{decimal}]", "", bare).replace(",", "."))
    return number if abs(number) < float("inf") else None


def number_label(number: float) -> str:
    """The name of a number that stands for a class or a level."""
    return repr(float(number) + 0.0).removesuffix(".0")
