"""What the text formats share: counts and numbers in headers, and rows that start with a keyword."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.records import map_file
from surfrbf.io.tables.cells import QUOTED_CHARACTERS, plain_number, quoted
from surfrbf.io.tables.lines import Lines, open_lines
from surfrbf.io.tables.numbers import parse_rows
from surfrbf.io.tables.rows import Layout

_COORDINATES = 3
_SEARCHED_CHARACTERS = 1 << 20  # At a time: enough for the search to take longer than the loop around it.


def keyword_lines(path: Path, keyword: str, size: int) -> Iterator[list[str]]:
    """What follows `keyword`, in any letter case, on the lines that start with it: `size` of them at a time."""
    pattern, found = re.compile(rf"\n[ \t]*{keyword}[ \t]+([^\n#]*)", re.IGNORECASE), list[str]()
    with open_lines(path) as lines:
        while text := lines.take_text(_SEARCHED_CHARACTERS):
            found += filter(None, pattern.findall(f"\n{text}"))
            while len(found) >= size:
                yield found[:size]
                del found[:size]
    if found:
        yield found


def keyword_rows(path: Path, keyword: str, unit: str, size: int, most: int = _COORDINATES) -> Iterator[Floats]:
    """The numbers on those lines, as (n, k) with k from 3 to `most`, and NaN where a line has fewer than others.

    Messages call each line a `unit`.
    """
    number = 1
    for found in keyword_lines(path, keyword, size):
        width = max(len(found[0].split()), _COORDINATES)
        try:
            rows = parse_rows(found, Layout(range(min(width, most)), width), number, unit=unit)
        except InputError:  # The lines differ in length, or one is at fault.
            points = parse_rows(found, Layout(range(_COORDINATES), None), number, unit=unit)
            filled = [line if len(line.split()) >= most else "nan " * most for line in found]
            rows = parse_rows(filled, Layout(range(most), None), number, unit=unit)
            rows[:, :_COORDINATES] = points
        yield rows
        number += len(found)


def last_text(path: Path, size: int) -> str:
    """The text in the last `size` bytes of a file."""
    return map_file(path)[-size:].decode(errors="replace")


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
