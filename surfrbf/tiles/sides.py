"""Decides once, for all tiles, how their pieces fit together, which side is outside, and whether the scan is closed."""

from dataclasses import dataclass

import numpy as np

from surfrbf.cloud.normals import Normals
from surfrbf.cloud.orient import merge_clusters
from surfrbf.cloud.sides import Hints, choose_sides
from surfrbf.cloud.survey import survey
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.core.options import Options
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import lengths
from surfrbf.tiles.drafts import Drafts, Oriented
from surfrbf.tiles.site import TiledSite
from surfrbf.tiles.sorting import Sorted

_LEAST_SAY = 1e-3  # So that foliage joins up too.
_BESIDE = 2.0  # In spacings: a witness speaks only of a sample this close to it.


@dataclass(frozen=True)
class Verdict:
    """signs : (pieces,) the factor that turns each drafted piece outside.
    exceptions : polled samples and a further factor for those nearest to each, if given sides proved wrong in places.
    facing : whether each normal is to be turned to its eye, which is `eye` unless the cloud has its own.
    scale : of the dipoles' areas.
    """

    closed: bool
    signs: Singles
    exceptions: tuple[PointTree, Singles] | None
    facing: bool
    eye: Floats | None
    scale: float

    def turned(self, points: Floats, samples: Oriented) -> Singles:
        """The samples' normals, toward the outside."""
        signs = self.signs[samples.pieces]
        if self.exceptions is not None:
            signs *= self.exceptions[1][nearest(self.exceptions[0], points, 1)[0][:, 0]]
        return samples.vectors * signs[:, None]


def decide(site: TiledSite, source: Sorted, drafts: Drafts, options: Options) -> Verdict:
    """`choose_sides`, on the polled samples."""
    signs, bodies = _join_pieces(site, source.tree.points, drafts)
    chosen = drafts.poll.samples
    polled = Oriented._make(column.take(chosen, axis=0) for column in drafts.samples)
    cloud = survey(source.tree.points.take(polled.rows, axis=0)).with_areas(
        drafts.traits.areas[chosen] * drafts.poll.weights
    )
    pieces = np.unique(bodies[polled.pieces], return_inverse=True)[1].astype(np.int32)
    normals = Normals(polled.vectors * signs[polled.pieces, None], pieces, polled.confidence, drafts.sided)
    eyes = (
        source.cloud.viewpoints
        if options.viewpoint is None
        else np.broadcast_to(options.viewpoint, source.cloud.points.shape)
    )
    hints = Hints(
        options.closed, None if eyes is None else source.frame.to_unit(eyes[polled.rows]), options.viewpoint is None
    )
    sides = choose_sides(cloud, normals, hints, drafts.traits.noise[chosen])
    turns = np.sign(np.einsum("nc,nc->n", normals.vectors, sides.normals.vectors))
    majority = _signs(np.bincount(bodies[polled.pieces], turns, len(signs)))[bodies]
    others = turns * majority[polled.pieces]
    exceptions = (cloud.tree, others) if drafts.sided and (others < 0).any() else None
    has_own = options.viewpoint is None and source.cloud.viewpoints is not None
    eye = None if sides.faced is None or has_own else sides.faced[0].copy()
    return Verdict(sides.closed, signs * majority, exceptions, sides.faced is not None, eye, sides.scale)


def _join_pieces(site: TiledSite, points: Floats, drafts: Drafts) -> tuple[Singles, Indices]:
    """The sign that makes each drafted piece agree with those that it touches, and the body that they form."""
    jobs = (
        (points, drafts.samples, drafts.traits.areas, Oriented._make(column[rows] for column in drafts.witnesses))
        for rows in site.tiles(len(drafts.witnesses.rows))
    )
    ends, votes = (np.concatenate(parts, axis=-1) for parts in zip(*site.map(_testify, jobs), strict=True))
    signs, bodies = merge_clusters(len(drafts.backing), ends, votes, len(votes))
    if drafts.sided:
        signs *= _signs(np.bincount(bodies, signs * drafts.backing))[bodies]
    return signs, bodies


def _testify(points: Floats, samples: Oriented, areas: Singles, witnesses: Oriented) -> tuple[Indices, Singles]:
    """Pairs of pieces (2, e), and the summed votes for their agreeing. A witness mostly meets itself."""
    met = np.searchsorted(samples.rows, witnesses.rows).clip(max=len(samples.rows) - 1)
    apart = lengths(points.take(witnesses.rows, axis=0) - points.take(samples.rows[met], axis=0))
    cosines = np.einsum("nc,nc->n", witnesses.vectors, samples.vectors.take(met, axis=0))
    votes = cosines**3 * (witnesses.confidence * samples.confidence[met] + _LEAST_SAY)
    close = (apart < _BESIDE * np.sqrt(areas[met])) & (witnesses.pieces != samples.pieces[met])
    pairs, which = np.unique(
        (witnesses.pieces.astype(np.int64) << 32 | samples.pieces[met])[close], return_inverse=True
    )
    return np.array([pairs >> 32, pairs & 0xFFFFFFFF], np.int32), np.bincount(which, votes[close]).astype(np.float32)


def _signs(values: np.ndarray) -> Singles:
    return np.where(values < 0, np.float32(-1), np.float32(1))
