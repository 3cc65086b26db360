"""The stages in order, from a cloud to a mesh and a report on it. A small scan is the case of one tile in memory."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from surfrbf.cloud.prepare import prepare
from surfrbf.cloud.sorting import Scan
from surfrbf.cloud.spill import Spilled
from surfrbf.compute.resources import Resources
from surfrbf.compute.tiling import Tiling
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.mesher import Mesher
from surfrbf.mesh.patches import distances_to_patches
from surfrbf.mesh.query.summary import MeshSummary, summarize_mesh
from surfrbf.mesh.query.support import Support
from surfrbf.mesh.stitch import Placement, in_scan_heights, stitch
from surfrbf.model.meshing import limited, plan_cells
from surfrbf.model.surface import Surface
from surfrbf.pipeline.bridging import bridge
from surfrbf.pipeline.refinement import refine
from surfrbf.pipeline.report import Report, known_labels, make_report, measured_points
from surfrbf.rbf.fitting import Fitting, fit_regions
from surfrbf.rbf.targets import make_targets

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reconstruction(Mesh):
    """A mesh, with the surface that it was taken from, the points that were used, and the figures of the run.

    `isotropic` is the mesh with z in the unit of x and y, like `scan`, `report`, `summary` and `support`.
    """

    surface: Surface
    scan: Scan
    report: Report
    summary: MeshSummary
    support: Support
    isotropic: Mesh


def run_stages(resources: Resources, tiling: Tiling, spilled: Spilled, height_scale: float = 1.0) -> Reconstruction:
    """The spilled points have had their z multiplied by `height_scale`, which the mesh undoes."""
    options = resources.options
    if options.viewpoint is not None:
        x, y, z = options.viewpoint
        options = replace(options, viewpoint=(x, y, z * height_scale))
    scan, fitted, samples, closed, _ = prepared = prepare(tiling, spilled, options)
    frame, accuracy = scan.frame, scan.frame.unit_length(options.accuracy, scan.diagonal)
    area = sum(float(np.sum(samples.spacings[rows] ** 2)) for rows in tiling.tiles(len(samples.spacings)))
    side = plan_cells(resources, tiling, options.resolution, frame, scan.diagonal, area)

    log.info("Fitting the blocks")
    targets = make_targets(tiling, fitted, samples, closed, accuracy, options.smoothing)
    fitting = Fitting(tiling, samples, targets, fitted.points, fit_regions(tiling, samples, targets))
    sizing, outline = bridge(fitting, prepared, options)

    mesher = Mesher(tiling, outline, side, fitting.samples)
    field, sizing = refine(fitting, sizing, mesher, accuracy, may_refine_cells=side is None)
    palette = None if scan.cloud.colors is None else Palette(scan.tree, scan.cloud.colors)
    surface = Surface(
        frame, scan.diagonal, field, sizing, outline, palette, options.resolution, options.max_faces, height_scale
    )
    patches = limited(resources, mesher, field, options.max_faces)
    support = Support(scan.tree, samples.dipoles.tree, samples.spacings, field if options.max_faces else None)
    del prepared, fitted, samples, targets, fitting, mesher

    log.info("Measuring the mesh")
    errors = distances_to_patches(tiling, patches, measured_points(scan, accuracy))
    mesh = stitch(tiling, patches, Placement(frame, palette))
    summary = summarize_mesh(tiling, mesh, frame.side, None if options.max_faces else known_labels(patches))
    report = make_report(tiling, scan, surface, mesh, summary, support, errors, accuracy)
    placed = in_scan_heights(tiling, mesh, height_scale)
    return Reconstruction(
        **vars(placed), isotropic=mesh, surface=surface, scan=scan, report=report, summary=summary, support=support
    )
