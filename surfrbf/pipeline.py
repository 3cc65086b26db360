"""The stages in order, from a cloud to a mesh and a report on it."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.clean import clean
from surfrbf.cloud.samples import take_samples
from surfrbf.cloud.sides import Hints
from surfrbf.cloud.strays import remove_strays
from surfrbf.cloud.survey import survey
from surfrbf.compute.threads import using_threads
from surfrbf.geometry import Cloud, Mesh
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
        log.info("Measuring the cloud")
        cleaned = clean(cloud.points)
        surveyed, kept = remove_strays(survey(cleaned.points))
        frame, tree, source = cleaned.frame, surveyed.tree, cleaned.source[kept]
        diagonal = frame.side * float(np.linalg.norm(tree.boxes[0, 3:] - tree.boxes[0, :3]))

        log.info("Finding the normals")
        normals = None if cloud.normals is None else cloud.normals.take(source, axis=0)
        eyes = cloud.viewpoints if options.viewpoint is None else np.broadcast_to(options.viewpoint, cloud.points.shape)
        hints = Hints(options.closed, None if eyes is None else frame.to_unit(eyes[source]), options.viewpoint is None)
        samples, closed = take_samples(surveyed, normals, hints)
        del surveyed, normals, hints
        cell_side(options.resolution, frame, diagonal, float(np.sum(samples.spacings**2)))

        log.info("Fitting the blocks")
        accuracy = in_units(options.accuracy, diagonal, "accuracy")
        field = fit_field(
            samples, make_targets(tree, samples, closed, accuracy and accuracy / frame.side, options.smoothing)
        )
        outline = None if closed else make_outline(samples)
        palette = None if cloud.colors is None else Palette(tree, cloud.colors.take(source, axis=0))
        surface = Surface(frame, diagonal, field, make_guide(field, samples, len(source)), outline, palette)
        del samples

        mesh = surface.mesh(options.resolution)
        log.info("Measuring the mesh")
        report = make_report(len(cloud.points), cleaned, tree.points, surface, mesh)
    return Reconstruction(**vars(mesh), surface=surface, report=report)
