"""STL: its distinct corners in, a mesh out."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Floats, Singles, slices
from surfrbf.core.geometry import UP, Mesh
from surfrbf.errors import InputError
from surfrbf.io.columns import stack
from surfrbf.io.formats.pieces import Piece
from surfrbf.io.formats.precision import fits_single
from surfrbf.io.formats.text import keyword_rows, last_text
from surfrbf.io.records import LONGEST_HEADER, ROWS_IN_CACHE, map_file, view_records, write_records
from surfrbf.io.tables.lines import open_lines
from surfrbf.io.text_output import write_rows

logger = logging.getLogger(__name__)

# Looser than for other formats, since the way out is a file five times as large: about the fit's own least error.
SHARE_OF_SIZE = 1e-5
TEXT_NOTE = (
    "binary STL would round these coordinates, so the mesh is written as text STL, which is much larger and which "
    "many programs round when they load it; PLY, OBJ and GLB keep the precision"
)

_TITLE_SIZE = 80
_HEADER_SIZE = _TITLE_SIZE + 4
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_FACET = "facet normal {} {} {}\nouter loop\n" + "vertex {} {} {}\n" * 3 + "endloop\nendfacet"
# Large odd numbers, which spread the bits of each coordinate over a whole sort key.
_HASH_FACTORS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9)


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """Each position that is a triangle's corner, once in each piece."""
    data = map_file(path)
    # Binary files may start with "solid" too, but the count or a coordinate soon has a zero byte.
    if b"\0" not in data[: _HEADER_SIZE + _TRIANGLE.itemsize]:
        yield from (Piece(_distinct(corners)) for corners in _text_corners(path, size))
        return
    count = int.from_bytes(data[_TITLE_SIZE:_HEADER_SIZE], "little")
    corners = view_records(data, _HEADER_SIZE, _TRIANGLE, count, "triangles")["corners"]
    if len(data) >= _HEADER_SIZE + (count + 1) * _TRIANGLE.itemsize:
        raise InputError(f"not an STL file, or a damaged one: it goes on after the {count:,} triangles it promises")
    for rows in slices(count, max(size // 3, 1)):
        yield Piece(_distinct(corners[rows].reshape(-1, 3)))


def write(mesh: Mesh, stream: BinaryIO) -> None:
    """Binary, unless that would round the coordinates noticeably: then text with every digit, and a warning."""
    if fits_single(mesh.vertices, mesh.faces, SHARE_OF_SIZE):
        stream.write(b"surfrbf".ljust(_TITLE_SIZE) + len(mesh.faces).to_bytes(4, "little"))
        for normals, corners in _triangles(mesh, ROWS_IN_CACHE):
            write_records(stream, [(normals, "<f4"), (corners, "<f4"), (np.zeros((len(normals), 1)), "<u2")])
    else:
        logger.warning(TEXT_NOTE)
        stream.write(b"solid surfrbf\n")
        for normals, corners in _triangles(mesh, ROWS_IN_CACHE):
            write_rows(stream, _FACET, [normals, corners])
        stream.write(b"endsolid surfrbf\n")


def _text_corners(path: Path, size: int) -> Iterator[Floats]:
    with open_lines(path) as lines:
        if not "".join(lines.peek_words()).lower().startswith("solid"):
            raise InputError("not an STL file: it is neither binary nor starts with 'solid'")
    ending = last_text(path, LONGEST_HEADER).lower()
    if ending.rfind("endsolid") <= ending.rfind("vertex "):
        raise InputError("truncated: it does not end with 'endsolid'")
    return keyword_rows(path, "vertex", "vertex", size)


def _distinct(corners: NDArray) -> Floats:
    """The distinct (n, 3) rows in order of appearance. Sorting a hash is many times faster than sorting the rows."""
    corners = corners + 0.0  # Makes -0.0 the same as 0.0.
    keys = np.zeros(len(corners), np.uint64)
    for bits, factor in zip(corners.view(f"u{corners.itemsize}").T, _HASH_FACTORS, strict=True):
        keys = (keys ^ (keys >> np.uint64(32)) ^ bits) * np.uint64(factor)
    order = np.argsort(keys)
    is_new = np.arange(len(order)) == 0
    for axis in corners.take(order, axis=0).T:  # Not the keys, which two positions could share.
        is_new[1:] |= axis[1:] != axis[:-1]
    firsts = np.minimum.reduceat(order, np.flatnonzero(is_new))
    return corners.take(np.sort(firsts), axis=0).astype(np.float64)


def _triangles(mesh: Mesh, step: int) -> Iterator[tuple[Singles, Floats]]:
    """(k, 3) unit normals and (k, 9) corners, for `step` triangles at a time."""
    for start in range(0, len(mesh.faces), step):
        corners = mesh.vertices.take(mesh.faces[start : start + step], axis=0).reshape(-1, 9)
        first, second, third = np.split(np.ascontiguousarray(corners.T), 3)
        normals = np.cross(second - first, third - first, axis=0)
        lengths = np.sqrt(np.einsum("ij,ij->j", normals, normals))
        if (flat := lengths == 0).any():  # A triangle without area has no direction of its own.
            firsts = mesh.faces[start : start + step][flat, 0]
            normals[:, flat], lengths[flat] = np.vstack([UP] if mesh.normals is None else mesh.normals[firsts]).T, 1
        yield stack(list(normals / lengths), np.float32), corners
