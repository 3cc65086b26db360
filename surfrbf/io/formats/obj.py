"""Wavefront OBJ: its vertices in, a mesh out."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.geometry import Mesh
from surfrbf.errors import InputError
from surfrbf.io.columns import BYTE_MAX, known_normals
from surfrbf.io.formats.pieces import Piece
from surfrbf.io.formats.precision import shortest_type
from surfrbf.io.formats.text import keyword_lines, keyword_rows, last_text
from surfrbf.io.tables.numbers import LINES_PER_BLOCK
from surfrbf.io.text_output import write_converted, write_rows

# Decimals that tell all 256 levels of a color apart.
COLOR_DECIMALS = 4
# A face's corner is "vertex/texture/normal". This finds one whose normal has another index than its vertex.
_UNPAIRED_CORNER = re.compile(r"[ \t](-?\d+)/-?\d*/(?!\1\s)")
# The last twenty thousand faces show how a file numbers its normals; all of them would double the time to read it.
_CHECKED_BYTES = 1 << 20
_WITH_COLOR = 6  # The numbers of a vertex that has a color.


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """The `v` lines with their colors, and the `vn` lines if there is one for each, in the same order."""
    count = _line_count(path, "v")
    if not count:
        raise InputError("not an OBJ file with points: it has no 'v' lines")
    is_paired = _line_count(path, "vn") == count and not _UNPAIRED_CORNER.search(last_text(path, _CHECKED_BYTES) + "\n")
    size = min(size, LINES_PER_BLOCK)
    normals = keyword_rows(path, "vn", "normal", size)
    for rows in keyword_rows(path, "v", "vertex", size, _WITH_COLOR):
        has_colors = rows.shape[1] == _WITH_COLOR and not np.isnan(rows[:, 3:]).all()
        yield Piece(
            points=np.ascontiguousarray(rows[:, :3]),
            normals=known_normals(next(normals)) if is_paired else None,
            colors=rows[:, 3:].copy() if has_colors else None,
        )


def write(mesh: Mesh, stream: BinaryIO) -> None:
    """Colors follow the coordinates as fractions, as MeshLab and Blender expect."""
    kind, count = shortest_type(mesh), len(mesh.faces)

    def vertices(rows: slice) -> list[NDArray]:
        colors = [] if mesh.colors is None else [np.round(mesh.colors[rows] / BYTE_MAX, COLOR_DECIMALS)]
        return [mesh.vertices[rows].astype(kind), *colors]

    write_converted(stream, "v" + " {} {} {}" * (1 + (mesh.colors is not None)), len(mesh.vertices), vertices)
    if mesh.normals is None:
        write_converted(stream, "f {} {} {}", count, lambda rows: [mesh.faces[rows] + 1])
    else:
        write_rows(stream, "vn {} {} {}", [mesh.normals])
        write_converted(stream, "f {}//{} {}//{} {}//{}", count, lambda rows: [np.repeat(mesh.faces[rows] + 1, 2, 1)])


def _line_count(path: Path, keyword: str) -> int:
    return sum(map(len, keyword_lines(path, keyword, LINES_PER_BLOCK)))
