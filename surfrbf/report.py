"""The figures of a reconstruction, measured on its result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surfrbf.arrays import Floats, Indices
from surfrbf.cloud.prepare import Scan
from surfrbf.geometry import Mesh
from surfrbf.mesh.measures import distances_to_mesh, measure
from surfrbf.rbf.contract import MESH_SHARE, MESH_SLACK, distances
from surfrbf.surface import Surface

_MEASURED = 20_000  # Points whose distance from the mesh is measured: their mean is then within 1%.


@dataclass(frozen=True)
class Report:
    """Lengths are in the scan's units. docs/reconstruct.md says what each figure means."""

    points_read: int
    points_used: int
    invalid: int
    duplicates: int
    strays: int
    closed: bool
    blocks: int
    centers: int
    max_residual: float
    vertices: int
    triangles: int
    watertight: bool
    area: float
    volume: float | None
    mean_error: float
    p999_error: float
    accuracy: float | None
    points_missed: int | None
    accuracy_met: bool | None


def _ruler(even: bool) -> Callable[[Floats, Indices, Floats], Floats]:
    if even:
        return distances_to_mesh
    from surfrbf.mesh.triangles import exact_distances

    return exact_distances


def make_report(scan: Scan, surface: Surface, mesh: Mesh, accuracy: float | None, even: bool) -> Report:
    """The mesh and the accuracy are in the unit cube. An `even` mesh, not simplified, is quicker to measure."""
    side, points, vertices = scan.frame.side, scan.tree.points, mesh.vertices
    measures = measure(vertices, mesh.faces)
    errors = side * _ruler(even)(
        vertices, mesh.faces, points if accuracy else points[:: 1 + len(points) // _MEASURED].copy()
    )
    nearly_all = float(np.quantile(errors, MESH_SHARE))
    residuals = distances(surface.field, points, accuracy)
    missed = None if accuracy is None else int(np.count_nonzero(residuals > accuracy))
    return Report(
        points_read=len(points) + scan.invalid + scan.duplicates + scan.strays,
        points_used=len(points),
        invalid=scan.invalid,
        duplicates=scan.duplicates,
        strays=scan.strays,
        closed=surface.outline is None,
        blocks=int(np.count_nonzero(surface.field.octree.children < 0)),
        centers=len(surface.field.centers),
        max_residual=side * float(residuals.max()),
        vertices=len(vertices),
        triangles=len(mesh.faces),
        watertight=measures.watertight,
        area=side**2 * measures.area,
        volume=side**3 * measures.volume if measures.watertight else None,
        mean_error=float(errors.mean()),
        p999_error=nearly_all,
        accuracy=accuracy and side * accuracy,
        points_missed=missed,
        accuracy_met=None if accuracy is None else not missed and nearly_all <= MESH_SLACK * side * accuracy,
    )
