"""The cloud's steps in order, from raw points to oriented samples."""

import logging
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.contours.stack import Stack, find_stack
from surfrbf.cloud.decision import Decision, decide
from surfrbf.cloud.drafts import Drafts, Oriented, any_known, draft_tiles
from surfrbf.cloud.neighborhoods import NEIGHBORS, find_neighborhoods
from surfrbf.cloud.orient.normals import Normals
from surfrbf.cloud.orient.outside import face_viewpoints
from surfrbf.cloud.samples import DOUBLED, Samples, Traits, finish_samples
from surfrbf.cloud.sorting import Scan, sort_cloud, sort_scan
from surfrbf.cloud.spill import Spilled, spill
from surfrbf.compute.tiling import Tiling
from surfrbf.core.geometry import Cloud
from surfrbf.core.options import Options
from surfrbf.space.frame import Frame
from surfrbf.space.joining import TreeJoiner
from surfrbf.space.tree import PointTree, subtree
from surfrbf.space.winding import make_dipoles

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    """The used points; those to fit, which are the same unless they are a stack of contours; and their samples."""

    scan: Scan
    fitted: PointTree
    samples: Samples
    closed: bool


def prepare(tiling: Tiling, spilled: Spilled, options: Options) -> Prepared:
    log.info("Sorting the points")
    scan = sort_scan(tiling, spilled)
    log.info("Finding the normals")
    if not any_known(scan.cloud.normals) and options.closed is not False and (stack := find_stack(scan.tree)):
        filled = _sampled(tiling, _filled(tiling, stack), Options(closed=True), with_strays=False)
        return filled._replace(scan=scan.keeping(tiling, np.flatnonzero(stack.traced)))
    return _sampled(tiling, scan, options, with_strays=True)


def _filled(tiling: Tiling, stack: Stack) -> Scan:
    from surfrbf.cloud.contours.infill import fill_stack  # SciPy takes long to import.

    unit, spilled = Frame(np.zeros(3), 1.0), spill(tiling, [Cloud(*fill_stack(stack))])
    return Scan(unit, *sort_cloud(tiling, Cloud.from_columns(spilled.table.arrays()), unit), spilled.read, 0, 0)


def _sampled(tiling: Tiling, scan: Scan, options: Options, with_strays: bool) -> Prepared:
    for with_thin_walls in (True, False):  # Two close sheets that enclose nothing are scans that were not aligned.
        drafts = draft_tiles(tiling, scan, with_thin_walls, with_strays)
        decision = decide(tiling, scan, drafts, options)
        if decision.closed or any_known(scan.cloud.normals) or drafts.thin_share <= DOUBLED:
            break
    samples = _finish_tiles(tiling, scan, drafts, decision)
    tiling.store.discard(*drafts.samples, *drafts.overlaps, drafts.traits.areas, drafts.traits.lifts)
    scan = scan.keeping(tiling, drafts.used)
    return Prepared(scan, scan.tree, samples, decision.closed)


def _finish_tiles(tiling: Tiling, scan: Scan, drafts: Drafts, decision: Decision) -> Samples:
    tiles, traits, given = tiling.tiles(len(drafts.samples.rows)), drafts.traits, 0
    joiner, table = TreeJoiner(tiling.store, len(tiles)), tiling.store.table()
    jobs = (
        (
            scan,
            Oriented._make(each[rows] for each in drafts.samples),
            Traits._make(each[rows] for each in traits),
            decision,
        )
        for rows in tiles
    )
    for part in tiling.map(_finish, jobs):
        joiner.add(*part.dipoles)
        table.add(**{name: getattr(part, name) for name in ("normals", "confidence", "clutter", "spacings", "lifts")})
        given += part.given
    kept: dict = {"noise": traits.noise, "strides": traits.strides, "roughness": traits.roughness}
    return Samples(joiner.dipoles(), **table.arrays() | kept, given=2 * given > len(tiles))


def _finish(scan: Scan, own: Oriented, traits: Traits, decision: Decision) -> Samples:
    tree = subtree(scan.tree, own.rows)
    normals = Normals(decision.turned(tree.points, own), own.pieces, own.confidence, sided=False)
    if decision.facing and len(own.rows) >= NEIGHBORS:
        viewpoints = np.asarray(scan.cloud.viewpoints)[own.rows] if decision.viewpoint is None else decision.viewpoint
        normals = face_viewpoints(find_neighborhoods(tree), normals, viewpoints, traits.noise)
    areas, clutter = traits.areas, None if decision.closed else normals.clutter
    dipoles = make_dipoles(tree, normals.vectors, areas, clutter)
    return finish_samples(traits, own.vectors, normals, dipoles, decision.closed)
