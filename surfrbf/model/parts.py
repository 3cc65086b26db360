"""What a fitted surface consists of: the implicit function, with all that meshing it takes."""

from dataclasses import dataclass

from surfrbf.core.options import Length
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.extract.sizing import SizingField
from surfrbf.mesh.extract.trim import Outline
from surfrbf.rbf.field import Field
from surfrbf.space.frame import Frame


@dataclass(frozen=True)
class SurfaceParts:
    """They live in the unit cube of `frame`. `outline` is None for a closed object; `diagonal` is the scan's.

    `resolution` and `max_faces` are those that it was first meshed with. The scan's z times `height_scale` is in
    the unit of its x and y, as `frame` and every length are.
    """

    frame: Frame
    diagonal: float
    field: Field
    sizing: SizingField
    outline: Outline | None
    palette: Palette | None
    resolution: Length | None = None
    max_faces: int | None = None
    height_scale: float = 1.0
