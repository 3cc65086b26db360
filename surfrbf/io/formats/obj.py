"""Wavefront OBJ: its vertices in, a mesh out."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Singles
from surfrbf.core.geometry import Cloud, Mesh
from surfrbf.errors import InputError
from surfrbf.io.columns import BYTE_MAX, color_bytes, known_normals
from surfrbf.io.formats.precision import shortest_type
from surfrbf.io.formats.text import keyword_rows, read_text
from surfrbf.io.text_output import write_converted, write_rows

# Decimals that tell all 256 levels of a color apart.
COLOR_DECIMALS = 4
# A face's corner is "vertex/texture/normal". This finds one whose normal has another index than its vertex.
_UNPAIRED_CORNER = re.compile(r"[ \t](-?\d+)/-?\d*/(?!\1\s)")
# The last twenty thousand faces show how a file numbers its normals; all of them would double the time to read it.
_CHECKED_CHARACTERS = 1 << 20


def read(path: Path) -> Cloud:
    """The `v` lines with their colors, and the `vn` lines if there is one for each, in the same order."""
    text = read_text(path)
    rows = keyword_rows(text, "v", "vertex")
    if not len(rows):
        raise InputError("not an OBJ file with points: it has no 'v' lines")
    return Cloud(
        points=np.ascontiguousarray(rows[:, :3]),
        normals=_paired_normals(text, len(rows)),
        colors=color_bytes(rows[:, 3:6]) if rows.shape[1] >= 6 else None,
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


def _paired_normals(text: str, count: int) -> Singles | None:
    normals = keyword_rows(text, "vn", "normal")
    if len(normals) != count or _UNPAIRED_CORNER.search(text, max(len(text) - _CHECKED_CHARACTERS, 0)):
        return None
    return known_normals(normals[:, :3])
