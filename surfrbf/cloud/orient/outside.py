"""Decides whether the scan is a closed object or an open scene, and which side of it is the outside."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.orient.clusters import agree
from surfrbf.cloud.orient.normals import Normals, confidence_in
from surfrbf.cloud.orient.scanner import find_scanner
from surfrbf.cloud.orient.solid import LOPSIDED, leak, piece_sums, turn_outward
from surfrbf.cloud.orient.votes import edge_votes, flatness
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.vectors import units
from surfrbf.space.winding import Dipoles, make_dipoles, refill_dipoles, winding_numbers

_UP = np.array([0.0, 0.0, 1.0])
_LEAK = 0.045  # The winding number just outside a solid is 0; it falls to about -0.05 when a tenth is missing.
_SHALLOW = 0.25  # Under a sheet that leaks more, the winding number barely reaches a half; scaled up, it gives a keel.
_DECIDED = 0.1  # A piece whose mean cosine with the way to the eye is smaller is seen from all sides, or edge on.
_GRAZING = 0.15  # A single normal with a smaller cosine may point either way.
_LEAST_GRAZING = 0.01  # Unless its neighborhood is very flat, as distant ground is.
_PROBED = 20_000
_ONE_VIEW = 0.75  # If this share of the points faces the eye, the rest were turned by a misleading contact.
_SEEN = 0.5  # A guessed scanner must have this share of the points facing it, net of those that face away.
_LEVEL = 0.25  # The sine up to which a normal counts as level or plumb.
_BUILT = 0.7  # In a room, this share of the area is floor, ceiling or wall,
_FLOORED = 0.1  # and at least this share is floor, or floor and ceiling.


@dataclass(frozen=True)
class Hints:
    """closed : forces the decision.
    viewpoints : (m, 3) the scanner's position for each sample, NaN where unknown.
    exact_viewpoints : whether the file gave those, so that each point was surely seen from its own.
    """

    closed: bool | None
    viewpoints: Floats | None
    exact_viewpoints: bool


class Sides(NamedTuple):
    """The normals turned outside, the cloud's dipoles, and whether it is closed.

    faced : (m, 3) the viewpoints, if each normal was turned to its own.
    scale : of the dipoles' areas.
    """

    normals: Normals
    dipoles: Dipoles
    closed: bool
    faced: Floats | None = None
    scale: float = 1.0


def choose_sides(cloud: Neighborhoods, normals: Normals, hints: Hints, noise: Singles) -> Sides:
    outward, dipoles, leaking, inverted = _as_solid(cloud, normals)
    if normals.sided and inverted:  # Merged files may each have their own idea of outside.
        bodies = replace(normals, pieces=agree(cloud, edge_votes(cloud, normals.vectors, noise))[1], sided=False)
        if (separately := _as_solid(cloud, bodies))[2] < min(leaking, np.inf if hints.closed else _LEAK):
            outward, dipoles, leaking, _ = separately
    if hints.closed:
        scale = 0.5 / (0.5 + _SHALLOW - min(max(leaking, _SHALLOW), 0.5))
        if leaking > _SHALLOW:
            refill_dipoles(dipoles, outward.vectors, cloud.areas * np.float32(scale), np.zeros_like(noise))
        return Sides(outward, dipoles, True, scale=scale)
    encloses, viewpoints, alone = leaking < _LEAK, hints.viewpoints, True
    ways = None if encloses else _likely_ways(cloud, outward)
    if viewpoints is None and (not encloses or _is_built(cloud, outward.vectors)):
        viewpoints, alone = _guess_viewpoints(cloud, outward, ways is _UP)
    if encloses and not _seen_from_inside(viewpoints, dipoles):
        closed = hints.closed is None
        return Sides(outward, dipoles if closed else _reopen(dipoles, cloud, outward), closed)
    faced = None
    if not normals.sided or hints.viewpoints is not None:
        one_view = (0.0 if hints.exact_viewpoints and hints.viewpoints is not None else _ONE_VIEW) if alone else 1.0
        normals, facing = _turn_pieces(cloud, outward, np.zeros(3) if ways is None else ways, viewpoints)
        if viewpoints is not None and not normals.sided and facing > one_view:
            normals, faced = face_viewpoints(cloud, normals, viewpoints, noise), viewpoints
    return Sides(normals, _reopen(dipoles, cloud, normals), False, faced)


def _as_solid(cloud: Neighborhoods, normals: Normals) -> tuple[Normals, Dipoles, float, bool]:
    outward = replace(normals, vectors=turn_outward(cloud, normals))
    dipoles = make_dipoles(cloud.tree, outward.vectors, cloud.areas)
    return outward, dipoles, *leak(cloud, outward.vectors, dipoles)


def _guess_viewpoints(cloud: Neighborhoods, normals: Normals, over_ground: bool) -> tuple[Floats | None, bool]:
    """A scanner that explains the density, and sees most points from one side and not edge on; and if it was alone."""
    points, some = cloud.tree.points, slice(None, None, 1 + len(cloud.radii) // _PROBED)
    scanner, alone = find_scanner(points, normals.vectors, cloud.areas)
    if scanner is None:
        return None, True
    rays = units(scanner - points[some])
    cosines = np.einsum("nc,nc->n", normals.vectors[some], rays)
    facing = np.abs(np.bincount(normals.pieces[some], np.sign(cosines) * (np.abs(cosines) > _GRAZING))).sum() / len(
        rays
    )
    believed = facing > _SEEN and not (over_ground and np.mean(rays[:, 2] * normals.vectors[some, 2] ** 2) < 0)
    return np.broadcast_to(scanner, points.shape) if believed else None, alone


def _reopen(dipoles: Dipoles, cloud: Neighborhoods, normals: Normals) -> Dipoles:
    return refill_dipoles(dipoles, normals.vectors, cloud.areas, normals.clutter)


def _seen_from_inside(viewpoints: Floats | None, dipoles: Dipoles) -> bool:
    some = np.empty((0, 3)) if viewpoints is None else viewpoints[:: 1 + len(viewpoints) // 64]
    some = some[np.isfinite(some).all(axis=1)]
    return bool(len(some)) and bool(np.median(winding_numbers(dipoles, some)) > 0.5)


def _is_built(cloud: Neighborhoods, vectors: Singles) -> bool:
    """Whether the surface is mostly floors and walls, with z up."""
    some = slice(None, None, 1 + len(vectors) // _PROBED)
    rises, areas = np.abs(vectors[some, 2]), cloud.areas[some]
    floors, walls = areas[rises > np.sqrt(1 - _LEVEL**2)].sum(), areas[rises < _LEVEL].sum()
    return bool(floors + walls > _BUILT * areas.sum() and floors > _FLOORED * areas.sum())


def _turn_pieces(
    cloud: Neighborhoods, normals: Normals, ways: Floats, viewpoints: Floats | None
) -> tuple[Normals, float]:
    """Each piece turned toward the eye, and the share of the points that then face it."""
    ways = np.broadcast_to(ways, cloud.tree.points.shape)
    if viewpoints is not None:
        ways = np.where(np.isnan(viewpoints), ways, units(viewpoints - cloud.tree.points))
    cosines = np.einsum("nc,nc->n", normals.vectors, ways)
    says = normals.confidence + 1e-3
    facing = np.bincount(normals.pieces, says * cosines) / np.bincount(normals.pieces, says)
    signs = np.where(facing < -_DECIDED, np.float32(-1), np.float32(1))[normals.pieces]
    return replace(normals, vectors=normals.vectors * signs[:, None]), float(np.mean(cosines * signs > 0))


def face_viewpoints(cloud: Neighborhoods, normals: Normals, viewpoints: Floats, noise: Singles) -> Normals:
    """Each normal turned toward its eye, unless that is unknown or sees it edge on."""
    cosines = np.einsum("nc,nc->n", normals.vectors, units(viewpoints - cloud.tree.points))
    unsure = np.minimum(_LEAST_GRAZING + np.sqrt(1 - flatness(cloud)), _GRAZING)
    vectors = normals.vectors * np.where(cosines < -unsure, np.float32(-1), np.float32(1))[:, None]
    return replace(normals, vectors=vectors, confidence=confidence_in(cloud, vectors, noise))


def _sheet_areas(cloud: Neighborhoods, normals: Normals) -> Singles:
    """The areas, less those of foliage and other clutter, which would outweigh the ground."""
    return cloud.areas * (np.float32(1.001) - normals.clutter) ** 2


def _likely_ways(cloud: Neighborhoods, normals: Normals) -> Floats:
    """(m, 3) or (3,) the way to an unknown scanner: over terrain, in a room, before a wall; zero around an object."""
    points, areas, pieces = cloud.tree.points, _sheet_areas(cloud, normals), normals.pieces
    sizes = np.bincount(pieces, areas)
    main = sizes.argmax()
    flux = piece_sums(pieces, areas, normals.vectors)[main] / sizes[main]
    lopsided, plumb = np.linalg.norm(flux) > LOPSIDED, abs(flux[2]) > 0.5 * np.linalg.norm(flux)
    if lopsided and plumb:
        return _UP
    if _is_built(cloud, normals.vectors) and not (plumb and flux[2] > _DECIDED):  # A box on its open base is an object.
        return units(np.average(points, axis=0, weights=areas) - points)
    return flux / np.linalg.norm(flux) if lopsided else np.zeros(3)
