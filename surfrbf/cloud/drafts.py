"""Drafts the samples tile by tile. A tile is a range of the sorted points, and sees a halo of others around it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.clean import require_enough
from surfrbf.cloud.neighborhoods import NEIGHBORS, find_neighborhoods
from surfrbf.cloud.samples import Traits, draft_samples
from surfrbf.cloud.scale import choose_strides
from surfrbf.cloud.sorting import Scan
from surfrbf.cloud.strays import remove_strays
from surfrbf.compute.threads import take_rows
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import SUBSAMPLE, Floats, Indices, Singles, slices
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import START, STOP, PointTree, build_tree, morton_codes, points_in, subtree

_CLUMP = 2048  # The halo is gathered around tree nodes of up to so many points, so its width follows their spacing:
_HALO = 1.9  # this many half-sides from a node's middle, or about 15 spacings past its side.
_HALO_ROOM = 8 * _CLUMP  # Around a sparse node, a dense neighbor is thinned to this.
_OVERLAP_STRIDE = 2  # Of the halo's samples, to tell how the tile's pieces relate to its neighbors'.
_GAUGED = 2000  # Points enough for a median.
_MOST_CHOSEN = 50_000  # Samples enough to tell an object from a scene.
_FEWEST_OF_PIECE = 16  # The samples that any piece has in the subsample, however small it is.


class Oriented(NamedTuple):
    """Samples by their row among the sorted points, with normals that agree within each piece."""

    rows: Indices
    vectors: Singles
    pieces: Indices
    confidence: Singles


class Subsample(NamedTuple):
    """The samples on which the whole scan is judged, and how many each stands for."""

    samples: Indices
    weights: Singles


class _Tile(NamedTuple):
    used: Indices
    own: Oriented
    traits: Traits
    overlaps: Oriented
    subsample: Subsample
    backing: Floats
    believed: int
    on_thin_walls: int


@dataclass(frozen=True)
class Drafts:
    """Pieces are numbered through all tiles, and end at a tile's halo.

    used : the rows of the points that are no strays.
    overlaps : samples of the halos, as the tile that they surround saw them.
    backing : (pieces,) how many of each one's normals were given with a side.
    sided : whether the input says which side is outside.
    thin_share : of the points, on thin walls.
    """

    used: Indices
    samples: Oriented
    traits: Traits
    overlaps: Oriented
    subsample: Subsample
    backing: Floats
    sided: bool
    thin_share: float


def draft_tiles(tiling: Tiling, scan: Scan, with_thin_walls: bool, with_strays: bool) -> Drafts:
    """`with_strays` says whether the scan may have any."""
    used, own, traits, overlaps, chosen = (tiling.store.table() for _ in range(5))
    backing, believed, thin, pieces, count = [], 0, 0, 0, len(scan.tree.points)
    tiles = tiling.tiles(count)
    usual = _usual_radius(scan.tree) if len(tiles) > 1 else None
    shared = usual, min(tiling.tile, _MOST_CHOSEN) / count, with_thin_walls, with_strays
    for tile in filter(None, tiling.map(_draft, ((scan.tree, scan.cloud.normals, rows, *shared) for rows in tiles))):
        chosen.add(samples=tile.subsample.samples + own.count("rows"), weights=tile.subsample.weights)
        for table, samples in ((own, tile.own), (overlaps, tile.overlaps)):
            table.add(**samples._replace(pieces=samples.pieces + pieces)._asdict())
        used.add(rows=tile.used)
        traits.add(**tile.traits._asdict())
        backing.append(tile.backing)
        believed, thin, pieces = believed + tile.believed, thin + tile.on_thin_walls, pieces + len(tile.backing)
    require_enough(used.count("rows"), "usable")
    tables = Oriented(**own.arrays()), Traits(**traits.arrays()), Oriented(**overlaps.arrays())
    sided = bool(sum(map(np.sum, backing)) > believed / 2)
    return Drafts(
        used.arrays()["rows"], *tables, Subsample(**chosen.arrays()), np.concatenate(backing), sided, thin / count
    )


def any_known(normals: Singles | None) -> bool:
    """Whether any is finite and not zero. The first row nearly always tells."""
    return normals is not None and any(
        (np.isfinite(normals[rows]).all(axis=1) & normals[rows].any(axis=1)).any()
        for rows in (slice(1), *slices(len(normals), SUBSAMPLE))
    )


def _usual_radius(tree: PointTree) -> float:
    return float(np.median(nearest(tree, tree.points[:: 1 + len(tree.points) // _GAUGED].copy(), NEIGHBORS)[1]))


def _draft(
    tree: PointTree, normals: Singles | None, tile: slice,
    usual: float | None, chosen_share: float, with_thin_walls: bool, with_strays: bool,
) -> _Tile | None:  # fmt: skip
    """None if all of its points are strays."""
    rows = _with_halo(tree, tile)
    given = None if normals is None else take_rows(normals, rows)
    given, cloud = given if any_known(given) else None, find_neighborhoods(subtree(tree, rows))
    cloud, kept = remove_strays(cloud, given, usual) if with_strays else (cloud, np.arange(len(rows)))
    if not kept.size:
        return None
    rows, given = rows[kept], None if given is None else take_rows(given, kept)
    strides, on_thin_wall = choose_strides(cloud, with_thin_walls)
    draft = draft_samples(cloud, given, strides, on_thin_wall)
    samples = Oriented(rows[draft.kept], draft.normals.vectors, draft.normals.pieces, draft.normals.confidence)
    used, own = (slice(*np.searchsorted(each, [tile.start, tile.stop])) for each in (rows, samples.rows))
    halo = np.r_[: own.start, own.stop : len(samples.rows)][::_OVERLAP_STRIDE]
    pieces, believed = samples.pieces[own], draft.traits.believed[own]
    return _Tile(
        rows[used],
        Oriented._make(column[own] for column in samples),
        Traits._make(column[own] for column in draft.traits),
        Oriented._make(column[halo] for column in samples),
        _subsample(pieces, max(int(len(pieces) / (chosen_share * (tile.stop - tile.start))), 1)),
        np.bincount(pieces[believed & draft.normals.sided], minlength=samples.pieces.max() + 1).astype(float),
        int(np.count_nonzero(believed)),
        int(np.count_nonzero(on_thin_wall[used])),
    )


def _with_halo(tree: PointTree, tile: slice) -> Indices:
    """The rows of a tile and of the points around it, in order."""
    if tile.stop - tile.start == len(tree.points):
        return np.arange(len(tree.points), dtype=np.int32)
    own = build_tree(tree.points[tile])
    small = np.flatnonzero(own.links[:, STOP] - own.links[:, START] <= _CLUMP)
    # Nodes come depth first, so one that ends no later than an earlier one lies within it.
    boxes = own.boxes[small[np.diff(np.maximum.accumulate(own.links[small, STOP]), prepend=0) > 0]]
    middles, halves = (boxes[:, :3] + boxes[:, 3:]) / 2, _HALO * np.max(boxes[:, 3:] - boxes[:, :3], axis=1) / 2
    first, last = morton_codes(own.points[[0, -1]])  # A cube's codes lie between those of two corners.
    crossing = (morton_codes(middles - halves[:, None]) < first) | (morton_codes(middles + halves[:, None]) > last)
    found = [np.empty(0, np.int32)]
    for middle, half in zip(middles[crossing], halves[crossing], strict=True):
        near = points_in(tree, middle, half, _HALO_ROOM)
        found.append(near[(near < tile.start) | (near >= tile.stop)])
    halo = np.sort(np.concatenate(found))
    halo = halo[np.diff(halo, prepend=-1) > 0]
    return np.r_[halo[halo < tile.start], np.arange(tile.start, tile.stop, dtype=np.int32), halo[halo >= tile.stop]]


def _subsample(pieces: Indices, stride: int) -> Subsample:
    """One in `stride` of each piece's samples, and more of a small piece's."""
    sizes = np.bincount(pieces)
    strides = np.clip(sizes // _FEWEST_OF_PIECE, 1, stride)[pieces]
    ranks = np.empty(len(pieces), np.int64)
    ranks[np.argsort(pieces, kind="stable")] = np.arange(len(pieces))
    chosen = np.flatnonzero(ranks % strides == 0)
    return Subsample(chosen.astype(np.int32), strides[chosen].astype(np.float32))
