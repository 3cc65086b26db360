"""What the text formats share: counts and numbers in headers, and rows that start with a keyword."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.tables.cells import QUOTED_CHARACTERS, plain_number, quoted
from surfrbf.io.tables.lines import ENCODING, Lines
from surfrbf.io.tables.numbers import parse_rows
from surfrbf.io.tables.rows import Layout


def read_text(path: Path) -> str:
    """The whole of a file, decoded as `open_lines` does it, between two newlines."""
    return f"\n{path.read_text(encoding=ENCODING, errors='replace')}\n"


def keyword_rows(text: str, keyword: str, unit: str) -> Floats:
    """The numbers on the lines that start with `keyword`, as (n, k) with k at least 3. Messages call each a `unit`."""
    found = re.findall(rf"\n[ \t]*{keyword}[ \t]([^\n]*)", text)
    width = max(len(found[0].partition("#")[0].split()), 3) if found else 3
    return parse_rows(found, Layout(range(width), width), 1, unit=unit)


def expect_end(lines: Lines, count: int) -> None:
    """Refuse a file that goes on after the `count` points that its header announced."""
    if lines.take_words():
        raise InputError(f"line {lines.number}: the file goes on after the {count:,} points that its header promises")


def to_numbers(words: Sequence[str], size: int, where: str) -> Floats:
    """The `size` numbers of a header's line."""
    numbers = [plain_number(word) for word in words]
    if len(numbers) != size or None in numbers:
        raise InputError(f"{where}: expected {size} numbers, found {quoted(' '.join(words))}")
    return np.array(numbers)


def to_count(word: str, what: str) -> int:
    """A header's whole number of `what`."""
    if not word.isdecimal() or len(word) > QUOTED_CHARACTERS:
        raise InputError(f"{quoted(word)} is not a valid number of {what}")
    return int(word)
