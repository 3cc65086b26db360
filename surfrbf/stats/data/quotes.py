"""Refuses a quote that is never closed. DuckDB would take the rows below it for one cell, or drop them, silently."""

import mmap
import re
from pathlib import Path

from surfrbf.errors import InputError

_WELL_QUOTED = r"""(?x)(?:
    [^"]++
    | (?<=[^{separator}\r\n])"                            # Inside a cell, as in 5" disk.
    | "(?:[^"\r\n]++|"")*+"                               # Closed on its own line.
    | "(?:[^"]++|"")*+"(?=[ ]*(?:[{separator}\r\n]|\Z))   # Closed further down, at the end of a cell.
)*+"""


def check_quotes(path: Path, separator: str) -> None:
    """The file is UTF-8 text, and not empty."""
    pattern = re.compile(_WELL_QUOTED.format(separator=re.escape(separator)).encode())
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        first = content.find(b'"')
        if first >= 0 and (match := pattern.match(content, first)) and match.end() < len(content):
            line = len(content[: match.end() + 1].splitlines())
            raise InputError(f"line {line:,} opens quotes that are never closed")
