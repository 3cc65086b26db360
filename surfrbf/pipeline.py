"""The stages in order, from a cloud to a mesh and a report on it."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.prepare import Scan, prepare
from surfrbf.compute.threads import using_threads
from surfrbf.geometry import Cloud, Mesh
from surfrbf.mending import mend
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.guide import make_guide
from surfrbf.mesh.trim import make_outline
from surfrbf.options import Options, in_units
from surfrbf.rbf.fit import fit_field
from surfrbf.rbf.targets import make_targets
from surfrbf.report import Report, make_report
from surfrbf.surface import Surface, cell_side, storable

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reconstruction(Mesh):
    """A mesh, with the surface that it was taken from, the points that were used, and the figures of the run."""

    surface: Surface
    scan: Scan
    report: Report


def reconstruct_cloud(cloud: Cloud, options: Options) -> Reconstruction:
    with using_threads(options.threads):
        scan, fitted, samples, closed = prepare(cloud, options)
        cell_side(options.resolution, scan.frame, scan.diagonal, float(np.sum(samples.spacings**2)))

        log.info("Fitting the blocks")
        accuracy = in_units(options.accuracy, scan.diagonal, "accuracy")
        accuracy = accuracy and accuracy / scan.frame.side
        targets = make_targets(fitted, samples, closed, accuracy, options.smoothing)
        field = fit_field(samples, targets)
        outline = None if closed else make_outline(samples)
        palette = None if cloud.colors is None else Palette(scan.tree, cloud.colors.take(scan.source, axis=0))
        guide = storable(make_guide(field, samples, len(scan.source)))
        surface = Surface(
            scan.frame, scan.diagonal, field, guide, outline, palette, options.resolution, options.max_faces
        )

        reachable = None if targets.may_soften else accuracy
        surface, mesh = mend(surface, samples, targets, fitted.points, reachable, options.resolution)
        del samples, targets
        simplified = surface.simplified(mesh, options.max_faces)

        log.info("Measuring the mesh")
        report = make_report(scan, surface, simplified, accuracy, even=simplified is mesh)
        return Reconstruction(**vars(surface.placed(simplified)), surface=surface, scan=scan, report=report)
