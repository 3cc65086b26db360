"""PCD, the Point Cloud Library's format, in all three encodings.

Open3D and pypcd4 each refuse or misread files that PCL and PDAL write, so only the decompression is a library's.
"""

import mmap
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Bytes, Floats, slices
from surfrbf.errors import InputError
from surfrbf.io.columns import stack, useful_columns
from surfrbf.io.formats.pcd_compressed import Fields, compressed_fields
from surfrbf.io.formats.pieces import Piece, piece_from_columns
from surfrbf.io.formats.text import expect_end, to_count, to_numbers
from surfrbf.io.formats.viewpoints import Scanner
from surfrbf.io.records import LONGEST_HEADER, map_file, view_records
from surfrbf.io.tables.cells import quoted
from surfrbf.io.tables.lines import open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout

_TYPES = {"f4", "f8", *(kind + size for kind in "iu" for size in "1248")}
# The widest of PCL's descriptors has about 2,000 values; NumPy cannot describe records of any size.
_MOST_VALUES = 100_000
# A field is one single-precision number unless the header says otherwise, as in PCL.
_DEFAULTS = {"type": "f", "size": "4", "count": "1"}

Header = dict[str, list[str]]


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """The points, with their normals, colors and the sensor's position."""
    data = map_file(path)
    header, offset, line_count = _parse_header(data)
    names, dtype, total = header["fields"], _record_type(header), _point_count(header)
    packed = [index for index, name in enumerate(names) if name in ("rgb", "rgba") and dtype[index].itemsize == 4]
    wanted = useful_columns(names) + packed
    match header["data"][0]:
        case "ascii":
            batches = _text_fields(path, line_count, dtype, total, wanted, size)
        case "binary":
            records = view_records(data, offset, dtype, total)
            batches = ({index: records[f"f{index}"][rows, 0] for index in wanted} for rows in slices(total, size))
        case "binary_compressed":
            batches = compressed_fields(data, offset, dtype, total, wanted, size)
        case other:
            raise InputError(f"the PCD header names no known encoding: {quoted(other)}")
    scanner = Scanner(_position(header), in_own_frame=min(_grid(header)) > 1)
    for fields in batches:
        piece = piece_from_columns(names, fields)
        colors = _unpack_colors(fields[packed[0]], dtype[packed[0]].base) if packed else piece.colors
        yield piece._replace(colors=colors, scanner=scanner)


def count(path: Path) -> int:
    """The points that the header promises."""
    return _point_count(_parse_header(map_file(path))[0])


def _point_count(header: Header) -> int:
    width, height = _grid(header)
    return to_count(header["points"][0], "points") if "points" in header else width * height


def _grid(header: Header) -> list[int]:
    return [to_count(header.get(key, ["1"])[0], "points") for key in ("width", "height")]


def _parse_header(data: mmap.mmap) -> tuple[Header, int, int]:
    """Each keyword with its values, in lower case, and the header's length in bytes and in lines."""
    header: Header = {}
    size = 0
    for number, line in enumerate(data[:LONGEST_HEADER].splitlines(keepends=True), 1):
        size += len(line)
        words = line.decode("utf-8-sig", errors="replace").lower().split()
        if len(words) > 1:
            header["fields" if words[0] == "columns" else words[0]] = words[1:]  # The name in early versions.
        if "data" in header and "fields" in header:
            return header, size, number
    raise InputError("not a PCD file, or a truncated one: it has no header with FIELDS and DATA")


def _record_type(header: Header) -> np.dtype:
    """Fields named f0, f1 and so on, since PCL calls all its padding "_". Each has the shape (COUNT,)."""
    field_count = len(header["fields"])
    kinds, sizes, counts = (header.get(key, [value] * field_count) for key, value in _DEFAULTS.items())
    if not field_count == len(kinds) == len(sizes) == len(counts):
        raise InputError("the PCD header does not give one SIZE, TYPE and COUNT for each of its FIELDS")
    fields = []
    for name, kind, size, count in zip(header["fields"], kinds, sizes, counts, strict=True):
        if kind + size not in _TYPES or not 0 < to_count(count, "values") <= _MOST_VALUES:
            raise InputError(f"the PCD header gives the field {quoted(name)} no valid SIZE, TYPE and COUNT")
        fields.append(("", f"<{kind}{size}", (int(count),)))
    return np.dtype(fields)


def _text_fields(
    path: Path, line_count: int, dtype: np.dtype, count: int, wanted: list[int], size: int
) -> Iterator[Fields]:
    starts = np.cumsum([0, *(dtype[name].shape[0] for name in dtype.names or ())]).tolist()
    with open_lines(path) as lines:
        lines.take(line_count)
        for rows in read_rows(lines, Layout([starts[index] for index in wanted], starts[-1]), count, size):
            yield dict(zip(wanted, rows.T, strict=True))
        expect_end(lines, count)


def _unpack_colors(values: NDArray, declared: np.dtype) -> Bytes:
    """The bytes of each value are blue, green, red and alpha, whatever type it is declared to have."""
    packed = values.astype(declared).view("<u4")
    if values.dtype != declared:  # In text, PCL prints the bytes of a float as a whole number, and others the float.
        is_whole = (values == np.rint(values)) & (values >= 0) & (values <= np.iinfo(np.uint32).max)
        packed[is_whole] = values[is_whole]
    blue, green, red, _ = packed.view(np.uint8).reshape(-1, 4).T
    return stack([red, green, blue], np.uint8)


def _position(header: Header) -> Floats:
    return to_numbers(header.get("viewpoint", ["0"] * 3)[:3], 3, "VIEWPOINT")
