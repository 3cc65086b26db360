"""Reads scans into the array store, and runs the stages on them."""

import logging
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from surfrbf.cloud.spill import spill
from surfrbf.compute.resources import Resources
from surfrbf.compute.tiling import Tiling
from surfrbf.core.geometry import Cloud
from surfrbf.core.heights import height_scale, isotropic
from surfrbf.errors import InputError
from surfrbf.io.clouds import expected_points, files_system, read_chunks, read_clouds

if TYPE_CHECKING:
    from surfrbf.pipeline.stages import Reconstruction

log = logging.getLogger(__name__)


def reconstruct_files(
    resources: Resources, scans: Sequence[Path], classes: Collection[int] | None
) -> tuple["Reconstruction", Tiling]:
    """The result, and the tiling whose store holds it."""
    scale = height_scale(files_system(scans))

    def work(tiling: Tiling) -> tuple["Reconstruction", Tiling]:
        log.info("Reading")
        spilled = spill(tiling, (isotropic(cloud, scale) for cloud in _clouds(tiling, scans, classes)))
        from surfrbf.pipeline.stages import run_stages  # Only now, so that a bad file is refused at once.

        try:
            return run_stages(resources, tiling, spilled, scale), tiling
        except InputError as error:
            raise InputError(f"{', '.join(map(str, scans))}: {error}") from error

    return resources.run(work, expected_points(scans, classes))


def _clouds(tiling: Tiling, scans: Sequence[Path], classes: Collection[int] | None) -> Iterable[Cloud]:
    return [read_clouds(scans, classes)] if tiling.is_whole else read_chunks(scans, classes, tiling.tile)
