"""Binary records of a fixed size, read in place and written in pieces."""

import mmap
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.compute.maps import FileMap
from surfrbf.errors import InputError

# Bytes: far more than any real header, and few enough that a file without one is refused at once.
LONGEST_HEADER = 1 << 20
# Rows packed or unpacked at a time: few enough to stay in the processor's cache from one column to the next.
ROWS_IN_CACHE = 16384
# As the number of points to read at a time, this asks for all of a file.
WHOLE = sys.maxsize


def map_file(path: Path) -> mmap.mmap:
    """The file's bytes, loaded only where they are touched. The map closes with the last array that views it."""
    with path.open("rb") as stream:
        return FileMap(stream, mmap.ACCESS_READ)


def truncated(promised: int, found: int, things: str = "points") -> InputError:
    """The error for a file that ends early."""
    return InputError(f"truncated: the header promises {promised:,} {things}, but the file ends after {found:,}")


def view_records(data: mmap.mmap, offset: int, dtype: np.dtype, count: int, things: str = "points") -> NDArray:
    """`count` records from `offset` on, without a copy."""
    room = max(len(data) - offset, 0)
    if count * dtype.itemsize > room:
        raise truncated(count, room // dtype.itemsize, things)
    return np.ndarray(count, dtype, data, min(offset, len(data)))


def write_records(stream: BinaryIO, fields: Sequence[tuple[NDArray, str]]) -> None:
    """Write row after row of several (n, k) arrays side by side, each converted to its type, with no padding."""
    # Each row of a field is copied as one opaque item, which is several times faster than k numbers.
    opaque = [np.dtype((np.void, values.shape[1] * np.dtype(kind).itemsize)) for values, kind in fields]
    buffer = np.empty(ROWS_IN_CACHE, [("", item) for item in opaque])
    count = len(fields[0][0])
    for start in range(0, count, ROWS_IN_CACHE):
        records = buffer[: count - start]
        for index, (values, kind) in enumerate(fields):
            rows = np.ascontiguousarray(values[start : start + ROWS_IN_CACHE], kind)
            records[f"f{index}"] = rows.view(opaque[index])[:, 0]
        stream.write(records.data)
