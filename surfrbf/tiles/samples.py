"""Finishes the samples and makes the targets, tile by tile, and joins them into those of the whole scan."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from surfrbf.cloud.normals import Normals
from surfrbf.cloud.prepare import Scan
from surfrbf.cloud.samples import DOUBLED, Samples, Traits, finish_samples
from surfrbf.cloud.sides import face_eyes
from surfrbf.cloud.survey import NEIGHBORS, survey
from surfrbf.core.arrays import Bytes, Floats, Indices, Singles
from surfrbf.core.options import Options
from surfrbf.rbf.blocks import Census, take_census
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
    """Of the whole scan, on the shelf. `colors` are those of the used points."""

    scan: Scan
    samples: Samples
    targets: Targets
    census: Census
    colors: Bytes | None


class _Tile(NamedTuple):
    tree: PointTree
    samples: Samples
    targets: Targets
    census: Census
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
    low, high = bounds(np.vstack(list(site.map(_box, ((source.tree.points, drafts.used[rows]) for rows in ranges)))))
    accuracy = source.frame.unit_length(options.accuracy, source.frame.side * float(np.linalg.norm(high - low)))

    def job(at: int) -> tuple:
        rows = slice(cuts[at], cuts[at + 1])
        own = Oriented._make(each[rows] for each in drafts.samples), Traits._make(each[rows] for each in drafts.traits)
        return source, drafts.used[ranges[at]], *own, verdict, accuracy, options.smoothing, len(drafts.samples.rows)

    joiner = _Joiner(site, drafts, len(ranges), accuracy is not None)
    for tile in site.map(_finish, map(job, range(len(ranges)))):
        joiner.add(tile)
    tree, samples, targets, census, colors = joiner.whole(verdict.closed, options.smoothing)
    strays = source.read - len(drafts.used) - source.invalid - source.duplicates
    scan = Scan(source.frame, tree, drafts.used, source.invalid, source.duplicates, strays)
    return Prepared(scan, samples, targets, census, colors)


class _Joiner:
    """Joins tiles into one on the shelf. Nothing is stored twice: neither a tree, nor what the drafts hold."""

    def __init__(self, site: TiledSite, drafts: Drafts, tiles: int, with_accuracy: bool) -> None:
        self.traits, self.dipoles, self.votes = drafts.traits, Forest(site, tiles), list[tuple[bool, bool]]()
        self.points = Forest(site, tiles) if len(drafts.samples.rows) < len(drafts.used) else None
        self.spots = Forest(site, tiles) if with_accuracy or drafts.traits.strides.max() >= SLAB_STRIDE else None
        self.counted = Forest(site, tiles)
        self.samples, self.targets, self.others = site.table(), site.table(), site.table()

    def add(self, tile: _Tile) -> None:
        self.dipoles.add(*tile.samples.dipoles)
        for forest, tree in ((self.points, tile.tree), (self.spots, tile.targets.tree)):
            if forest is not None:
                forest.add(tree)
        self.samples.add(**_named(tile.samples, "normals confidence clutter spacings lifts"))
        self.targets.add(**_named(tile.targets, "values urgency noise tolerances"))
        self.counted.add(tile.census.tree)
        self.others.add(loads=tile.census.loads, widths=tile.census.widths, colors=tile.colors)
        self.votes.append((tile.samples.given, tile.targets.may_soften))

    def whole(self, closed: bool, smoothing: float) -> _Tile:
        given, may_soften = (2 * sum(votes) > len(votes) for votes in zip(*self.votes, strict=True))
        columns = self.samples.mapped() | _named(self.traits, "noise strides roughness")
        samples = Samples(self.dipoles.dipoles(), **columns, given=given)
        tree = samples.dipoles.tree if self.points is None else self.points.tree()
        targets = Targets(
            tree if self.spots is None else self.spots.tree(),
            **self.targets.mapped(),
            smoothing=float(smoothing),
            closed=closed,
            pins=np.empty((0, 5)),
            with_tangents=len(tree.points) <= FEW_POINTS and given and may_soften,
            may_soften=may_soften,
        )
        others = self.others.mapped()
        return _Tile(
            tree, samples, targets, Census(self.counted.tree(), others["loads"], others["widths"]), others.get("colors")
        )


def _named(source: tuple, names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names.split()}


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
    total: int,
) -> _Tile:
    tree = build_tree(source.tree.points.take(used, axis=0))
    thinned = tree if len(own.rows) == len(used) else build_tree(source.tree.points.take(own.rows, axis=0))
    normals = _outward(source, thinned.points, own, traits.noise, verdict)
    clutter = None if verdict.closed else normals.clutter
    dipoles = make_dipoles(thinned, normals.vectors, traits.areas * np.float32(verdict.scale), clutter)
    samples = finish_samples(traits, own.vectors, normals, dipoles, verdict.closed)
    targets = make_targets(tree, samples, verdict.closed, accuracy, smoothing)
    colors = None if source.cloud.colors is None else source.cloud.colors.take(used, axis=0)
    return _Tile(tree, samples, targets, take_census(samples, targets, total), colors)


def _outward(source: Sorted, points: Floats, own: Oriented, noise: Singles, verdict: Verdict) -> Normals:
    normals = Normals(verdict.turned(points, own), own.pieces, own.confidence, sided=False)
    if not verdict.facing or len(points) < NEIGHBORS:
        return normals
    if verdict.eye is not None:
        return face_eyes(survey(points), normals, verdict.eye, noise)
    assert source.cloud.viewpoints is not None
    return face_eyes(survey(points), normals, source.frame.to_unit(source.cloud.viewpoints[own.rows]), noise)
