"""Reads scans into the array store, and runs the stages on them."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from surfrbf.cloud.spill import spill
from surfrbf.compute.resources import Resources
from surfrbf.compute.tiling import Tiling
from surfrbf.errors import InputError
from surfrbf.io.clouds import expected_points, read_chunks, read_clouds

if TYPE_CHECKING:
    from surfrbf.pipeline.stages import Reconstruction

log = logging.getLogger(__name__)


def reconstruct_files(
    resources: Resources, scans: Sequence[Path], classes: Collection[int] | None
) -> tuple["Reconstruction", Tiling]:
    """The result, and the tiling whose store holds it."""
    tiling = resources.tiling(expected_points(scans, classes))
    log.info("Reading")
    spilled = spill(
        tiling, [read_clouds(scans, classes)] if tiling.is_whole else read_chunks(scans, classes, tiling.tile)
    )
    from surfrbf.pipeline.stages import run_stages  # Only now, so that a bad file is refused at once.

    try:
        return run_stages(resources, tiling, spilled), tiling
    except InputError as error:
        raise InputError(f"{', '.join(map(str, scans))}: {error}") from error
