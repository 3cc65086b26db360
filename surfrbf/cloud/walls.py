"""Neighborhoods that keep to one side of a thin wall, or of a narrow gap.

Given normals say which neighbors are on the other side. Without them, each point takes the plane through itself that
most neighbors lie in, as in RANSAC, and then the best of its neighbors' planes. A lane holds one neighbor.
"""

import itertools
from functools import partial
from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import double, inline, kernel, signed, step
from surfrbf.compute.lanes import WIDTH, Lanes, aligned, maximum, splat, total
from surfrbf.compute.threads import in_pieces, spread
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.space.neighbors import nearest
from surfrbf.space.packets import Packet, component, gather_offsets, gather_rows
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import Triple, along, cross, dot, edge, tangents, triple, unit

_PAIRS = np.array(list(itertools.combinations(range(1, 7), 2)))  # The nearest neighbors are mostly on the own side.
_IN_PLANE = 0.12  # In radii of the neighborhood: the height at which a neighbor counts half.
_APART = 2.5  # Standard deviations between the heights of opposite normals: then they are two sheets, and no mix-up.
_CRISP = 0.07  # In radii: the deviation about a wall's plane. A slab cut from deep noise has more.
_PROBE_STRIDE = 32
FROM_PAIRS, FROM_NEIGHBORS, AS_THEY_ARE = range(3)  # Where the search takes its trial planes from.


class WallPlanes(NamedTuple):
    """Unit normals (k, 3); the heights' standard deviation (k,); and the share of the neighbors that are parallel."""

    normals: Singles
    roughness: Singles
    parallel: Singles


def keep_own_side(tree: PointTree, normals: Singles, neighbors: Indices) -> Ints:
    """In place: replace the neighbors whose normals put them on another sheet. Returns the rows that changed."""
    opposed = np.zeros(len(neighbors), bool)
    spread(_find_opposed, len(neighbors), 1 << 15, tree.points, normals, neighbors, opposed)
    rows = np.flatnonzero(opposed)
    if rows.size:
        wider = nearest(tree, tree.points.take(rows, axis=0), min(3 * WIDTH, len(neighbors)))[0]
        spread(_choose_own, len(rows), 1 << 14, tree.points, normals, rows, wider, neighbors, opposed)
    return np.flatnonzero(opposed)


def wall_planes(
    points: Floats, neighbors: Indices, radii: Singles, normals: Singles, rows: Ints, modes: tuple[int, ...]
) -> WallPlanes:
    """Of the points in `rows`, searched in each of the modes in turn. The others keep their `normals`."""
    found = WallPlanes(np.empty((len(rows), 3), np.float32), *np.empty((2, len(rows)), np.float32))
    normals = normals.copy() if len(modes) > 1 else normals

    def search(mode: int, start: int, stop: int) -> None:
        _search(start, stop, points, neighbors, radii, normals, rows, mode, found, aligned(2, 3, WIDTH))

    for at, mode in enumerate(modes):
        if at:
            normals[rows] = found.normals
        in_pieces(partial(search, mode), len(rows), 1 << 12)
    return found


def have_crisp_planes(points: Floats, neighbors: Indices, radii: Singles, normals: Singles, rows: Ints) -> Flags:
    """Which of the rising rows may be on a wall, judged by a few of them. In noise, no plane is crisp."""
    probes = rows[::_PROBE_STRIDE].copy()
    crisp = wall_planes(points, neighbors, radii, normals, probes, (FROM_PAIRS,)).roughness < _CRISP * radii[probes]
    return np.repeat(crisp, _PROBE_STRIDE)[: len(rows)]


@kernel
def _find_opposed(start: int, stop: int, points: Floats, normals: Singles, neighbors: Indices, opposed: Flags) -> None:
    for point in range(start, stop):
        own = triple(normals, point)
        for other in neighbors[point]:
            opposed[point] |= dot(own, triple(normals, signed(other))) < -0.5


