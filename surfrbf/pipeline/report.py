"""The figures of a reconstruction, measured on its result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.sorting import Scan
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices, subsample
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.patches import Kept
from surfrbf.mesh.query.measures import sample_area
from surfrbf.mesh.query.summary import MeshSummary
from surfrbf.mesh.query.support import Support, find_bridged
from surfrbf.model.surface import Surface
from surfrbf.rbf.accuracy import MESH_SHARE, MESH_SLACK, distances
from surfrbf.rbf.field import Field
from surfrbf.space.tree import morton_codes

_SPOTS = 2048  # They give a share of the area to a percentage point, and a small one more closely.


@dataclass(frozen=True)
class Report:
    """Lengths are in the scan's units. docs/reconstruct.md says what each figure means."""

    points_read: int
    points_used: int
    invalid: int
    duplicates: int
    strays: int
    rounding: float | None
    closed: bool
    blocks: int
    centers: int
    max_residual: float
    vertices: int
    triangles: int
    watertight: bool
    area: float
    volume: float | None
    parts: int
    cavities: int
    genus: int
    bridged: float
    mean_error: float
    p999_error: float
    accuracy: float | None
    points_missed: int | None
    accuracy_met: bool | None


def measured_points(scan: Scan, accuracy: float | None) -> Floats:
    """The points whose distance from the mesh is reported."""
    points = scan.tree.points
    return points if accuracy else subsample(points).copy()


def known_labels(patches: Sequence[Kept]) -> Indices | None:
    """Each stitched vertex's part, if the mesh is a single patch as it was meshed."""
    patch, kept = patches[0]
    if len(patches) > 1 or patch.seams.size or not patch.sizes[kept].all():
        return None
    return patch.parts if kept.all() else (np.cumsum(kept, dtype=np.int32) - 1)[patch.parts[kept[patch.parts]]]


def make_report(
    tiling: Tiling, scan: Scan, surface: Surface, mesh: Mesh,
    summary: MeshSummary, support: Support, errors: Floats, accuracy: float | None,
) -> Report:  # fmt: skip
    """The mesh is where the scan is. The accuracy, and the `errors` of the measured points, are in the unit cube."""
    side, points, vertices, spans = scan.frame.side, scan.tree.points, mesh.vertices, surface.field.spans
    measures = summary.measures
    nearly_all = side * _nearly_all(tiling, errors)
    jobs = ((surface.field, points[rows], accuracy) for rows in tiling.tiles(len(points)))
    largest, missed = zip(*tiling.map(_residuals, jobs), strict=True)
    return Report(
        points_read=scan.read,
        points_used=len(points),
        invalid=scan.invalid,
        duplicates=scan.duplicates,
        strays=scan.strays,
        rounding=scan.rounding,
        closed=surface.outline is None,
        blocks=int(np.count_nonzero(surface.field.octree.children < 0)),
        centers=int(spans[:, 1].sum() - spans[:, 0].sum()),
        max_residual=side * max(largest),
        vertices=len(vertices),
        triangles=len(mesh.faces),
        watertight=measures.watertight,
        area=measures.area,
        volume=abs(measures.volume) if measures.watertight else None,
        parts=len(summary.cavities),
        cavities=int(summary.cavities.sum()),
        genus=summary.genus,
        bridged=_bridged_share(scan, mesh, summary, support),
        mean_error=side * float(errors.mean()),
        p999_error=nearly_all,
        accuracy=accuracy and side * accuracy,
        points_missed=None if accuracy is None else sum(missed),
        accuracy_met=None if accuracy is None else not any(missed) and nearly_all <= MESH_SLACK * side * accuracy,
    )


def _bridged_share(scan: Scan, mesh: Mesh, summary: MeshSummary, support: Support) -> float:
    spots = sample_area(mesh.vertices, mesh.faces, summary.measures.run_areas, scan.frame.side, _SPOTS)
    spots = scan.frame.to_unit(spots)
    return float(find_bridged(support, spots[np.argsort(morton_codes(spots))])[0].mean())


def _residuals(field: Field, points: Floats, accuracy: float | None) -> tuple[float, int]:
    """The largest distance from the zero set, and how many are beyond the accuracy."""
    residuals = distances(field, points, accuracy)
    return float(residuals.max()), int(np.count_nonzero(residuals > (accuracy or np.inf)))


def _nearly_all(tiling: Tiling, errors: Floats) -> float:
    """The least of the errors that MESH_SHARE of them are within."""
    count, worst = 1 + int((1 - MESH_SHARE) * (len(errors) - 1)), errors[:0]
    for rows in tiling.tiles(len(errors)):
        worst = np.sort(np.r_[worst, errors[rows]])[-count:]
    return float(worst[0])
