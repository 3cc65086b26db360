"""The header of a PLY file."""

import mmap
import re
from dataclasses import dataclass, field

import numpy as np

from surfrbf.errors import InputError
from surfrbf.io.formats.text import to_count
from surfrbf.io.records import LONGEST_HEADER
from surfrbf.io.tables.cells import quoted

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_OLD_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES = {
    **_OLD_TYPES,
    "float": "f4",
    "double": "f8",
    **{np.dtype(code).name: code for code in (*_OLD_TYPES.values(), "i8", "u8", "f2", "f4", "f8")},
}


@dataclass(frozen=True)
class Property:
    """One value of each record, or a list of them if it has a `length_type`."""

    name: str
    dtype: np.dtype
    length_type: np.dtype | None = None


@dataclass(frozen=True)
class Element:
    """A run of `count` records."""

    name: str
    count: int
    properties: list[Property] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    """The elements in the file's order, and the header's own length in bytes and in lines."""

    is_text: bool
    elements: list[Element]
    size: int
    line_count: int


def parse_header(data: mmap.mmap) -> Header:
    """Parse the start of a file's bytes."""
    text = _header_bytes(data[:LONGEST_HEADER])
    lines = [line.decode(errors="replace").lower().split() for line in text.splitlines()]
    encoding = next((words[1] for words in lines if len(words) > 1 and words[0] == "format"), "")
    if encoding not in _BYTE_ORDERS:
        raise InputError(f"the PLY header names no known format: {quoted(encoding)}")
    elements: list[Element] = []
    for words in lines:
        match words:
            case ["element", name, count]:
                elements.append(Element(name, to_count(count, f"{name} records")))
            case ["property", *declaration] if elements:
                elements[-1].properties.append(_parse_property(declaration, _BYTE_ORDERS[encoding]))
            case ["element" | "property", *_]:
                raise InputError(f"the PLY header has a malformed line: {quoted(' '.join(words))}")
    return Header(encoding == "ascii", elements, len(text), len(lines))


def _header_bytes(start: bytes) -> bytes:
    magic = re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\r|\n)", start)
    if not magic:
        raise InputError("not a PLY file: it does not start with 'ply'")
    # Where lines end in a bare carriage return, a line feed after the header is already data.
    newline = rb"\r" if magic[1] == b"\r" else rb"\r?\n"
    end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(?:" + newline + rb"|\Z)", start)
    if not end:
        raise InputError("truncated: the PLY header has no end_header line")
    return start[: end.end()]


def _parse_property(declaration: list[str], byte_order: str) -> Property:
    match declaration:
        case ["list", length, kind, name] if kind in _TYPES and _TYPES.get(length, "f")[0] != "f":
            return Property(name, np.dtype(byte_order + _TYPES[kind]), np.dtype(byte_order + _TYPES[length]))
        case [kind, *words] if kind in _TYPES and words:
            return Property(" ".join(words), np.dtype(byte_order + _TYPES[kind]))
    raise InputError(f"the PLY header has a property of no known type: {quoted(' '.join(declaration))}")
