"""Meshes the zero set of a field region by region, and meshes again the regions in which the field has changed."""

import logging

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.mesh.extract.layout import Layout, make_layout
from surfrbf.mesh.extract.sizing import RETREAT, SizingField
from surfrbf.mesh.extract.trim import Outline
from surfrbf.mesh.patches import Kept, PatchStore, keep_supported
from surfrbf.mesh.regions import Region, divide
from surfrbf.mesh.window import mesh_region
from surfrbf.rbf.field import SUPPORT, Field

log = logging.getLogger(__name__)

_AFFECTED = 1.6  # A patch depends on the field within this many half-sides of its region's middle.


class Mesher:
    """Cells have the given `side`, or else follow the sizing field. With `samples`, false topology is sought.

    `scale` is the factor on the sizes that kept the latest mesh within its budget.
    """

    scale: float
    _layout: Layout
    _regions: list[Region]
    _shares: Floats

    def __init__(
        self, tiling: Tiling, outline: Outline | None, side: float | None, samples: Samples | None = None
    ) -> None:
        self.tiling, self._outline, self._side, self._samples = tiling, outline, side, samples
        self._stored, self._pins = PatchStore(tiling), dict[int, Floats]()

    @property
    def patches(self) -> list[Kept]:
        """The latest mesh, in the unit cube."""
        if not (patches := self._stored.patches()):
            raise InputError("no surface passes through the points at this resolution")
        return keep_supported(patches, self._layout.stride)

    @property
    def pins(self) -> Floats:
        """The pins that would remove the latest mesh's false handles, and join its pinched necks."""
        return np.vstack(list(self._pins.values()))

    def mesh(self, field: Field, sizing: SizingField) -> None:
        log.info("Meshing")
        budget, self.scale = sizing.budget if self._side is None else np.inf, 1.0
        while True:
            self._layout = make_layout(self.tiling, field, sizing, self._side, self.scale)
            self._regions, self._shares = divide(self.tiling, self._layout, budget)
            if (triangles := self._mesh(list(range(len(self._regions))), budget)) <= budget:
                return
            self.scale *= float(np.sqrt(triangles / (RETREAT * budget)))

    def remesh(self, field: Field, changed: Floats) -> None:
        """The field has changed only in these (k, 4) blocks."""
        log.info("Meshing")
        self._layout = self._layout._replace(field=field)
        self._mesh([at for at, region in enumerate(self._regions) if _is_affected(region, changed)], np.inf)

    def _mesh(self, chosen: list[int], budget: float) -> float:
        """Returns the number of triangles in those regions, or their estimate if that is over the budget."""
        if len(chosen) == len(self._regions):  # The old patches' room is needed for the new.
            self._stored.discard()
            self._stored, self._pins = PatchStore(self.tiling), {}
        jobs = ((self._layout, self._outline, self._regions[at], self._samples, budget) for at in chosen)
        triangles = expected = 0.0
        for at, meshed in zip(chosen, self.tiling.map_small(mesh_region, jobs, self._shares[chosen]), strict=True):
            self._stored.put(at, meshed.patch)
            self._pins[at], triangles = meshed.pins, triangles + meshed.triangles
            expected += meshed.expected
        return expected if expected > budget else triangles


def _is_affected(region: Region, blocks: Floats) -> bool:
    cube = region.cube
    return bool((np.abs(blocks[:, :3] - cube[:3]).max(axis=1) < _AFFECTED * cube[3] + SUPPORT * blocks[:, 3]).any())
