"""The stages in order, from a cloud to a mesh and a report on it."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from surfrbf.cloud.clean import clean
from surfrbf.cloud.samples import Samples, take_samples
from surfrbf.cloud.sides import Hints
from surfrbf.cloud.strays import remove_strays
from surfrbf.cloud.survey import survey
from surfrbf.compute.threads import using_threads
from surfrbf.geometry import Cloud, Mesh
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.guide import make_guide
from surfrbf.mesh.handles import false_handle_pins
from surfrbf.mesh.trim import make_outline
from surfrbf.options import Options, in_units
from surfrbf.rbf.contract import enforce
from surfrbf.rbf.fit import blocks_near, fit_field, refit
from surfrbf.rbf.targets import Targets, make_targets
from surfrbf.report import Report, make_report
from surfrbf.surface import Surface, cell_side

log = logging.getLogger(__name__)

_HANDLE_ROUNDS = 3  # Removing one handle may open another beside it.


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
        accuracy = accuracy and accuracy / frame.side
        targets = make_targets(tree, samples, closed, accuracy, options.smoothing)
        field = fit_field(samples, targets)
        if accuracy:
            field = enforce(field, samples, targets, tree.points, accuracy)
        outline = None if closed else make_outline(samples)
        palette = None if cloud.colors is None else Palette(tree, cloud.colors.take(source, axis=0))
        surface = Surface(frame, diagonal, field, make_guide(field, samples, len(source)), outline, palette)

        mesh = surface.unit_mesh(options.resolution)
        if closed and not accuracy:
            surface, mesh = _without_false_handles(surface, mesh, samples, targets, options)
        del samples, targets

        log.info("Measuring the mesh")
        report = make_report(len(cloud.points), cleaned, tree.points, surface, mesh, accuracy)
        return Reconstruction(**vars(surface.placed(mesh)), surface=surface, report=report)


def _without_false_handles(
    surface: Surface, mesh: Mesh, samples: Samples, targets: Targets, options: Options
) -> tuple[Surface, Mesh]:
    """Pin the function across each false handle of the mesh, refit the blocks there, and mesh again."""
    for _ in range(_HANDLE_ROUNDS):
        pins = false_handle_pins(mesh, samples)
        if not len(pins):
            break
        targets = targets._replace(pins=np.vstack([targets.pins, pins]))
        blocks = blocks_near(surface.field.octree, pins[:, :3].copy())
        surface = replace(
            surface, field=refit(surface.field, blocks, samples, targets, np.ones(len(surface.field.linear)))
        )
        mesh = surface.unit_mesh(options.resolution)
    return surface, mesh