@inline
def _are_two_sheets(points: Floats, normals: Singles, point: int, others: Indices) -> bool:
    """Whether the neighbors that face the other way stand above or below the rest."""
    own, axis = triple(normals, point), (0.0, 0.0, 0.0)
    for other in others:
        axis = along(axis, dot(own, triple(normals, signed(other))), triple(normals, signed(other)))
    axis, same, opposite = unit(axis), (1e-9, 0.0, 0.0), (1e-9, 0.0, 0.0)
    for other in others:
        height, cosine = dot(axis, edge(points, point, signed(other))), dot(own, triple(normals, signed(other)))
        same = along(same, double(cosine > 0.5), (1.0, height, height * height))
        opposite = along(opposite, double(cosine < -0.5), (1.0, height, height * height))
    squares = same[2] - same[1] ** 2 / same[0] + opposite[2] - opposite[1] ** 2 / opposite[0]
    return (same[1] / same[0] - opposite[1] / opposite[0]) ** 2 * (same[0] + opposite[0] - 2) > _APART**2 * squares


@kernel
def _choose_own(
    start: int,
    stop: int,
    points: Floats,
    normals: Singles,
    rows: Ints,
    wider: Indices,
    neighbors: Indices,
    changed: Flags,
) -> None:
    for at in range(start, stop):
        point, count = rows[at], 0
        for other in wider[at]:
            count += dot(triple(normals, point), triple(normals, signed(other))) > -0.5
        changed[point] = count > 3 and _are_two_sheets(points, normals, point, wider[at])
        if changed[point]:
            count = 0
            for other in wider[at]:
                if count < WIDTH and dot(triple(normals, point), triple(normals, signed(other))) > -0.5:
                    neighbors[point, count], count = other, count + 1
            for rank in range(count, WIDTH):  # A sparse side repeats the few that it has.
                neighbors[point, rank] = neighbors[point, rank - count + 1]


@inline
def _in_plane(gaps: Packet, normal: Triple) -> Lanes:
    heights = component(gaps, normal) * (1 / _IN_PLANE)
    return 1.0 / (1.0 + heights * heights * heights * heights)


@inline
def _parallel(normals: Packet, normal: Triple) -> Lanes:
    """From 1 to 0, and a half at 20°."""
    near = maximum(4.8 * abs(component(normals, normal)) - 3.8, 0.0)
    return near * near


@step
def _refit(gaps: Packet, normal: Triple) -> Triple:
    """Tilt the plane to fit the neighbors in it. If they form a line, it keeps its tilt across that."""
    (east, north), weights = tangents(normal), _in_plane(gaps, normal)
    share = 1 / total(weights)
    u, v, h = component(gaps, east), component(gaps, north), component(gaps, normal)
    u, v = u - total(u * weights) * share, v - total(v * weights) * share
    uu, uv, vv = total(weights * u * u) + _IN_PLANE, total(weights * u * v), total(weights * v * v) + _IN_PLANE
    uh, vh, determinant = total(weights * u * h), total(weights * v * h), uu * vv - uv * uv
    return unit(along(along(normal, (uv * vh - vv * uh) / determinant, east), (uv * uh - uu * vh) / determinant, north))


@kernel
def _search(
    start: int, stop: int, points: Floats, neighbors: Indices, radii: Singles, normals: Singles, rows: Ints,
    mode: int, found: WallPlanes, scratch: Singles,
) -> None:  # fmt: skip
    for at in range(start, stop):
        point = rows[at]
        gaps = gather_offsets(scratch[0], points, neighbors[point], point, 1 / radii[point])
        others, best, most = gather_rows(scratch[1], normals, neighbors[point]), triple(normals, point), -1.0
        for trial in range(0 if mode == AS_THEY_ARE else WIDTH):
            normal, bonus = triple(normals, signed(neighbors[point, trial])), splat(0.0)
            if mode == FROM_NEIGHBORS:
                bonus = _parallel(others, normal)
            elif trial:
                a, b = signed(neighbors[point, _PAIRS[trial - 1, 0]]), signed(neighbors[point, _PAIRS[trial - 1, 1]])
                normal = unit(cross(edge(points, point, a), edge(points, point, b)))
            score = total(_in_plane(gaps, normal) + bonus)
            if score > most and dot(normal, normal) > 0.5:
                best, most = normal, score
        best = best if mode == AS_THEY_ARE else _refit(gaps, best)
        weights, heights = _in_plane(gaps, best), component(gaps, best)
        found.normals[at, 0], found.normals[at, 1], found.normals[at, 2] = best
        found.roughness[at] = radii[point] * np.sqrt(total(weights * heights * heights) / max(total(weights) - 3, 1))
        found.parallel[at] = (total(_parallel(others, best)) - 1) / (WIDTH - 1)
