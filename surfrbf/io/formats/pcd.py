"""PCD, the Point Cloud Library's format, in all three encodings.

Open3D and pypcd4 each refuse or misread files that PCL and PDAL write, so only the decompression is a library's.
"""

import mmap
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Bytes, Floats
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.columns import cloud_from_columns, stack, useful_columns
from surfrbf.io.formats.text import expect_end, to_count, to_numbers
from surfrbf.io.formats.viewpoints import viewpoints_for
from surfrbf.io.records import LONGEST_HEADER, map_file, view_records
from surfrbf.io.tables.cells import quoted
from surfrbf.io.tables.lines import open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout

_TYPES = {"f4", "f8", *(kind + size for kind in "iu" for size in "1248")}
# The widest of PCL's descriptors has about 2,000 values; NumPy cannot describe records of any size.
_MOST_VALUES = 100_000

Header = dict[str, list[str]]


def read(path: Path) -> Cloud:
    """The points, with their normals, colors and the sensor's position."""
    data = map_file(path)
    header, size, line_count = _parse_header(data)
    names, dtype = header["fields"], _record_type(header)
    packed = [index for index, name in enumerate(names) if name in ("rgb", "rgba") and dtype[index].itemsize == 4]
    wanted = useful_columns(names) + packed
    width, height = (to_count(header.get(key, ["1"])[0], "points") for key in ("width", "height"))
    count = to_count(header["points"][0], "points") if "points" in header else width * height
    match header["data"][0]:
        case "ascii":
            fields = _text_fields(path, line_count, dtype, count, wanted)
        case "binary":
            records = view_records(data, size, dtype, count)
            fields = {index: records[f"f{index}"][:, 0] for index in wanted}
        case "binary_compressed":
            fields = _compressed_fields(data, size, dtype, count, wanted)
        case other:
            raise InputError(f"the PCD header names no known encoding: {quoted(other)}")
    cloud = cloud_from_columns(names, fields)
    return replace(
        cloud,
        colors=_unpack_colors(fields[packed[0]], dtype[packed[0]].base) if packed else cloud.colors,
        viewpoints=viewpoints_for(cloud.points, _position(header), in_sensor_frame=min(width, height) > 1),
    )


def _parse_header(data: mmap.mmap) -> tuple[Header, int, int]:
    """Each keyword with its values, in lower case, and the header's length in bytes and in lines."""
    header: Header = {}
    size = 0
    for number, line in enumerate(data[:LONGEST_HEADER].splitlines(keepends=True), 1):
        size += len(line)
        words = line.decode("utf-8-sig", errors="replace").lower().split()
        if len(words) > 1:
            header[words[0]] = words[1:]
        if "data" in header and "fields" in header:
            return header, size, number
    raise InputError("not a PCD file, or a truncated one: it has no header with FIELDS and DATA")


def _record_type(header: Header) -> np.dtype:
    """Fields named f0, f1 and so on, since PCL calls all its padding "_". Each has the shape (COUNT,)."""
    field_count = len(header["fields"])
    kinds, sizes, counts = header.get("type", []), header.get("size", []), header.get("count", ["1"] * field_count)
    if not field_count == len(kinds) == len(sizes) == len(counts):
        raise InputError("the PCD header does not give one SIZE, TYPE and COUNT for each of its FIELDS")
    fields = []
    for name, kind, size, count in zip(header["fields"], kinds, sizes, counts, strict=True):
        if kind + size not in _TYPES or not 0 < to_count(count, "values") <= _MOST_VALUES:
            raise InputError(f"the PCD header gives the field {quoted(name)} no valid SIZE, TYPE and COUNT")
        fields.append(("", f"<{kind}{size}", (int(count),)))
    return np.dtype(fields)


def _text_fields(path: Path, line_count: int, dtype: np.dtype, count: int, wanted: list[int]) -> dict[int, NDArray]:
    starts = np.cumsum([0, *(dtype[name].shape[0] for name in dtype.names or ())]).tolist()
    with open_lines(path) as lines:
        lines.take(line_count)
        rows = read_rows(lines, Layout([starts[index] for index in wanted], starts[-1]), count)
        expect_end(lines, count)
    return dict(zip(wanted, rows.T, strict=True))


def _compressed_fields(
    data: mmap.mmap, offset: int, dtype: np.dtype, count: int, wanted: list[int]
) -> dict[int, NDArray]:
    """Two lengths, then one LZF block that holds field after field."""
    import lzf

    packed_size, full_size = view_records(data, offset, np.dtype("<u4"), 2, "block lengths").tolist()
    if full_size != count * dtype.itemsize:
        raise InputError(f"the header promises {count:,} points, but the data hold {full_size // dtype.itemsize:,}")
    block = view_records(data, offset + 8, np.dtype("u1"), packed_size, "compressed bytes")
    try:
        raw = lzf.decompress(block.tobytes(), full_size) if count else b""
    except ValueError:
        raw = None
    if raw is None or len(raw) != full_size:
        raise InputError("its compressed data are damaged")
    starts = np.cumsum([0, *(count * dtype[name].itemsize for name in dtype.names or ())])
    return {index: np.frombuffer(raw, dtype[index], count, starts[index])[:, 0] for index in wanted}


def _unpack_colors(values: NDArray, declared: np.dtype) -> Bytes:
    """The bytes of each value are blue, green, red and alpha, whatever type it is declared to have."""
    blue, green, red, _ = values.astype(declared).view(np.uint8).reshape(-1, 4).T
    return stack([red, green, blue], np.uint8)


def _position(header: Header) -> Floats:
    return to_numbers(header.get("viewpoint", ["0"] * 3)[:3], 3, "VIEWPOINT")
