"""Votes: what each edge between neighbors says about the sides of their normals."""

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.planes import BREADTH, THICKNESS
from surfrbf.compute.jit import inline, kernel, unsigned
from surfrbf.compute.lanes import WIDTH, Lanes, Mask, aligned, maximum, store, where
from surfrbf.compute.threads import in_pieces, spread
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.packets import component, dot, gather_offsets, gather_rows
from surfrbf.space.vectors import triple

RANKS = np.array([1, 2, 3, 4, 6, 9, 12, 15])  # The neighbors that vote: the near ones, and a few to cross gaps.
_DIRECTIONLESS = 8.0  # In noise variances: the squared length of an edge that is twice as long as its own error.
_STEEP = 0.8  # An edge along a normal loses this share of its say.
# Parallel normals are on two sheets if one point is above the other by this many standard deviations of the noise, and
# by this share of their distance. Beside a single flipped normal, the points lie level.
_PARALLEL, _WALL_NOISE, _WALL_SLOPE = 0.9, 5.0, 0.1
# The sides of a wall face away from each other. It takes many such votes to outweigh those along a sheet.
_ACROSS = np.float32(0.04)


def edge_votes(cloud: Neighborhoods, normals: Singles, noise: Singles, with_thin_walls: bool = True) -> Singles:
    """(n, len(RANKS)) from 1, where two normals are surely on the same side, to -1."""
    votes = np.empty((len(normals), len(RANKS)), np.float32)
    around = cloud.tree.points, cloud.neighbors, cloud.radii, normals, noise, float(_ACROSS * with_thin_walls)
    in_pieces(lambda a, b: _vote(a, b, *around, votes, aligned(2, 3, WIDTH)), len(normals), 1 << 14)
    return votes


def flatness(cloud: Neighborhoods) -> Singles:
    """From 1 where a neighborhood is a plane to 0 where it is a ball or a line."""
    return 1 - np.minimum(cloud.planes.shapes[THICKNESS] / cloud.planes.shapes[BREADTH], 1) ** 2


def weigh(cloud: Neighborhoods, votes: Singles, says: Singles, trusts: Singles) -> None:
    """In place: multiply each vote by the `says` (n,) of both its ends, and add the product of their `trusts`."""
    spread(_weigh, len(votes), 1 << 15, cloud.neighbors, says, trusts, votes)


def agreement(cloud: Neighborhoods, votes: Singles) -> Singles:
    """(n,) the mean strength of a point's votes, or the mean of that over its neighbors if it is lower."""
    own, least = np.empty((2, len(votes)), np.float32)
    spread(_mean_strength, len(votes), 1 << 15, votes, own)
    spread(_least_strength, len(votes), 1 << 15, cloud.neighbors, own, least)
    return least


@inline
def on_other_sheet(cosines: Lanes, rises: Lanes, other_rises: Lanes, squares: Lanes, noise: float) -> Mask:
    """Of edges with these squared lengths, and these rises along two normals with those cosines."""
    heights = 0.5 * abs(rises + other_rises * cosines) - _WALL_NOISE * noise
    return (abs(cosines) > _PARALLEL) & (heights * abs(heights) > _WALL_SLOPE**2 * squares)


@kernel
def _vote(
    start: int, stop: int, points: Floats, neighbors: Indices, radii: Singles, normals: Singles, noise: Singles,
    across: float, votes: Singles, scratch: Singles,
) -> None:  # fmt: skip
    """Mirror one normal in the plane halfway between the points, and compare it with the other (Xie et al. 2003).

    That holds around a crease and around a rod. An edge as short as the noise has no direction, and mirrors less.
    """
    for point in range(start, stop):
        own, deviation = triple(normals, point), noise[point] / radii[point]
        gaps = gather_offsets(scratch[0], points, neighbors[point], point, 1 / radii[point])
        theirs = gather_rows(scratch[1], normals, neighbors[point])
        cosines, rises, other_rises = component(theirs, own), component(gaps, own), dot(gaps, theirs)
        inverses = 1.0 / (dot(gaps, gaps) + _DIRECTIONLESS * deviation * deviation + 1e-20)
        mirrored = cosines - 2.0 * rises * other_rises * inverses
        tangent = 1.0 - _STEEP * maximum(rises * rises, other_rises * other_rises) * inverses
        apart = on_other_sheet(cosines, rises, other_rises, dot(gaps, gaps), deviation)
        opposed = where(cosines > 0.0, -across, across)
        store(scratch, 0, where(apart, opposed, mirrored * mirrored * mirrored * tangent * tangent))
        for column in range(len(RANKS)):
            votes[point, column] = scratch[0, 0, RANKS[column]]


@kernel
def _weigh(start: int, stop: int, neighbors: Indices, says: Singles, trusts: Singles, votes: Singles) -> None:
    for point in range(start, stop):
        for column in range(len(RANKS)):
            other = unsigned(neighbors[point, RANKS[column]])
            votes[point, column] = votes[point, column] * says[point] * says[other] + trusts[point] * trusts[other]


@kernel
def _mean_strength(start: int, stop: int, votes: Singles, means: Singles) -> None:
    """Edges between two sheets do not count, but a point with no other edges has no support."""
    for point in range(start, stop):
        total, count = 0.0, 0
        for column in range(len(RANKS)):
            strength = abs(votes[point, column])
            along = strength != 0 and strength != _ACROSS
            total, count = total + strength * along, count + along
        means[point] = total / max(count, 2)


@kernel
def _least_strength(start: int, stop: int, neighbors: Indices, own: Singles, least: Singles) -> None:
    for point in range(start, stop):
        total = 0.0
        for rank in RANKS:
            total += own[unsigned(neighbors[point, rank])]
        least[point] = min(own[point], total / len(RANKS))
