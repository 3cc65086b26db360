"""OFF: its vertices in, a mesh out."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from numpy.typing import NDArray

from surfrbf.core.geometry import Mesh
from surfrbf.errors import InputError
from surfrbf.io.columns import BYTE_MAX
from surfrbf.io.formats.pieces import Piece, piece_from_columns
from surfrbf.io.formats.precision import shortest_type
from surfrbf.io.formats.text import expect_end, to_count
from surfrbf.io.tables.lines import open_lines
from surfrbf.io.tables.numbers import read_rows
from surfrbf.io.tables.rows import Layout
from surfrbf.io.text_output import write_converted, write_rows

# The keyword's letters announce texture coordinates, colors and normals. The counts may follow it directly, or
# stand in its place.
_KEYWORD = re.compile(r"(?:(?:ST)?(?P<colors>C?)(?P<normals>N?)OFF|(?=\d+ \d+(?: \d+)?$))(?P<counts>.*)", re.IGNORECASE)


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """The vertices, with their normals and colors."""
    with open_lines(path) as lines:
        keyword = _KEYWORD.fullmatch(" ".join(lines.take_words()))
        if not keyword:
            raise InputError("not a 3D OFF file: it starts with neither OFF, COFF, NOFF or CNOFF, nor its counts")
        counts = keyword["counts"].split() or lines.take_words() or [""]
        if counts[0].upper() == "BINARY":
            raise InputError("binary OFF is not supported; save it as text")
        count = to_count(counts[0], "vertices")
        width = len(lines.peek_words())
        names = ["x", "y", "z", *(["nx", "ny", "nz"] if keyword["normals"] else [])]
        if keyword["colors"] and width >= len(names) + 3:  # Fewer values would be an index into a palette.
            names += ["red", "green", "blue"]
        for rows in read_rows(lines, Layout(range(len(names)), max(width, len(names))), count, size):
            yield piece_from_columns(names, dict(enumerate(rows.T)))
        if counts[1:2] == ["0"]:
            expect_end(lines, count)


def write(mesh: Mesh, stream: BinaryIO) -> None:
    """OFF, or COFF with colors. Normals are left out: several readers refuse NOFF, or take them for colors."""
    kind, colors = shortest_type(mesh), [] if mesh.colors is None else [mesh.colors]
    keyword, template = ("COFF", f"{{}} {{}} {{}} {{}} {{}} {{}} {BYTE_MAX}") if colors else ("OFF", "{} {} {}")

    def vertices(rows: slice) -> list[NDArray]:
        return [mesh.vertices[rows].astype(kind), *(table[rows] for table in colors)]

    stream.write(f"{keyword}\n{len(mesh.vertices)} {len(mesh.faces)} 0\n".encode())
    write_converted(stream, template, len(mesh.vertices), vertices)
    write_rows(stream, "3 {} {} {}", [mesh.faces])
