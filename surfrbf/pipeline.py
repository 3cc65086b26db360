"""The stages in order, from a cloud to a mesh and a report on it."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.prepare import Scan, prepare
from surfrbf.compute.site import Site
from surfrbf.compute.threads import using_threads
from surfrbf.core.geometry import Cloud, Mesh
from surfrbf.core.options import Options
from surfrbf.mending import WholeMesher, mend
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.guide import make_guide
from surfrbf.mesh.measures import distances_to_mesh
from surfrbf.mesh.triangles import exact_distances
from surfrbf.mesh.trim import make_outline
from surfrbf.model.surface import Surface, cell_side, triangle_room
from surfrbf.rbf.blocks import make_blocks
from surfrbf.rbf.fit import fit_field
from surfrbf.rbf.fitting import Fitting
from surfrbf.rbf.targets import make_targets
from surfrbf.report import Report, make_report, measured_points

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reconstruction(Mesh):
    """A mesh, with the surface that it was taken from, the points that were used, and the figures of the run."""

    surface: Surface
    scan: Scan
    report: Report


def reconstruct_cloud(cloud: Cloud, options: Options, memory: int | None = None) -> Reconstruction:
    """The mesh may take so much `memory`, or all."""
    with using_threads(options.threads):
        site, room = Site(), triangle_room(memory)
        scan, fitted, samples, closed = prepare(cloud, options)
        cell_side(options.resolution, scan.frame, scan.diagonal, float(np.sum(samples.spacings**2)), room)

        log.info("Fitting the blocks")
        accuracy = scan.frame.unit_length(options.accuracy, scan.diagonal)
        targets = make_targets(fitted, samples, closed, accuracy, options.smoothing)
        field = fit_field(make_blocks(samples, targets), samples, targets)
        outline = None if closed else make_outline(samples)
        palette = None if cloud.colors is None else Palette(scan.tree, cloud.colors.take(scan.source, axis=0))
        guide = make_guide(field, samples, len(scan.source))
        surface = Surface(
            scan.frame, scan.diagonal, field, guide, outline, palette, options.resolution, options.max_faces
        )

        mesher = WholeMesher()
        surface = mend(surface, Fitting(site, samples, targets, fitted.points, field), mesher, accuracy, room)
        del samples, targets
        mesh = surface.simplified(mesher.mesh, options.max_faces)

        log.info("Measuring the mesh")
        ruler = distances_to_mesh if mesh is mesher.mesh else exact_distances
        errors, mesh = ruler(mesh.vertices, mesh.faces, measured_points(scan, accuracy)), surface.placed(mesh)
        report = make_report(site, scan, surface, mesh, errors, accuracy)
        return Reconstruction(**vars(mesh), surface=surface, scan=scan, report=report)
