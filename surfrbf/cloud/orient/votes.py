"""Votes: what each edge between neighbors says about the sides of their normals."""

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.planes import BREADTH, THICKNESS
from surfrbf.compute.jit import kernel, signed, unsigned
from surfrbf.compute.threads import spread
from surfrbf.core.arrays import Flags, Floats, Indices, Singles
from surfrbf.space.vectors import dot, edge, minus, triple

RANKS = np.array([1, 2, 3, 4, 6, 9, 12, 15])  # The neighbors that vote: the near ones, and a few to cross gaps.
_DIRECTIONLESS = 8.0  # In noise variances: the squared length of an edge that is twice as long as its own error.
_STEEP = 0.8  # An edge along a normal loses this share of its say.
# Opposite normals are those of a thin wall's two sides if one point is above the other by this many standard deviations
# of the noise, and by this share of their distance. Beside a single flipped normal, the points lie level.
_OPPOSITE, _WALL_NOISE, _WALL_SLOPE = -0.9, 6.0, 0.1


def edge_votes(cloud: Neighborhoods, normals: Singles, noise: Singles) -> Singles:
    """(n, len(RANKS)) from 1, where two normals are surely on the same side of the surface, to -1."""
    votes = np.empty((len(normals), len(RANKS)), np.float32)
    spread(_vote, len(normals), 1 << 14, cloud.tree.points, cloud.neighbors, normals, noise, votes)
    return votes


def excuse_thin_walls(cloud: Neighborhoods, normals: Singles, believed: Flags, noise: Singles, votes: Singles) -> None:
    """In place: drop the votes against given normals on a wall so thin that the edges across it run along it."""
    spread(_excuse, len(votes), 1 << 15, cloud.tree.points, cloud.neighbors, normals, believed, noise, votes)


def flatness(cloud: Neighborhoods) -> Singles:
    """From 1 where a neighborhood is a plane to 0 where it is a ball or a line."""
    return 1 - np.minimum(cloud.planes.shapes[THICKNESS] / cloud.planes.shapes[BREADTH], 1) ** 2


def weigh(cloud: Neighborhoods, votes: Singles, says: Singles, trusts: Singles) -> None:
    """In place: multiply each vote by the `says` (n,) of both its ends, and add the product of their `trusts`."""
    spread(_weigh, len(votes), 1 << 15, cloud.neighbors, says, trusts, votes)


def backing(cloud: Neighborhoods, votes: Singles) -> Singles:
    """(n,) the mean vote of a point's edges, or the mean of that over its neighbors if it is lower."""
    own, least = np.einsum("nk->n", votes) / np.float32(len(RANKS)), np.empty(len(votes), np.float32)
    spread(_least_backing, len(votes), 1 << 15, cloud.neighbors, own, least)
    return least


@kernel
def _vote(
    start: int, stop: int, points: Floats, neighbors: Indices, normals: Singles, noise: Singles, votes: Singles
) -> None:
    """Mirror one normal in the plane halfway between the points, and compare it with the other (Xie et al. 2003).

    That holds around a crease and across a thin wall. An edge as short as the noise has no direction, and mirrors less.
    """
    for point in range(start, stop):
        for column in range(len(RANKS)):
            other = unsigned(neighbors[point, RANKS[column]])
            cosine = rise = other_rise = 0.0
            square = _DIRECTIONLESS * noise[point] * noise[other]
            for axis in range(3):
                gap = points[other, axis] - points[point, axis]
                cosine += normals[point, axis] * normals[other, axis]
                rise += normals[point, axis] * gap
                other_rise += normals[other, axis] * gap
                square += gap * gap
            vote = cosine - 2.0 * rise * other_rise / square
            tangent = 1.0 - _STEEP * max(rise * rise, other_rise * other_rise) / square
            votes[point, column] = vote * vote * vote * tangent * tangent


@kernel
def _excuse(
    start: int, stop: int, points: Floats, neighbors: Indices,
    normals: Singles, believed: Flags, noise: Singles, votes: Singles,
) -> None:  # fmt: skip
    for point in range(start, stop):
        for column in range(len(RANKS)):
            if votes[point, column] < 0:
                other = signed(neighbors[point, RANKS[column]])
                own, others, gap = triple(normals, point), triple(normals, other), edge(points, point, other)
                height = abs(dot(gap, minus(own, others))) / 2
                clear = height > _WALL_NOISE * noise[point] + _WALL_SLOPE * np.sqrt(dot(gap, gap))
                if clear and believed[point] and believed[other] and dot(own, others) < _OPPOSITE:
                    votes[point, column] = 0


@kernel
def _weigh(start: int, stop: int, neighbors: Indices, says: Singles, trusts: Singles, votes: Singles) -> None:
    for point in range(start, stop):
        for column in range(len(RANKS)):
            other = unsigned(neighbors[point, RANKS[column]])
            votes[point, column] = votes[point, column] * says[point] * says[other] + trusts[point] * trusts[other]


@kernel
def _least_backing(start: int, stop: int, neighbors: Indices, own: Singles, least: Singles) -> None:
    for point in range(start, stop):
        total = 0.0
        for rank in RANKS:
            total += own[unsigned(neighbors[point, rank])]
        least[point] = min(own[point], total / len(RANKS))
