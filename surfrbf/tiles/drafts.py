"""Drafts the samples tile by tile. A tile is a range of the sorted points, and sees a rim of others around it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.clean import require_enough
from surfrbf.cloud.prepare import any_known
from surfrbf.cloud.samples import Traits, draft_samples
from surfrbf.cloud.scale import choose_strides
from surfrbf.cloud.strays import remove_strays
from surfrbf.cloud.survey import NEIGHBORS, survey
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import START, STOP, PointTree, build_tree, morton_codes, points_in
from surfrbf.tiles.site import TiledSite

_CLUMP = 2048  # The rim is gathered around tree nodes of up to so many points, so its width follows their spacing:
_RIM = 1.9  # this many half-sides from a node's middle, or about 15 spacings past its side.
_RIM_ROOM = 8 * _CLUMP  # Around a sparse node, a dense neighbor is thinned to this.
_WITNESS_STRIDE = 2  # Of the rim's samples, to tell how the tile's pieces relate to its neighbors'.
_GAUGED = 2000  # Points enough for a median.
_POLLED_PIECE = 16  # The samples that any piece has in the poll, however small it is.


class Oriented(NamedTuple):
    """Samples by their row among the sorted points, with normals that agree within each piece."""

    rows: Indices
    vectors: Singles
    pieces: Indices
    confidence: Singles


class Poll(NamedTuple):
    """The samples that speak for all in what is decided once, and how many each stands for."""

    samples: Indices
    weights: Singles


class _Tile(NamedTuple):
    used: Indices
    own: Oriented
    traits: Traits
    witnesses: Oriented
    poll: Poll
    backing: Floats
    believed: int
    on_thin_walls: int


@dataclass(frozen=True)
class Drafts:
    """Pieces are numbered through all tiles, and end at a tile's rim.

    used : the rows of the points that are no strays.
    witnesses : samples of the rims, as the tile that they surround saw them.
    backing : (pieces,) how many of each one's normals were given with a side.
    sided : whether the input says which side is outside.
    thin_share : of the points, on thin walls.
    """

    used: Indices
    samples: Oriented
    traits: Traits
    witnesses: Oriented
    poll: Poll
    backing: Floats
    sided: bool
    thin_share: float


def draft_tiles(site: TiledSite, tree: PointTree, normals: Singles | None, poll: int, with_thin_walls: bool) -> Drafts:
    """About `poll` samples are polled."""
    used, own, traits, witnesses, polled = (site.table() for _ in range(5))
    backing, believed, thin, pieces, count = [], 0, 0, 0, len(tree.points)
    shared = _usual_radius(tree), poll / count, with_thin_walls
    for tile in filter(None, site.map(_draft, ((tree, normals, rows, *shared) for rows in site.tiles(count)))):
        polled.add(samples=tile.poll.samples + own.count("rows"), weights=tile.poll.weights)
        for table, samples in ((own, tile.own), (witnesses, tile.witnesses)):
            table.add(**samples._replace(pieces=samples.pieces + pieces)._asdict())
        used.add(rows=tile.used)
        traits.add(**tile.traits._asdict())
        backing.append(tile.backing)
        believed, thin, pieces = believed + tile.believed, thin + tile.on_thin_walls, pieces + len(tile.backing)
    require_enough(used.count("rows"), "usable")
    tables = (
        Oriented(**own.mapped()),
        Traits(**traits.mapped()),
        Oriented(**witnesses.mapped()),
        Poll(**polled.mapped()),
    )
    sided = bool(sum(map(np.sum, backing)) > believed / 2)
    return Drafts(used.mapped()["rows"], *tables, np.concatenate(backing), sided, thin / count)


def _usual_radius(tree: PointTree) -> float:
    return float(np.median(nearest(tree, tree.points[:: 1 + len(tree.points) // _GAUGED].copy(), NEIGHBORS)[1]))


def _draft(
    tree: PointTree, normals: Singles | None, tile: slice, usual: float, polled: float, with_thin_walls: bool
) -> _Tile | None:
    """None if all of its points are strays."""
    rows = _with_rim(tree, tile)
    given = None if normals is None else normals.take(rows, axis=0)
    given = given if given is not None and any_known(given) else None
    cloud, kept = remove_strays(
        survey(tree.points.take(rows, axis=0)), given, usual if len(rows) < len(tree.points) else None
    )
    if not kept.size:
        return None
    rows, given = rows[kept], None if given is None else given.take(kept, axis=0)
    strides, on_thin_wall = choose_strides(cloud, with_thin_walls)
    draft = draft_samples(cloud, given, strides, on_thin_wall)
    samples = Oriented(rows[draft.kept], draft.normals.vectors, draft.normals.pieces, draft.normals.confidence)
    used, own = (slice(*np.searchsorted(each, [tile.start, tile.stop])) for each in (rows, samples.rows))
    rim = np.r_[: own.start, own.stop : len(samples.rows)][::_WITNESS_STRIDE]
    pieces, believed = samples.pieces[own], draft.traits.believed[own]
    return _Tile(
        rows[used],
        Oriented._make(column[own] for column in samples),
        Traits._make(column[own] for column in draft.traits),
        Oriented._make(column[rim] for column in samples),
        _poll(pieces, max(int(len(pieces) / (polled * (tile.stop - tile.start))), 1)),
        np.bincount(pieces[believed & draft.normals.sided], minlength=samples.pieces.max() + 1).astype(float),
        int(np.count_nonzero(believed)),
        int(np.count_nonzero(on_thin_wall[used])),
    )


def _with_rim(tree: PointTree, tile: slice) -> Indices:
    """The rows of a tile and of the points around it, in order."""
    own = build_tree(tree.points[tile])
    small = np.flatnonzero(own.links[:, STOP] - own.links[:, START] <= _CLUMP)
    # Nodes come depth first, so one that ends no later than an earlier one lies within it.
    boxes = own.boxes[small[np.diff(np.maximum.accumulate(own.links[small, STOP]), prepend=0) > 0]]
    middles, halves = (boxes[:, :3] + boxes[:, 3:]) / 2, _RIM * np.max(boxes[:, 3:] - boxes[:, :3], axis=1) / 2
    first, last = morton_codes(own.points[[0, -1]])  # A cube's codes lie between those of two corners.
    crossing = (morton_codes(middles - halves[:, None]) < first) | (morton_codes(middles + halves[:, None]) > last)
    found = [np.empty(0, np.int32)]
    for middle, half in zip(middles[crossing], halves[crossing], strict=True):
        near = points_in(tree, middle, half, _RIM_ROOM)
        found.append(near[(near < tile.start) | (near >= tile.stop)])
    rim = np.sort(np.concatenate(found))
    rim = rim[np.diff(rim, prepend=-1) > 0]
    return np.r_[rim[rim < tile.start], np.arange(tile.start, tile.stop, dtype=np.int32), rim[rim >= tile.stop]]


def _poll(pieces: Indices, stride: int) -> Poll:
    """One in `stride` of each piece's samples, and more of a small piece's."""
    sizes = np.bincount(pieces)
    strides = np.clip(sizes // _POLLED_PIECE, 1, stride)[pieces]
    ranks = np.empty(len(pieces), np.int64)
    ranks[np.argsort(pieces, kind="stable")] = np.arange(len(pieces))
    chosen = np.flatnonzero(ranks % strides == 0)
    return Poll(chosen.astype(np.int32), strides[chosen].astype(np.float32))
