"""The cloud's steps in order, from raw points to oriented samples."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.arrays import Ints, Singles
from surfrbf.cloud.clean import clean
from surfrbf.cloud.samples import Samples, take_samples
from surfrbf.cloud.sides import Hints
from surfrbf.cloud.stack import find_stack
from surfrbf.cloud.strays import remove_strays
from surfrbf.cloud.survey import Survey, survey
from surfrbf.geometry import Cloud
from surfrbf.options import Options
from surfrbf.space.frame import Frame
from surfrbf.space.tree import PointTree, morton_order

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scan:
    """The points that are used, in the unit cube of `frame`, their rows in the input, and counts of the rest."""

    frame: Frame
    tree: PointTree
    source: Ints
    invalid: int
    duplicates: int
    strays: int

    @property
    def diagonal(self) -> float:
        """In the scan's units."""
        return self.frame.side * float(np.linalg.norm(self.tree.boxes[0, 3:] - self.tree.boxes[0, :3]))


def prepare(cloud: Cloud, options: Options) -> tuple[Scan, PointTree, Samples, bool]:
    """The scan; the points to fit, which are its own unless it is a stack of contours; their samples; and whether
    it is a closed object.
    """
    log.info("Measuring the cloud")
    cleaned = clean(cloud.points)
    normals = None if cloud.normals is None else cloud.normals.take(cleaned.source, axis=0)
    surveyed, kept = remove_strays(survey(cleaned.points), normals)
    strays = len(cloud.points) - len(kept) - cleaned.invalid - cleaned.duplicates
    scan = Scan(cleaned.frame, surveyed.tree, cleaned.source[kept], cleaned.invalid, cleaned.duplicates, strays)
    del cleaned

    log.info("Finding the normals")
    if normals is None and options.closed is not False and (filled := _filled_stack(surveyed)):
        return scan, filled[0].tree, *take_samples(*filled, Hints(closed=True, eyes=None, exact_eyes=False))
    if normals is not None and strays:
        normals = normals.take(kept, axis=0)
    eyes = cloud.viewpoints if options.viewpoint is None else np.broadcast_to(options.viewpoint, cloud.points.shape)
    eyes = None if eyes is None else scan.frame.to_unit(eyes[scan.source])
    return scan, scan.tree, *take_samples(surveyed, normals, Hints(options.closed, eyes, options.viewpoint is None))


def _filled_stack(cloud: Survey) -> tuple[Survey, Singles] | None:
    if (stack := find_stack(cloud)) is None:
        return None
    from surfrbf.cloud.infill import fill_stack  # SciPy takes long to import.

    if (filled := fill_stack(stack, cloud.tree.points, cloud.neighbors)) is None:
        return None
    order = morton_order(filled[0])
    return survey(filled[0][order]), filled[1][order]
