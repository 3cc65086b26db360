"""The cloud's steps in order, from raw points to oriented samples."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.clean import clean
from surfrbf.cloud.samples import Samples, take_samples
from surfrbf.cloud.sides import Hints
from surfrbf.cloud.stack import Stack, find_stack
from surfrbf.cloud.strays import remove_strays
from surfrbf.cloud.survey import Survey, survey
from surfrbf.core.arrays import Indices, Ints, Singles, take_rows
from surfrbf.core.geometry import Cloud
from surfrbf.core.options import Options
from surfrbf.space.frame import Frame
from surfrbf.space.tree import PointTree, build_tree, morton_order

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scan:
    """The points that are used, in the unit cube of `frame`, their rows in the input, and counts of the rest."""

    frame: Frame
    tree: PointTree
    source: Ints | Indices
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
    normals = None if cloud.normals is None else take_rows(cloud.normals, cleaned.source)
    if normals is not None and not any_known(normals):
        normals = None
    surveyed = survey(cleaned.points)
    stack = find_stack(surveyed) if normals is None and options.closed is not False else None
    if stack is None:
        surveyed, kept = remove_strays(surveyed, normals)
        tree = surveyed.tree
    else:
        kept = np.flatnonzero(stack.traced)
        tree = build_tree(cleaned.points[kept])
    strays = len(cloud.points) - len(kept) - cleaned.invalid - cleaned.duplicates
    scan = Scan(cleaned.frame, tree, take_rows(cleaned.source, kept), cleaned.invalid, cleaned.duplicates, strays)
    del cleaned

    log.info("Finding the normals")
    if stack is not None:
        surveyed, normals = _filled(stack)
        return scan, surveyed.tree, *take_samples(surveyed, normals, Hints(closed=True, eyes=None, exact_eyes=False))
    if normals is not None and strays:
        normals = take_rows(normals, kept)
    eyes = cloud.viewpoints if options.viewpoint is None else np.broadcast_to(options.viewpoint, cloud.points.shape)
    eyes = None if eyes is None else scan.frame.to_unit(eyes[scan.source])
    return scan, scan.tree, *take_samples(surveyed, normals, Hints(options.closed, eyes, options.viewpoint is None))


def any_known(normals: Singles) -> bool:
    """Whether any is finite and not zero. The first row nearly always tells."""
    return any((np.isfinite(rows).all(axis=1) & rows.any(axis=1)).any() for rows in (normals[:1], normals))


def _filled(stack: Stack) -> tuple[Survey, Singles]:
    from surfrbf.cloud.infill import fill_stack  # SciPy takes long to import.

    points, normals = fill_stack(stack)
    order = morton_order(points)
    return survey(points[order]), normals[order]
