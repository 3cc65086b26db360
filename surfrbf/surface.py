"""A fitted surface: the implicit function, with all that meshing it takes."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.compute.memory import usable_memory
from surfrbf.compute.threads import using_threads
from surfrbf.errors import OptionError
from surfrbf.geometry import Mesh
from surfrbf.mesh.colors import Palette, paint
from surfrbf.mesh.extract import extract
from surfrbf.mesh.guide import TRIANGLES_PER_CELL, Guide
from surfrbf.mesh.trim import Outline
from surfrbf.options import Length, in_units
from surfrbf.rbf.field import Field
from surfrbf.space.frame import Frame

log = logging.getLogger(__name__)

_BYTES_PER_TRIANGLE = 160  # At the mesher's peak, with room for a trimmed scene's excess.
_MOST_TRIANGLES = 1e9  # Indices are 32-bit.
_COARSEST = 0.2  # Of the scan's longest side: a larger cell leaves nothing of its shape.


@dataclass(frozen=True)
class Surface:
    """Its parts live in the unit cube of `frame`. `outline` is None for a closed object; `diagonal` is the scan's."""

    frame: Frame
    diagonal: float
    field: Field
    guide: Guide
    outline: Outline | None
    palette: Palette | None

    def mesh(self, resolution: Length | None = None) -> Mesh:
        """Triangles from cells of side `resolution`; by default their size follows the points' spacing."""
        with using_threads():
            return self.placed(self.unit_mesh(resolution))

    def unit_mesh(self, resolution: Length | None) -> Mesh:
        """The mesh in the unit cube, without colors."""
        log.info("Meshing")
        side = cell_side(resolution, self.frame, self.diagonal, float(self.guide.areas.sum()))
        return Mesh(*extract(self.field, self.guide, self.outline, side))

    def placed(self, mesh: Mesh) -> Mesh:
        """A mesh of the unit cube with its colors, where the scan is."""
        colors = None if self.palette is None else paint(self.palette, mesh.vertices)
        return Mesh(self.frame.from_unit(mesh.vertices), mesh.faces, mesh.normals, colors)


def triangle_room() -> float:
    """How many triangles fit in memory."""
    return min(usable_memory() / _BYTES_PER_TRIANGLE, _MOST_TRIANGLES)


def cell_side(resolution: Length | None, frame: Frame, diagonal: float, area: float) -> float | None:
    """The resolution in the unit cube, if a surface of that area there can be meshed with it."""
    length = in_units(resolution, diagonal, "resolution")
    if length is None:
        return None
    finest = frame.side * np.sqrt(TRIANGLES_PER_CELL * area / triangle_room())
    if length < finest:
        raise OptionError(
            f"resolution {resolution} makes more triangles than fit in memory; use {1.2 * finest:.2g} or more"
        )
    if length > _COARSEST * frame.side:
        raise OptionError(
            f"resolution {resolution} is too coarse for this scan; use {0.9 * _COARSEST * frame.side:.2g} or less"
        )
    return length / frame.side
