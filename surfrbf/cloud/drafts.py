"""Drafts the samples tile by tile. A tile is a range of the sorted points, and sees a halo of others around it."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.clean import require_enough
from surfrbf.cloud.halo import with_halo
from surfrbf.cloud.neighborhoods import NEIGHBORS, find_neighborhoods
from surfrbf.cloud.orient.clusters import Graph
from surfrbf.cloud.orient.votes import RANKS
from surfrbf.cloud.outside.problem import Problem
from surfrbf.cloud.samples import Drafted, draft_samples
from surfrbf.cloud.scale import choose_scales, unthinned
from surfrbf.cloud.sorting import Scan
from surfrbf.cloud.strays import remove_strays
from surfrbf.compute.threads import take_rows
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import PROBES, SUBSAMPLE, Floats, Indices, Ints, Singles, slices, subsample
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, subtree
from surfrbf.space.vectors import dots, lengths

_WHOLE = 130_000  # Up to so many samples are each oriented by themselves. Of more, clusters and a subsample stand in.


class Assumptions(NamedTuple):
    """Whether the points are raw, and so may need cleaning and thinning; whether all that is sparse and no sheet is
    dust; whether close sheets are thin walls; and how far they must be thinned at least.
    """

    raw: bool = True
    dust: bool = False
    thin_walls: bool = True
    least_stride: int = 1


class Drafts(NamedTuple):
    """used : the rows of the points that are no strays.
    samples : their clusters are numbered through all tiles, and end at a tile's halo.
    thin_share, thick_share : of the points, on thin walls; and elsewhere among neighbors that form a ball.
    """

    used: Indices
    samples: Drafted
    problem: Problem
    thin_share: float
    thick_share: float


class _Tile(NamedTuple):
    """`overlap` are the halo's samples as this tile saw them; `chosen` its own that join the subsample."""

    used: Indices
    own: Drafted
    overlap: Drafted
    graph: Graph
    known: Floats
    chosen: Indices
    counts: Singles
    thin_and_thick: Ints


def draft_tiles(tiling: Tiling, scan: Scan, rays: Floats | None, assumed: Assumptions) -> Drafts:
    """`rays` (n, 3) are the viewpoints that saw the points."""
    used, own, overlaps, chosen = (tiling.store.table() for _ in range(4))
    graphs, known, thin, clusters, tree = [], [], np.zeros(2), 0, scan.tree
    tiles = tiling.tiles(len(tree.points))
    usual = _usual_radius(tree) if len(tiles) > 1 else None
    jobs = ((tree, scan.cloud.normals, rays, rows, usual, assumed) for rows in tiles)
    for tile in filter(None, tiling.map(_draft, jobs)):
        chosen.add(rows=tile.chosen + own.count("rows"), counts=tile.counts)
        own.add(**tile.own._replace(clusters=tile.own.clusters + clusters)._asdict())
        overlaps.add(rows=tile.overlap.rows, vectors=tile.overlap.vectors, clusters=tile.overlap.clusters + clusters)
        used.add(rows=tile.used)
        graphs.append(tile.graph._replace(ends=tile.graph.ends + clusters))
        known.append(tile.known)
        thin, clusters = thin + tile.thin_and_thick, clusters + tile.graph.nodes
    require_enough(used.count("rows"), "usable")
    samples, seen = Drafted(**own.arrays()), list(overlaps.arrays().values())
    links = ((tree.points, samples, *(column[rows] for column in seen)) for rows in tiling.tiles(len(seen[0])))
    graph = Graph.joined(clusters, [*graphs, *tiling.map(_overlap_votes, links)])
    tiling.store.discard(*seen)
    rows, counts = (np.array(column) for column in chosen.arrays().values())
    some = samples.part(rows)
    problem = Problem(graph, np.concatenate(known), subtree(tree, some.rows), some, counts)
    return Drafts(used.arrays()["rows"], samples, problem, *(thin / len(tree.points)))


def any_known(normals: Singles | None) -> bool:
    """Whether any is finite and not zero."""
    return normals is not None and any(_unit_or_zero(normals[rows]).any() for rows in slices(len(normals), SUBSAMPLE))


