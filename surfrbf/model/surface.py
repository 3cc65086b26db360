"""A fitted surface, which can be meshed, queried and saved."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surfrbf.compute.resources import Resources
from surfrbf.compute.threads import using_threads
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, as_rows
from surfrbf.core.geometry import Mesh
from surfrbf.core.heights import scaled_heights
from surfrbf.core.options import TRIANGLES_PER_POINT, Length, Options
from surfrbf.io.destinations import check_destinations
from surfrbf.mesh.mesher import Mesher
from surfrbf.mesh.stitch import Placement, in_scan_heights, stitch
from surfrbf.model.meshing import limited, plan_cells
from surfrbf.model.parts import SurfaceParts


@dataclass(frozen=True)
class Surface(SurfaceParts):
    def mesh(
        self,
        resolution: Length | None = None,
        max_faces: int | None = None,
        threads: int | None = None,
        *,
        memory_limit: str | int | None = None,
        scratch: str | Path | None = None,
    ) -> Mesh:
        """At most `max_faces` triangles, from cells of side `resolution`. With neither, the reconstruction's mesh."""
        options = Options(
            resolution=resolution, max_faces=max_faces, threads=threads, memory_limit=memory_limit, scratch=scratch
        )
        check_destinations([], folder=Path(scratch) if scratch else None)
        with Resources(options) as resources:
            return resources.run(partial(mesh_surface, resources, self), self.sizing.budget // TRIANGLES_PER_POINT)

    def evaluate(self, points: ArrayLike, threads: int | None = None) -> tuple[Floats, Floats]:
        """Signed distances (n,), negative inside, and unit normals (n, 3) at (n, 3) points in the scan's units.

        A row that is not finite gives NaN. The first call meshes the surface, and keeps the mesh for later ones.
        """
        from surfrbf.model.signed import signed_distances

        rows = scaled_heights(as_rows(points, "points", np.float64), self.height_scale)
        with using_threads(Options(threads=threads).threads):
            return signed_distances(self.frame, self.field, self._indexed_mesh, rows)

    def save(self, path: str | Path) -> None:
        """Write a model file for `surfrbf.load_surface`, whole or not at all. Raises OutputError."""
        from surfrbf.model.file import save_parts

        save_parts(self, path, Tiling())

    @cached_property
    def _indexed_mesh(self) -> Any:  # noqa: ANN401
        from surfrbf.mesh.query.signed import index_mesh

        mesher = Mesher(Tiling(), self.outline, None)
        mesher.mesh(self.field, self.sizing)
        return index_mesh(stitch(mesher.tiling, mesher.patches, None), closed=self.outline is None)


def load_surface(path: str | Path) -> Surface:
    """Read a model that `Surface.save` or `--save-model` wrote. Raises InputError with one line: "<file>: <cause>"."""
    from surfrbf.model.file import load_parts

    return Surface(**vars(load_parts(path, Tiling())))


def mesh_model(resources: Resources, path: Path) -> Mesh:
    """The model is loaded within the limit on memory too."""
    from surfrbf.model.file import load_parts

    return resources.run(lambda tiling: mesh_surface(resources, load_parts(path, tiling), tiling), 0)


def mesh_surface(resources: Resources, surface: SurfaceParts, tiling: Tiling) -> Mesh:
    """With the resolution and the limit on faces of the resources' options, or else with the surface's own."""
    resolution, max_faces, sizing = resources.options.resolution, resources.options.max_faces, surface.sizing
    if resolution is None:
        resolution, max_faces = surface.resolution, max_faces or surface.max_faces
    side = plan_cells(resources, tiling, resolution, surface.frame, surface.diagonal, float(sizing.areas.sum()))
    mesher = Mesher(tiling, surface.outline, side)
    mesher.mesh(surface.field, sizing)
    mesh = stitch(
        tiling, limited(resources, mesher, surface.field, max_faces), Placement(surface.frame, surface.palette)
    )
    return in_scan_heights(tiling, mesh, surface.height_scale)
