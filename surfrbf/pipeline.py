"""The stages in order, from a cloud to a mesh and a report on it."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.prepare import prepare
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
from surfrbf.surface import Surface, cell_side

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reconstruction(Mesh):
    """A mesh, with the surface that it was taken from and the figures of the run."""

    surface: Surface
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
        surface = Surface(
            scan.frame, scan.diagonal, field, make_guide(field, samples, len(scan.source)), outline, palette
        )

        reachable = None if targets.may_soften else accuracy
        surface, mesh = mend(surface, samples, targets, fitted.points, reachable, options.resolution)
        del samples, targets

        log.info("Measuring the mesh")
        report = make_report(scan, surface, mesh, accuracy)
        return Reconstruction(**vars(surface.placed(mesh)), surface=surface, report=report)
