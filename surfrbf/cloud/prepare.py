"""The cloud's steps in order, from raw points to oriented samples."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.clean import require_enough
from surfrbf.cloud.contours.stack import find_stack
from surfrbf.cloud.drafts import Assumptions, any_known, draft_tiles
from surfrbf.cloud.neighborhoods import RUN, regional
from surfrbf.cloud.normals import SURE, clutter_of
from surfrbf.cloud.orient.known import are_rays
from surfrbf.cloud.outside.decision import Decision, decide
from surfrbf.cloud.outside.solid import is_solid_in_dust
from surfrbf.cloud.samples import LEAST_SAY, Drafted, Samples
from surfrbf.cloud.skins.filled import filled_skin, find_filling
from surfrbf.cloud.skins.thick import thick_skin
from surfrbf.cloud.sorting import Scan, sort_cloud, sort_scan
from surfrbf.cloud.spill import Spilled, spill
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Singles, subsample
from surfrbf.core.geometry import Cloud
from surfrbf.core.options import Options
from surfrbf.space.frame import UNIT
from surfrbf.space.joining import TreeJoiner
from surfrbf.space.tree import PointTree, subtree
from surfrbf.space.vectors import dots
from surfrbf.space.winding import Dipoles, make_dipoles

log = logging.getLogger(__name__)

_DOUBLED = 0.15  # A real scene has a smaller share of its points on what look like thin walls.
_MOSTLY = 0.9  # With this share of its normals given, a cloud counts as having them.


class Prepared(NamedTuple):
    """The used points; those to fit, which are the same unless they got a skin; and their samples.

    viewpoints : (n, 3) of the used points, if each was seen from its own.
    """

    scan: Scan
    fitted: PointTree
    samples: Samples
    closed: bool
    viewpoints: Floats | None


def prepare(tiling: Tiling, spilled: Spilled, options: Options) -> Prepared:
    log.info("Sorting the points")
    scan = sort_scan(tiling, spilled)
    log.info("Finding the normals")
    is_bare = options.viewpoint is None and scan.cloud.viewpoints is None and not any_known(scan.cloud.normals)
    assumed = Assumptions(least_stride=scan.least_stride)
    if not is_bare or options.closed is False:
        return _sampled(tiling, scan, options, assumed)[0]
    if contours := _between_contours(tiling, scan):
        return _skinned(tiling, *contours)
    if filling := find_filling(scan.tree):
        return _skinned(tiling, scan, filled_skin(tiling, scan.tree, filling))
    prepared, thick_share = _sampled(tiling, scan, options, assumed)
    is_thick = thick_share > 1 / 2 and scan.least_stride == 1
    if is_thick and (thick := thick_skin(prepared.scan.tree, bool(options.closed))):
        return _skinned(tiling, prepared.scan, [thick])
    return prepared


def _between_contours(tiling: Tiling, scan: Scan) -> tuple[Scan, Iterable[Cloud]] | None:
    """The points on a stack's contours, and those to fit in their place."""
    if not (stack := find_stack(scan.tree, tiling.room)):
        return None
    from surfrbf.cloud.contours.infill import fill_stack  # SciPy takes long to import.

    skin = fill_stack(stack)
    return None if skin is None else (scan.keeping(tiling, np.flatnonzero(stack.traced)), skin)


def _skinned(tiling: Tiling, scan: Scan, skin: Iterable[Cloud]) -> Prepared:
    """The scan as a solid, with these points in its unit cube to fit in its place."""
    spilled = spill(tiling, skin)
    require_enough(spilled.read, "outermost")
    fitted = Scan(UNIT, *sort_cloud(tiling, Cloud.from_columns(spilled.table.arrays()), UNIT), spilled.read, 0, 0)
    return _sampled(tiling, fitted, Options(closed=True), Assumptions(raw=False))[0]._replace(scan=scan)


