"""A fitted surface: the implicit function, with all that meshing it takes."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from surfrbf.compute.memory import usable_memory
from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats, as_rows
from surfrbf.core.geometry import Mesh
from surfrbf.core.options import Length, Options, in_units
from surfrbf.errors import OptionError, RoomError
from surfrbf.mesh.colors import Palette, paint
from surfrbf.mesh.extract import extract
from surfrbf.mesh.guide import TRIANGLES_PER_CELL, Guide
from surfrbf.mesh.trim import Outline
from surfrbf.rbf.field import Field
from surfrbf.space.frame import Frame

if TYPE_CHECKING:
    from surfrbf.model.shell import Shell

log = logging.getLogger(__name__)

_BYTES_PER_TRIANGLE = 160  # At the mesher's peak, with room for a trimmed scene's excess.
MOST_TRIANGLES = 3.9e9  # Their vertices' indices are 32-bit.
_MOST_HELD = 7e8  # So are those of their edges, in a mesh that is held whole.
_COARSEST = 0.2  # Of the scan's longest side: a larger cell leaves nothing of its shape.


@dataclass(frozen=True)
class Surface:
    """Its parts live in the unit cube of `frame`. `outline` is None for a closed object; `diagonal` is the scan's.

    `resolution` and `max_faces` are those that it was first meshed with.
    """

    frame: Frame
    diagonal: float
    field: Field
    guide: Guide
    outline: Outline | None
    palette: Palette | None
    resolution: Length | None = None
    max_faces: int | None = None

    def mesh(self, resolution: Length | None = None, max_faces: int | None = None, threads: int | None = None) -> Mesh:
        """At most `max_faces` triangles, from cells of side `resolution`. With neither, the reconstruction's mesh."""
        Options(resolution=resolution, max_faces=max_faces, threads=threads)
        if resolution is None:
            resolution, max_faces = self.resolution, max_faces or self.max_faces
        with using_threads(threads):
            return self.placed(self.simplified(self.unit_mesh(resolution), max_faces))

    def evaluate(self, points: ArrayLike, threads: int | None = None) -> tuple[Floats, Floats]:
        """Signed distances (n,), negative inside, and unit normals (n, 3) at (n, 3) points in the scan's units.

        A row that is not finite gives NaN. The first call meshes the surface, and keeps the mesh for later ones.
        """
        from surfrbf.model.signed import signed_distances

        rows = as_rows(points, "points", np.float64)
        with using_threads(Options(threads=threads).threads):
            return signed_distances(self.frame, self.field, self._shell, rows)

    def save(self, path: str | Path) -> None:
        """Write a model file for `surfrbf.load_surface`, whole or not at all. Raises OutputError."""
        from surfrbf.model.file import save_surface

        save_surface(self, path)

    @cached_property
    def _shell(self) -> "Shell":
        from surfrbf.model.shell import make_shell

        return make_shell(self.unit_mesh(None), closed=self.outline is None)

    def unit_mesh(self, resolution: Length | None) -> Mesh:
        """The mesh in the unit cube, without colors."""
        log.info("Meshing")
        side = cell_side(resolution, self.frame, self.diagonal, float(self.guide.areas.sum()), triangle_room())
        return Mesh(*extract(self.field, self.guide, self.outline, side))

    def simplified(self, mesh: Mesh, max_faces: int | None) -> Mesh:
        """A mesh of the unit cube with at most so many faces: itself, if it has no more."""
        if max_faces is None or len(mesh.faces) <= max_faces:
            return mesh
        log.info("Simplifying")
        from surfrbf.mesh.simplify import simplify

        return simplify(mesh, self.field, int(max_faces))

    def placed(self, mesh: Mesh) -> Mesh:
        """A mesh of the unit cube with its colors, where the scan is."""
        colors = None if self.palette is None else paint(self.palette, mesh.vertices)
        return Mesh(self.frame.from_unit(mesh.vertices), mesh.faces, mesh.normals, colors)


def triangle_room(memory: int | None = None) -> float:
    """How many triangles fit in so many bytes, or in all memory."""
    return min((memory or usable_memory()) / _BYTES_PER_TRIANGLE, _MOST_HELD)


def cell_side(
    resolution: Length | None, frame: Frame, diagonal: float, area: float, room: float, place: str = "memory"
) -> float | None:
    """The resolution in the unit cube, if a surface of that area there makes no more than `room` triangles."""
    length = in_units(resolution, diagonal, "resolution")
    if length is None:
        return None
    finest = frame.side * np.sqrt(TRIANGLES_PER_CELL * area / room)
    if length < finest:
        raise RoomError(
            f"resolution {resolution} makes more triangles than fit in {place}; use {1.2 * finest:.2g} or more"
        )
    if length > _COARSEST * frame.side:
        raise OptionError(
            f"resolution {resolution} is too coarse for this scan; use {0.9 * _COARSEST * frame.side:.2g} or less"
        )
    return length / frame.side
