"""The plain data that go in and come out: a cloud and a mesh, in the scan's own units and position."""

from dataclasses import dataclass

from surfrbf.core.arrays import Bytes, Floats, Indices, Ints, Singles, take_rows


@dataclass(frozen=True)
class Cloud:
    """Points as a file or a caller gave them, NaNs and duplicates included.

    points : (n, 3) positions.
    normals : (n, 3) directions of any length; a zero row means unknown.
    colors : (n, 3) red, green and blue.
    viewpoints : (n, 3) where the scanner stood for each point; a NaN row means unknown. May be a broadcast view.
    """

    points: Floats
    normals: Singles | None = None
    colors: Bytes | None = None
    viewpoints: Floats | None = None

    def rows(self, chosen: slice | Ints) -> "Cloud":
        """The cloud of some of the points."""
        return Cloud(**{name: take_rows(values, chosen) for name, values in vars(self).items() if values is not None})


@dataclass(frozen=True)
class Mesh:
    """Welded triangles, counterclockwise when seen from outside.

    vertices : (v, 3) positions.
    faces : (f, 3) indices into `vertices`.
    normals : (v, 3) unit vectors that point outside.
    colors : (v, 3) red, green and blue.
    """

    vertices: Floats
    faces: Indices
    normals: Singles | None = None
    colors: Bytes | None = None
