"""Reconstructs from files: in memory if the scan fits there, and otherwise in tiles."""

import gc
import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from surfrbf.compute.site import Site
from surfrbf.core.options import Options
from surfrbf.errors import InputError, RoomError
from surfrbf.io.clouds import expected_points, read_chunks, read_clouds
from surfrbf.tiles.budget import Budget

if TYPE_CHECKING:
    from surfrbf.pipeline import Reconstruction

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """`scratch` is the folder to keep tiles in, and `scheduler` the address of a cluster to run them on."""

    scans: Sequence[Path]
    classes: Collection[int] | None
    options: Options
    budget: Budget
    scratch: Path
    scheduler: str | None


@contextmanager
def reconstructing(job: Job) -> Iterator[tuple["Reconstruction", Site]]:
    """The result, and the site of its arrays. Those may be in files that last only as long as the block."""
    points = expected_points(job.scans, job.classes)
    if job.scheduler is None and job.budget.holds(points, job.options) and (result := _in_memory(job, points)):
        yield result, Site()
        return
    from surfrbf.tiles.pipeline import reconstruct_tiles, tiled_site
    from surfrbf.tiles.sorting import spill

    gc.enable()  # A long run must not keep its garbage.
    with tiled_site(job.budget, points, job.scratch, job.scheduler, job.options.threads) as site:
        log.info("Reading")
        spilled = spill(site, read_chunks(job.scans, job.classes, site.tile))
        with _naming(job.scans):
            result = reconstruct_tiles(site, spilled, job.options, job.budget)
        yield result, site


def _in_memory(job: Job, points: int) -> "Reconstruction | None":
    """None if the resolution is too fine for a limit that the user set."""
    cloud = read_clouds(job.scans, job.classes)
    from surfrbf.pipeline import reconstruct_cloud  # Only now, so that a bad file is refused at once.

    with _naming(job.scans):
        if not job.budget.is_set:
            return reconstruct_cloud(cloud, job.options)
        try:
            return reconstruct_cloud(cloud, job.options, job.budget.for_mesh(points))
        except RoomError:
            return None


@contextmanager
def _naming(scans: Sequence[Path]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{', '.join(map(str, scans))}: {error}") from error
