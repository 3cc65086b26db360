"""PLY: read in all three encodings, written in binary.

The PLY libraries parse text and lists one value at a time in Python, which takes longer than a reconstruction.
"""

import mmap
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import slices
from surfrbf.core.geometry import Mesh
from surfrbf.errors import InputError
from surfrbf.io.columns import useful_columns
from surfrbf.io.formats.pieces import Piece, piece_from_columns
from surfrbf.io.formats.ply_header import Element, Header, Property, parse_header
from surfrbf.io.formats.precision import fits_single
from surfrbf.io.formats.text import expect_end
from surfrbf.io.records import map_file, truncated, view_records, write_records
from surfrbf.io.tables.lines import open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """The vertices, with their normals and colors. Elements after them are not looked at."""
    data, header, position, is_last = _open(path)
    if header.is_text:
        yield from _text_pieces(path, header, position, is_last, size)
        return
    names, columns = _binary_columns(data, header, position, is_last)
    for rows in slices(header.elements[position].count, size):
        yield piece_from_columns(names, {index: column[rows] for index, column in columns.items()})


def count(path: Path) -> int:
    """The points that the header promises."""
    _, header, position, _ = _open(path)
    return header.elements[position].count


def _open(path: Path) -> tuple[mmap.mmap, Header, int, bool]:
    """The file, its header, the position of the vertices among the elements, and whether nothing follows them."""
    data = map_file(path)
    header = parse_header(data)
    names = [element.name for element in header.elements]
    if "vertex" not in names:
        raise InputError("the PLY header declares no vertex element")
    position = names.index("vertex")
    return data, header, position, not any(element.count for element in header.elements[position + 1 :])


def write(mesh: Mesh, stream: BinaryIO) -> None:
    """Little-endian binary, with double coordinates where float would round them noticeably."""
    coordinate = ("float", "<f4") if fits_single(mesh.vertices, mesh.faces) else ("double", "<f8")
    attributes: list[tuple[NDArray | None, str, tuple[str, str]]] = [
        (mesh.vertices, "x y z", coordinate),
        (mesh.normals, "nx ny nz", ("float", "<f4")),
        (mesh.colors, "red green blue", ("uchar", "u1")),
    ]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.vertices)}"]
    fields = []
    for values, names, (kind, dtype) in attributes:
        if values is not None:
            header += [f"property {kind} {name}" for name in names.split()]
            fields.append((values, dtype))
    header += [f"element face {len(mesh.faces)}", "property list uchar int vertex_indices", "end_header", ""]
    stream.write("\n".join(header).encode())
    write_records(stream, fields)
    write_records(stream, [(np.broadcast_to(np.uint8(3), (len(mesh.faces), 1)), "u1"), (mesh.faces, "<i4")])


def _text_pieces(path: Path, header: Header, position: int, is_last: bool, size: int) -> Iterator[Piece]:
    vertex = header.elements[position]
    # After a list, a value has no fixed place in its line.
    scalars = list(takewhile(lambda item: item.length_type is None, vertex.properties))
    names = [item.name for item in scalars]
    layout = Layout(useful_columns(names), len(names) if scalars == vertex.properties else None)
    with open_lines(path) as lines:
        lines.take(header.line_count)
        for element in header.elements[:position]:
            for found in range(element.count):
                if not lines.take_words():
                    raise truncated(element.count, found, _things(element))
        for rows in read_rows(lines, layout, vertex.count, size):
            yield piece_from_columns(names, dict(zip(layout.columns, rows.T, strict=True)))
        if is_last:
            expect_end(lines, vertex.count)


def _binary_columns(
    data: mmap.mmap, header: Header, position: int, is_last: bool
) -> tuple[list[str], dict[int, NDArray]]:
    vertex = header.elements[position]
    names = [item.name if item.length_type is None else f"list of {item.name}" for item in vertex.properties]
    columns = useful_columns(names)
    offset = header.size
    for element in header.elements[: position + 1]:
        records, offset = _read_element(data, offset, element)
    if is_last and len(data) - offset >= records.itemsize:
        raise InputError(f"the file goes on after the {vertex.count:,} points that its header promises")
    return names, {index: records[str(index)] for index in columns}


def _read_element(data: mmap.mmap, offset: int, element: Element) -> tuple[NDArray, int]:
    """The records, with each scalar named by its position among the properties, and the offset after them."""
    dtype = _first_record_type(data, offset, element.properties)
    lengths = [name for name in dtype.names or () if name.startswith("length")]
    end = offset + element.count * dtype.itemsize
    if not lengths or end <= len(data):
        records = view_records(data, offset, dtype, element.count, _things(element))
        if all((records[name] == records[name][:1]).all() for name in lengths):
            return records, end
    return _walk_element(data, offset, element)


def _first_record_type(data: mmap.mmap, offset: int, properties: Sequence[Property]) -> np.dtype:
    """The type of every record, if all lists are as long as those of the first one."""
    fields: list[tuple[str, np.dtype]] = []
    for index, item in enumerate(properties):
        if item.length_type is None:
            fields.append((str(index), item.dtype))
        else:
            size = _list_size(data, offset + np.dtype(fields).itemsize, item.length_type, item.dtype)
            fields += [(f"length {index}", item.length_type), (f"list {index}", np.dtype(f"V{min(size, len(data))}"))]
    return np.dtype(fields)


def _walk_element(data: mmap.mmap, offset: int, element: Element) -> tuple[NDArray, int]:
    """`_read_element` for lists that differ in length, where only one record tells where the next one starts."""
    scalars = [(str(index), item.dtype) for index, item in enumerate(element.properties) if item.length_type is None]
    steps, run = [], 0  # Each list, with the bytes of scalars before it.
    for item in element.properties:
        if item.length_type is None:
            run += item.dtype.itemsize
        else:
            steps.append((run, item.length_type, item.dtype))
            run = 0
    packed = bytearray()
    for found in range(element.count):
        for before, length_type, dtype in steps:
            packed += data[offset : offset + before]
            offset += before + length_type.itemsize + _list_size(data, offset + before, length_type, dtype)
        packed += data[offset : offset + run]
        offset += run
        if offset > len(data):
            raise truncated(element.count, found, _things(element))
    return np.ndarray(element.count, scalars, packed), offset


def _list_size(data: mmap.mmap, offset: int, length_type: np.dtype, dtype: np.dtype) -> int:
    """The bytes of values in the list whose length stands at `offset`."""
    length = data[offset : offset + length_type.itemsize]
    return int.from_bytes(length, "big" if length_type.byteorder == ">" else "little") * dtype.itemsize


def _things(element: Element) -> str:
    return "points" if element.name == "vertex" else f"{element.name} records"
