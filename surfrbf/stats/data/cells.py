"""What the text in a cell means: a number, a missing value, or a label."""

import re
import unicodedata

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#na", "\\n", "?", ".", "-", "--", "–", "—")
# Among numbers these mean the same. Among labels they may be labels: none, mild, severe.
MISSING_NUMBER = (*MISSING, "none", "nil", "missing", "unknown")
YES_AND_NO = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_YEAR, _MONTH = r"(19|20)\d\d", r"(0?[1-9]|1[0-2])"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATES = (
    r"\d{4}([-/.])\d\d?\2\d\d?",  # 2020-01-05
    r"\d\d?(st|nd|rd|th)?[-/. ]+(\d\d?|[^\W\d]{3,9})[-/., ]+\d\d(\d\d)?",  # 5.1.20 and 5. März 2020
    rf"{_MONTH_NAME}[-/ ]\d\d?(st|nd|rd|th)?[-/, ]+\d\d(\d\d)?",  # Jan 5, 2020
    rf"\d{{4}}[-/ ]{_MONTH_NAME}[-/ ]\d\d?",  # 2020-Jan-05
    rf"{_YEAR}[-/]{_MONTH}|{_MONTH}[-/]{_YEAR}|{_MONTH_NAME}[-/ ]\d\d(\d\d)?",  # Months: 2020-01, 1/2020 and Jan-20
)
# Perhaps with a weekday before it, and a time after it.
DATE = re.compile(rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({'|'.join(_DATES)})(,?[ T].*)?")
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
