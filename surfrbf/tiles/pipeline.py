"""The stages of a tiled run in order, from files to a mesh on the shelf and a report on it."""

import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from surfrbf.compute.maps import shedding_pages
from surfrbf.compute.threads import usable_cores, using_threads
from surfrbf.core.options import Options
from surfrbf.mending import mend
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.trim import Outline, outline_spacings
from surfrbf.model.surface import MOST_TRIANGLES, Surface, cell_side
from surfrbf.pipeline import Reconstruction
from surfrbf.rbf.fitting import Fitting
from surfrbf.report import make_report, measured_points
from surfrbf.tiles.budget import Budget
from surfrbf.tiles.crew import Crew, LocalCrew
from surfrbf.tiles.field import fit_regions, guide_tiles
from surfrbf.tiles.mesher import TiledMesher
from surfrbf.tiles.patches import distances_to_patches
from surfrbf.tiles.samples import Prepared, prepare_tiles
from surfrbf.tiles.shelf import scratch_shelf
from surfrbf.tiles.site import TiledSite
from surfrbf.tiles.sorting import Spilled, sort_cloud
from surfrbf.tiles.weld import weld_patches

log = logging.getLogger(__name__)

_TRIANGLE_BYTES = 100  # In the patches, the welded mesh and the output.


@contextmanager
def tiled_site(
    budget: Budget, points: int, scratch: Path, scheduler: str | None, threads: int | None
) -> Iterator[TiledSite]:
    """A site for a scan of about so many points. What stands on its shelf lasts as long as the block."""
    with ExitStack() as stack:
        shelf, tile = stack.enter_context(scratch_shelf(scratch)), budget.tile(points)
        at_once = min(budget.at_once(tile), threads or usable_cores())
        pool = ThreadPoolExecutor(at_once)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.enter_context(using_threads(threads))
        stack.enter_context(shedding_pages(budget.resident(at_once * tile)))
        crew: Crew = LocalCrew(pool, at_once)
        if scheduler is not None:
            from surfrbf.tiles.cluster import connected

            crew = stack.enter_context(connected(scheduler, shelf.folder, threads))
        yield TiledSite(shelf, tile, crew)


def reconstruct_tiles(site: TiledSite, spilled: Spilled, options: Options, budget: Budget) -> Reconstruction:
    log.info("Sorting the points")
    prepared = prepare_tiles(site, sort_cloud(site, spilled), options)
    scan, samples = prepared.scan, prepared.samples
    room = min(shutil.disk_usage(site.shelf.folder).free / _TRIANGLE_BYTES, MOST_TRIANGLES)
    area = sum(float(np.sum(samples.spacings[rows] ** 2)) for rows in site.tiles(len(samples.spacings)))
    side = cell_side(options.resolution, scan.frame, scan.diagonal, area, room, "the scratch folder")

    log.info("Fitting the blocks")
    surface, accuracy = _surface(site, prepared, options), scan.frame.unit_length(options.accuracy, scan.diagonal)
    mesher = TiledMesher(site, side, samples if prepared.targets.closed else None)
    surface = mend(
        surface, Fitting(site, samples, prepared.targets, scan.tree.points, surface.field), mesher, accuracy, room
    )
    patches = mesher.patches
    if options.max_faces is not None:
        from surfrbf.tiles.simplify import simplify_patches

        patches = list(simplify_patches(site, surface, patches, budget.simplifiable))

    log.info("Welding the tiles")
    mesh = weld_patches(site, patches, surface)
    log.info("Measuring the mesh")
    errors = distances_to_patches(site, patches, measured_points(scan, accuracy))
    report = make_report(site, scan, surface, mesh, errors, accuracy)
    return Reconstruction(**vars(mesh), surface=surface, scan=scan, report=report)


def _surface(site: TiledSite, prepared: Prepared, options: Options) -> Surface:
    scan, samples, field = prepared.scan, prepared.samples, fit_regions(site, prepared)
    guide, outline = guide_tiles(site, field, samples, len(scan.source)), None
    if not prepared.targets.closed:
        spacings = site.joined(outline_spacings(samples, rows) for rows in site.tiles(len(samples.spacings)))
        outline = Outline(samples.dipoles.tree, spacings)
    palette = None if prepared.colors is None else Palette(scan.tree, prepared.colors)
    return Surface(scan.frame, scan.diagonal, field, guide, outline, palette, options.resolution, options.max_faces)
