"""Finishes the samples and makes the targets, tile by tile, and joins them into those of the whole scan."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from surfrbf.arrays import Bytes, Floats, Indices, Singles
from surfrbf.cloud.normals import Normals
from surfrbf.cloud.prepare import Scan
from surfrbf.cloud.samples import DOUBLED, Samples, Traits, finish_samples
from surfrbf.cloud.sides import face_eyes
from surfrbf.cloud.survey import NEIGHBORS, survey
from surfrbf.options import Options
from surfrbf.rbf.blocks import capacities
from surfrbf.rbf.targets import FEW_POINTS, SLAB_STRIDE, Targets, make_targets
from surfrbf.space.frame import bounds
from surfrbf.space.tree import PointTree, build_tree
from surfrbf.space.winding import make_dipoles
from surfrbf.tiles.drafts import Drafts, Oriented, draft_tiles
from surfrbf.tiles.forest import Forest
from surfrbf.tiles.shelf import discard
from surfrbf.tiles.sides import Verdict, decide
from surfrbf.tiles.site import TiledSite
from surfrbf.tiles.sorting import Sorted

log = logging.getLogger(__name__)

_MOST_POLLED = 250_000  # Samples enough to tell an object from a scene.


@dataclass(frozen=True)
class Prepared:
    """Of the whole scan, on the shelf. `capacity` is each sample's, and `colors` are those of the used points."""

    scan: Scan
    samples: Samples
    targets: Targets
    capacity: Floats
    colors: Bytes | None


class _Tile(NamedTuple):
    tree: PointTree
    samples: Samples
    targets: Targets
    capacity: Floats
    colors: Bytes | None


def prepare_tiles(site: TiledSite, source: Sorted, options: Options) -> Prepared:
    log.info("Finding the normals")
    normals, poll = source.cloud.normals, min(site.tile, _MOST_POLLED)
    for with_thin_walls in (True, False):  # As in `take_samples`.
        drafts = draft_tiles(site, source.tree, normals, poll, with_thin_walls)
        verdict = decide(site, source, drafts, options)
        if verdict.closed or normals is not None or drafts.thin_share <= DOUBLED:
            break
    prepared = _finish_tiles(site, source, drafts, verdict, options)
    discard(
        *source.tree,
        *vars(source.cloud).values(),
        *drafts.samples,
        *drafts.witnesses,
        drafts.traits.areas,
        drafts.traits.lifts,
    )
    return prepared


def _finish_tiles(site: TiledSite, source: Sorted, drafts: Drafts, verdict: Verdict, options: Options) -> Prepared:
    ranges = site.tiles(len(drafts.used))
    cuts = [*np.searchsorted(drafts.samples.rows, [drafts.used[rows.start] for rows in ranges]), None]
    boxes = site.map(_box, ((source.tree.points, drafts.used[rows]) for rows in ranges))
    low, high = bounds(np.vstack(list(boxes)))
    accuracy = source.frame.unit_length(options.accuracy, source.frame.side * float(np.linalg.norm(high - low)))

    def job(at: int) -> tuple:
        rows = slice(cuts[at], cuts[at + 1])
        own = Oriented._make(each[rows] for each in drafts.samples), Traits._make(each[rows] for each in drafts.traits)
        return source, drafts.used[ranges[at]], *own, verdict, accuracy, options.smoothing

    # Each of the three trees is stored only if it differs from that of the used points.
    thinned, moved = len(drafts.samples.rows) < len(drafts.used), accuracy or drafts.traits.strides.max() >= SLAB_STRIDE
    points, dipoles, spots = (Forest(site, len(ranges)) for _ in range(3))
    samples, targets, others, votes = site.table(), site.table(), site.table(), []
    for tile in site.map(_finish, map(job, range(len(ranges)))):
        dipoles.add(*tile.samples.dipoles)
        if thinned:
            points.add(tile.tree)
        if moved:
            spots.add(tile.targets.tree)
        samples.add(
            **{name: getattr(tile.samples, name) for name in ("normals", "confidence", "clutter", "spacings", "lifts")}
        )
        targets.add(**{name: getattr(tile.targets, name) for name in ("values", "urgency", "noise", "tolerances")})
        others.add(capacity=tile.capacity, colors=tile.colors)
        votes.append((tile.samples.given, tile.targets.may_soften))
    given, may_soften = (bool(share > 0.5) for share in np.mean(votes, axis=0))
    kept = {name: getattr(drafts.traits, name) for name in ("noise", "strides", "roughness")}
    whole = Samples(dipoles.dipoles(), **samples.mapped(), **kept, given=given)
    tree, used, rest = points.tree() if thinned else whole.dipoles.tree, len(drafts.used), others.mapped()
    strays = source.read - used - source.invalid - source.duplicates
    manner: dict[str, Any] = {"with_tangents": used <= FEW_POINTS and given and may_soften, "may_soften": may_soften}
    return Prepared(
        Scan(source.frame, tree, drafts.used, source.invalid, source.duplicates, strays),
        whole,
        tile.targets._replace(tree=spots.tree() if moved else tree, **targets.mapped() | manner),
        rest["capacity"],
        rest.get("colors"),
    )


def _box(points: Floats, rows: Indices) -> Floats:
    return np.array(bounds(points.take(rows, axis=0)))


def _finish(
    source: Sorted,
    used: Indices,
    own: Oriented,
    traits: Traits,
    verdict: Verdict,
    accuracy: float | None,
    smoothing: float,
) -> _Tile:
    tree = build_tree(source.tree.points.take(used, axis=0))
    thinned = tree if len(own.rows) == len(used) else build_tree(source.tree.points.take(own.rows, axis=0))
    normals = _outward(source, thinned.points, own, traits.noise, verdict)
    clutter = None if verdict.closed else normals.clutter
    dipoles = make_dipoles(thinned, normals.vectors, traits.areas * np.float32(verdict.scale), clutter)
    samples = finish_samples(traits, own.vectors, normals, dipoles, verdict.closed)
    targets = make_targets(tree, samples, verdict.closed, accuracy, smoothing)
    colors = None if source.cloud.colors is None else source.cloud.colors.take(used, axis=0)
    return _Tile(tree, samples, targets, capacities(samples, targets), colors)


def _outward(source: Sorted, points: Floats, own: Oriented, noise: Singles, verdict: Verdict) -> Normals:
    normals = Normals(verdict.turned(points, own), own.pieces, own.confidence, sided=False)
    if not verdict.facing or len(points) < NEIGHBORS:
        return normals
    if verdict.eye is not None:
        return face_eyes(survey(points), normals, verdict.eye, noise)
    assert source.cloud.viewpoints is not None
    return face_eyes(survey(points), normals, source.frame.to_unit(source.cloud.viewpoints[own.rows]), noise)
