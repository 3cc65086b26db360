"""Kinds of text that a column of labels may hold: dates, quantities, words and the names of numbers."""

import re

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
ACCOUNTING = re.compile(r"\([$€£¥]?\d[\d.,]*\)|\d[\d.,]*-")  # A negative number, as (1.5) or 1.5-.

_SHORTEST_WORD = 3  # Shorter labels, such as Aa and aa, are codes.


def is_word(label: str) -> bool:
    """Whether a label is cased as prose is, so that its case carries no meaning."""
    return len(label) >= _SHORTEST_WORD and label in (label.lower(), label.upper(), label.title(), label.capitalize())


def number_label(number: float) -> str:
    """The name of a number that stands for a class or a level."""
    return repr(float(number) + 0.0).removesuffix(".0")