def _sampled(tiling: Tiling, scan: Scan, options: Options, assumed: Assumptions) -> tuple[Prepared, float]:
    """With the share of the points whose neighbors form a ball."""
    rays, viewpoint = _viewpoints(scan, options)
    while True:
        drafts = draft_tiles(tiling, scan, rays, assumed)
        if assumed.raw and not assumed.dust and is_solid_in_dust(drafts.problem):
            assumed = assumed._replace(dust=True)
            continue
        decision = decide(drafts.problem, options.closed, viewpoint, rays is not None)
        if decision.closed or drafts.thin_share <= _DOUBLED:
            break
        assumed = assumed._replace(thin_walls=False)  # Two close sheets that enclose nothing are misaligned scans.
    samples = _finish_tiles(tiling, scan.tree, drafts.samples, decision)
    scan = scan.keeping(tiling, drafts.used)
    rays = None if rays is None else _stated_viewpoints(scan, options)
    return Prepared(scan, scan.tree, samples, decision.closed, rays), drafts.thick_share


def _stated_viewpoints(scan: Scan, options: Options) -> Floats | None:
    if options.viewpoint is None:
        return scan.cloud.viewpoints
    return np.broadcast_to(scan.frame.to_unit(np.array([options.viewpoint], float)), scan.tree.points.shape)


def _viewpoints(scan: Scan, options: Options) -> tuple[Floats | None, Floats | None]:
    """The stated viewpoints (n, 3), if most points can be seen from theirs. Otherwise, second, just one of them."""
    stated, points = _stated_viewpoints(scan, options), scan.tree.points
    if stated is None:
        return None, None
    if are_rays(points, stated):
        return stated, None
    return None, next((row for row in subsample(stated) if np.isfinite(row).all()), None)


def _finish_tiles(tiling: Tiling, tree: PointTree, drafted: Drafted, decision: Decision) -> Samples:
    tiles = tiling.tiles(len(drafted.rows))
    joiner, table = TreeJoiner(tiling.store, len(tiles)), tiling.store.table()
    for dipoles, columns in tiling.map(_finish, ((tree, drafted.part(rows), decision) for rows in tiles)):
        joiner.add(*dipoles)
        table.add(**columns)
    given, kept = bool(subsample(drafted.believed).mean() > _MOSTLY), ("spacings", "strides", "roughness")
    tiling.store.discard(*(column for name, column in drafted._asdict().items() if name not in kept))
    return Samples(joiner.dipoles(), **table.arrays(), **{name: getattr(drafted, name) for name in kept}, given=given)


def _finish(whole: PointTree, own: Drafted, decision: Decision) -> tuple[Dipoles, dict[str, Singles]]:
    tree = subtree(whole, own.rows)
    normals = decision.normals(tree.points, own)
    turns = dots(normals, own.vectors)
    confidence = np.maximum(own.confidence, own.believed & (own.known * turns > 0))
    confidence, noise = _in_solid(confidence, own) if decision.closed else (confidence, own.noise)
    clutter = np.zeros_like(confidence) if decision.closed else clutter_of(confidence)
    columns = {
        "normals": normals,
        "confidence": confidence,
        "clutter": clutter,
        "lifts": own.lifts * turns,
        "noise": noise,
    }
    return make_dipoles(tree, normals, own.areas, clutter), columns


def _in_solid(confidence: Singles, own: Drafted) -> tuple[Singles, Singles]:
    """The confidence and the noise of a solid's samples.

    A region of unsure planes has detail that is too fine for them, so its noise is that of the quieter regions. The
    winding number confirms a solid's normals, so all count as sure, except on noisy creases: there the off-surface
    points lie far out, and those of a doubtful normal would round the crease.
    """
    is_unsure, least = regional(confidence) < SURE, 2 * regional(own.noise, 8 * RUN, share=0.1)
    noise, backed = (
        np.where(is_unsure & (own.strides == 1), np.minimum(own.noise, least), own.noise),
        confidence.clip(SURE),
    )
    doubted = np.maximum(np.where(is_unsure, backed, confidence) ** 2, LEAST_SAY)
    return np.where(least > own.spacings / 8, doubted, backed), noise
