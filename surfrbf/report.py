"""The figures of a reconstruction, measured on its result."""

from dataclasses import dataclass

import numpy as np

from surfrbf.arrays import Floats
from surfrbf.cloud.clean import Cleaned
from surfrbf.geometry import Mesh
from surfrbf.mesh.measures import distances_to_mesh, measure
from surfrbf.rbf.field import evaluate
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


def make_report(points_read: int, cleaned: Cleaned, points: Floats, surface: Surface, mesh: Mesh) -> Report:
    """`points` are those that were used, in the unit cube."""
    side, vertices = surface.frame.side, surface.frame.to_unit(mesh.vertices)
    measures = measure(vertices, mesh.faces)
    errors = side * distances_to_mesh(vertices, mesh.faces, points[:: 1 + len(points) // _MEASURED].copy())
    probed = evaluate(surface.field, points)
    residuals = np.abs(probed[:, 0]) / np.sqrt(np.einsum("nc,nc->n", probed[:, 1:], probed[:, 1:]) + 1e-30)
    return Report(
        points_read=points_read,
        points_used=len(points),
        invalid=cleaned.invalid,
        duplicates=cleaned.duplicates,
        strays=points_read - len(points) - cleaned.invalid - cleaned.duplicates,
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
        p999_error=float(np.quantile(errors, 0.999)),
    )
