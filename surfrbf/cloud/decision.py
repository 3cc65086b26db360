"""Decides once, for all tiles, how their pieces fit together, which side is outside, and whether the scan is closed."""

from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.drafts import Drafts, Oriented
from surfrbf.cloud.neighborhoods import find_neighborhoods
from surfrbf.cloud.orient.clusters import merge_clusters
from surfrbf.cloud.orient.normals import Normals
from surfrbf.cloud.orient.outside import Hints, choose_sides
from surfrbf.cloud.sorting import Scan
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.core.options import Options
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree, subtree
from surfrbf.space.vectors import lengths

_LEAST_SAY = 1e-3  # So that foliage joins up too.
_BESIDE = 2.0  # In spacings: a halo's sample votes only on a sample this close to it.


@dataclass(frozen=True)
class Decision:
    """signs : (pieces,) the factor that turns each drafted piece outside.
    exceptions : subsample and a further factor for those nearest to each, if given sides proved wrong in places.
    facing : whether each normal is to be turned to its viewpoint, which is `viewpoint` unless the cloud has its own.
    scale : of the dipoles' areas.
    """

    closed: bool
    signs: Singles
    exceptions: tuple[PointTree, Singles] | None
    facing: bool
    viewpoint: Floats | None
    scale: float

    def turned(self, points: Floats, samples: Oriented) -> Singles:
        """The samples' normals, toward the outside."""
        signs = self.signs[samples.pieces]
        if self.exceptions is not None:
            signs *= self.exceptions[1][nearest(self.exceptions[0], points, 1)[0][:, 0]]
        return samples.vectors * signs[:, None]


def decide(tiling: Tiling, scan: Scan, drafts: Drafts, options: Options) -> Decision:
    """`choose_sides`, on the subsample."""
    signs, bodies = _join_pieces(tiling, scan.tree.points, drafts)
    chosen = drafts.subsample.samples
    some = Oriented._make(column.take(chosen, axis=0) for column in drafts.samples)
    cloud = find_neighborhoods(subtree(scan.tree, some.rows)).with_areas(
        drafts.traits.areas[chosen] * drafts.subsample.weights
    )
    pieces = np.unique(bodies[some.pieces], return_inverse=True)[1].astype(np.int32)
    normals = Normals(some.vectors * signs[some.pieces, None], pieces, some.confidence, drafts.sided)
    viewpoints = None if scan.cloud.viewpoints is None else scan.cloud.viewpoints[some.rows]
    if options.viewpoint is not None:
        viewpoints = scan.frame.to_unit(np.broadcast_to(options.viewpoint, some.vectors.shape))
    hints = Hints(options.closed, viewpoints, options.viewpoint is None)
    sides = choose_sides(cloud, normals, hints, drafts.traits.noise[chosen])
    turns = np.sign(np.einsum("nc,nc->n", normals.vectors, sides.normals.vectors))
    majority = _signs(np.bincount(bodies[some.pieces], turns, len(signs)))[bodies]
    others = turns * majority[some.pieces]
    exceptions = (cloud.tree, others) if drafts.sided and (others < 0).any() else None
    has_own = options.viewpoint is None and scan.cloud.viewpoints is not None
    viewpoint = None if sides.faced is None or has_own else sides.faced[0].copy()
    return Decision(sides.closed, signs * majority, exceptions, sides.faced is not None, viewpoint, sides.scale)


def _join_pieces(tiling: Tiling, points: Floats, drafts: Drafts) -> tuple[Singles, Indices]:
    """The sign that makes each drafted piece agree with those that it touches, and the body that they form."""
    jobs = (
        (points, drafts.samples, drafts.traits.areas, Oriented._make(column[rows] for column in drafts.overlaps))
        for rows in tiling.tiles(len(drafts.overlaps.rows))
    )
    ends, votes = (np.concatenate(parts, axis=-1) for parts in zip(*tiling.map(_overlap_votes, jobs), strict=True))
    signs, bodies = merge_clusters(len(drafts.backing), ends, votes, len(votes))
    if drafts.sided:
        signs *= _signs(np.bincount(bodies, signs * drafts.backing))[bodies]
    return signs, bodies


def _overlap_votes(points: Floats, samples: Oriented, areas: Singles, overlaps: Oriented) -> tuple[Indices, Singles]:
    """Pairs of pieces (2, e), and the summed votes for their agreeing."""
    met = np.searchsorted(samples.rows, overlaps.rows).clip(max=len(samples.rows) - 1)
    apart = lengths(points.take(overlaps.rows, axis=0) - points.take(samples.rows[met], axis=0))
    cosines = np.einsum("nc,nc->n", overlaps.vectors, samples.vectors.take(met, axis=0))
    votes = cosines**3 * (overlaps.confidence * samples.confidence[met] + _LEAST_SAY)
    close = (apart < _BESIDE * np.sqrt(areas[met])) & (overlaps.pieces != samples.pieces[met])
    pairs, which = np.unique((overlaps.pieces.astype(np.int64) << 32 | samples.pieces[met])[close], return_inverse=True)
    return np.array([pairs >> 32, pairs & 0xFFFFFFFF], np.int32), np.bincount(which, votes[close]).astype(np.float32)


def _signs(values: np.ndarray) -> Singles:
    return np.where(values < 0, np.float32(-1), np.float32(1))