def _unit_or_zero(normals: Singles) -> Singles:
    with np.errstate(all="ignore"):
        sizes = np.sqrt(dots(normals, normals))
        units = normals / sizes[:, None]
    units[np.flatnonzero(~((sizes > 0) & (sizes < np.inf)))] = 0
    return units


def _usual_radius(tree: PointTree) -> float:
    return float(np.median(nearest(tree, subsample(tree.points, PROBES).copy(), NEIGHBORS)[1]))


def _draft(
    tree: PointTree, normals: Singles | None, rays: Floats | None, tile: slice,
    usual: float | None, assumed: Assumptions,
) -> _Tile | None:  # fmt: skip
    """None if all of its points are strays."""
    rows, share = with_halo(tree, tile), _WHOLE / len(tree.points)
    given = None if normals is None else take_rows(normals, rows)
    cloud = find_neighborhoods(
        subtree(tree, rows), _unit_or_zero(given) if given is not None and any_known(given) else None
    )
    if assumed.raw:
        cloud, kept = remove_strays(cloud, usual, assumed.dust)
        if not (rows := rows[kept]).size:
            return None
    scales = choose_scales(cloud, assumed.thin_walls, assumed.least_stride) if assumed.raw else unthinned(len(rows))
    samples, graph = draft_samples(
        cloud, scales, None if rays is None else rays[rows], assumed.thin_walls, int(share * len(rows))
    )
    samples = samples._replace(rows=rows[samples.rows])
    used, inner = (slice(*np.searchsorted(each, [tile.start, tile.stop])) for each in (rows, samples.rows))
    own, overlap = samples.part(inner), samples.part(np.r_[: inner.start, inner.stop : len(samples.rows)])
    most = (tile.stop - tile.start) * (share if share >= 1 else share / 2)
    known = np.bincount(own.clusters, own.known, graph.nodes).astype(float)
    thin, thick = scales.on_thin_wall[used], scales.in_ball[used]
    return _Tile(
        rows[used],
        own,
        overlap,
        graph,
        known,
        *_subsample(own.clusters, most),
        np.count_nonzero([thin, thick & ~thin], axis=1),
    )


def _subsample(clusters: Indices, most: float) -> tuple[Indices, Singles]:
    """The rows of about so many samples, with one of every cluster, and how many each stands for."""
    chosen, sizes = np.zeros(len(clusters), bool), np.bincount(clusters)
    chosen[:: max(int(np.ceil(len(clusters) / most)), 1)] = True
    lasts = np.zeros(len(sizes), np.int64)
    lasts[clusters] = np.arange(len(clusters))
    chosen[lasts[(np.bincount(clusters[chosen], minlength=len(sizes)) == 0) & (sizes > 0)]] = True
    rows = np.flatnonzero(chosen).astype(np.int32)
    return rows, (sizes[clusters[rows]] / np.bincount(clusters[rows])[clusters[rows]]).astype(np.float32)


def _overlap_votes(points: Floats, samples: Drafted, rows: Indices, vectors: Singles, clusters: Indices) -> Graph:
    """Between the clusters of halo samples and those of the same samples, or of close ones, in their own tiles."""
    met = np.searchsorted(samples.rows, rows).clip(max=len(samples.rows) - 1)
    cosines = dots(vectors, samples.vectors.take(met, axis=0))
    apart = lengths(points.take(rows, axis=0) - points.take(samples.rows[met], axis=0))
    votes = cosines**3 * np.where(rows == samples.rows[met], len(RANKS), apart < 2 * samples.spacings[met])
    close = np.flatnonzero((votes != 0) & (clusters != samples.clusters[met]))
    pairs, which = np.unique((clusters.astype(np.int64) << 32 | samples.clusters[met])[close], return_inverse=True)
    ends = np.array([pairs >> 32, pairs & 0xFFFFFFFF], np.int32)
    return Graph(0, ends, np.bincount(which, votes[close]).astype(np.float32))
