"""The plain data that go in and come out: a cloud and a mesh, in the scan's own units and position."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from surfrbf.core.arrays import Bytes, Floats, Indices, Singles
from surfrbf.core.crs import CoordinateSystem

STANDARD_COLUMNS = ("points", "normals", "colors", "viewpoints")
GRAY = 128  # A color has no mark for unknown.
UP = (0.0, 0.0, 1.0)  # The normal where nothing tells a direction, since viewers refuse a zero one.


@dataclass(frozen=True)
class Cloud:
    """Points as a file or a caller gave them, NaNs and duplicates included, with what is known of each.

    points : (n, 3) positions.
    normals : (n, 3) directions of any length; a zero row means unknown.
    colors : (n, 3) red, green and blue.
    viewpoints : (n, 3) where the scanner stood for each point; a NaN row means unknown. May be a broadcast view.
    attributes : further arrays by name, each with a row for every point.
    crs : the coordinate system, if the file states one. By it, z may be in another unit than x and y.
    """

    points: Floats
    normals: Singles | None = None
    colors: Bytes | None = None
    viewpoints: Floats | None = None
    attributes: Mapping[str, np.ndarray] = field(default_factory=dict)
    crs: CoordinateSystem | None = None

    @classmethod
    def from_columns(cls, columns: Mapping[str, np.ndarray]) -> Self:
        others = {name: values for name, values in columns.items() if name not in STANDARD_COLUMNS}
        return cls(columns["points"], columns.get("normals"), columns.get("colors"), columns.get("viewpoints"), others)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """Every array that it has, by name."""
        standard = {name: values for name in STANDARD_COLUMNS if (values := getattr(self, name)) is not None}
        return {**self.attributes, **standard}

    def mapped(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The cloud of the function of each array."""
        columns = {name: function(values) for name, values in self.columns.items()}
        return replace(self.from_columns(columns), crs=self.crs)

    def rows(self, chosen: slice) -> Self:
        """A view of some of the points."""
        return self.mapped(lambda values: values[chosen])


def unknown_rows(name: str, like: np.ndarray, count: int) -> np.ndarray:
    """What a cloud's column holds for points that came without it."""
    value = {"normals": 0, "colors": GRAY}.get(name, np.nan if like.dtype.kind == "f" else 0)
    return np.full((count, *like.shape[1:]), value, like.dtype)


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
