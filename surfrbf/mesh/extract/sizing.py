"""The sizing field says where the surface is and how fine to mesh it. Its sites are a subset of the samples."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.cloud.sorting import sort_cloud
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Singles
from surfrbf.core.geometry import Cloud
from surfrbf.core.options import FEWEST_TRIANGLES, TRIANGLES_PER_POINT
from surfrbf.rbf.field import Field, evaluate
from surfrbf.space.frame import UNIT
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree
from surfrbf.space.vectors import units

TRIANGLES_PER_CELL = 3.0  # Over a piece of surface as large as a cell's face, on average over its directions.
PLANNING = 250_000  # Sites to plan the cells on. Another number would give saved models another mesh.
_STRIDE = 8  # A brick then still holds several sites.
_WHOLE = 20_000  # The stride grows by one for each so many samples.
_PROBES = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * (1.1 / np.sqrt(3))  # In spacings.
_FINEST, _COARSEST = 0.4, 1.5  # Curvature moves a cell's size between these shares of the typical one.
_PLANNED = 0.82  # The share of the budget to aim at: rounding the sizes to powers of two moves the count.
RETREAT = 0.88  # A mesh over its budget is made again for this share of it.
_HIDDEN = 0.3  # Size² × curvature over the noise: the chords then add a few percent to the error that noise leaves.
_THINNED = 0.3  # Where the samples are thinned, detail finer than this share of their spacing is not resolved.
_WRAPPING = 2.0  # The surface wraps around foliage, with this much more area than a sheet through it.
_CLUTTERED = 1.5  # In spacings: the cells in foliage, whose finer detail is random.
_OF_WALL = 0.7  # Of a wall's depth: rounded up to a power of two, the cells then still sample its inside.
_ROUNDED = 2.0**-20  # Single precision moves a site by under a thirtieth of such a cell.
_REFINED = 5  # Sites to refine around a point: enough to make their brick split.
_REFINED_BUDGET = 2.5  # Times the budget, for each refinement: room to halve the cells on half the surface.


class SizingField(NamedTuple):
    """tree : the positions, indexed.
    areas : (g,) the surface that each stands for.
    sizes : (g,) the side of cell that each asks for.
    stride : how many samples each stands for.
    budget : the most triangles that the mesh may have by default.
    """

    tree: PointTree
    areas: Singles
    sizes: Singles
    stride: int
    budget: int


class LocalScales(NamedTuple):
    """For each site: its area, the points' spacing, the surface's turn, the least size of use, and the wall's depth."""

    areas: Singles
    fine: Floats
    turns: Singles
    floors: Floats
    walls: Floats


class Plan(NamedTuple):
    """What all sites share: the typical turn, a factor on their sizes, and the budget."""

    turn: float
    scale: float
    budget: int


def make_sizing_field(tiling: Tiling, field: Field, samples: Samples, points: int) -> SizingField:
    """For a scan of so many points."""
    store, stride = tiling.store, min(_STRIDE, 1 + len(samples.spacings) // _WHOLE)
    tiles, table = tiling.tiles(-(-len(samples.spacings) // stride), stride), store.table()
    ranges = [slice(stride * rows.start, stride * rows.stop, stride) for rows in tiles]
    for part in tiling.map(_local_scales, ((field, samples, rows) for rows in ranges)):
        table.add(**part._asdict())
    scales = LocalScales(**table.arrays())
    plan, table = _make_plan(scales, points), store.table()
    jobs = (
        (samples.dipoles.tree.points[rows], LocalScales._make(column[tile] for column in scales), plan)
        for rows, tile in zip(ranges, tiles, strict=True)
    )
    for columns in tiling.map(_planned, jobs):
        table.add(**columns)
    store.discard(*scales)
    # A membrane's samples come after the scan's. A model is loaded in Morton order, and must give the same mesh.
    # Its tree has no cuts between tiles either, so these tiles are as large as sorting allows.
    sites, tree = sort_cloud(replace(tiling, tile=_STRIDE * tiling.tile), Cloud.from_columns(table.arrays()), UNIT)
    areas, sizes = sites.attributes["areas"], sites.attributes["sizes"]
    cells = sum(float(np.sum(areas[rows] / sizes[rows] ** 2)) for rows in tiling.tiles(len(sizes)))
    # Coarser cells would miss a thin wall, so it may take more triangles than were planned.
    return SizingField(tree, areas, sizes, stride, max(plan.budget, int(TRIANGLES_PER_CELL * cells / RETREAT)))


def _local_scales(field: Field, samples: Samples, rows: slice) -> LocalScales:
    """Cells follow the spacing, shrink where the surface turns, and grow where noise hides their error."""
    spacings, noise, clutter = samples.spacings[rows], samples.noise[rows], samples.clutter[rows]
    areas, fine = rows.step * spacings**2 * (1 + _WRAPPING * clutter), spacings / np.sqrt(samples.strides[rows])
    turns = _turns(field, samples.dipoles.tree.points[rows], spacings) + 1e-3
    hidden = np.minimum(np.sqrt(_HIDDEN * noise * spacings / turns), 2 * fine)
    floors = np.maximum(np.maximum(hidden, _THINNED * (spacings - fine)), _CLUTTERED * spacings * clutter)
    return LocalScales(areas, fine, turns, floors, _wall_depths(field, samples, rows))


def _make_plan(scales: LocalScales, points: int) -> Plan:
    step = 1 + len(scales.areas) // PLANNING
    some = LocalScales._make(column[::step] for column in scales)
    turn, budget = float(np.mean(np.sqrt(some.turns))) ** 2, max(TRIANGLES_PER_POINT * points, FEWEST_TRIANGLES)
    triangles = step * TRIANGLES_PER_CELL * np.sum(some.areas / _relative_sizes(some, turn) ** 2)
    return Plan(turn, float(np.sqrt(triangles / (_PLANNED * budget))), budget)


def _planned(positions: Floats, scales: LocalScales, plan: Plan) -> dict[str, np.ndarray]:
    """The sites are rounded to single precision where that does no harm, so that a model file holds them in less."""
    sizes = np.maximum(plan.scale * _relative_sizes(scales, plan.turn), scales.floors)
    in_walls = _OF_WALL * np.maximum(scales.walls, np.minimum(sizes, _OF_WALL * scales.fine))
    sizes = np.minimum(sizes, in_walls).astype(np.float32)
    points = np.where(sizes[:, None] > _ROUNDED, positions.astype(np.float32), positions)
    return {"points": points, "areas": scales.areas, "sizes": sizes}


def refined(sizing: SizingField, points: Floats, room: float) -> SizingField:
    """Halves the cells around these points in place, and gives a budget to match, within `room` triangles."""
    sizing.sizes[nearest(sizing.tree, points, min(_REFINED, len(sizing.sizes)))[0]] /= 2
    return sizing._replace(budget=int(min(_REFINED_BUDGET * sizing.budget, max(room, sizing.budget))))


def _relative_sizes(scales: LocalScales, turn: float) -> Floats:
    """The fourth root gives the least mean error for a given number of triangles."""
    return scales.fine * np.clip((turn / scales.turns) ** 0.25, _FINEST, _COARSEST)


def _turns(field: Field, positions: Floats, spacings: Singles) -> Singles:
    """The angle, in radians, by which the gradient turns within a spacing: large at creases and in thin walls."""
    probes = (positions[:, None] + spacings[:, None, None] * _PROBES).reshape(-1, 3)
    gradients = units(evaluate(field, probes)[:, 1:]).reshape(-1, len(_PROBES), 3)
    mean = np.einsum("gpc->gc", gradients) / len(_PROBES)
    return np.nan_to_num(np.sqrt(np.abs(1 - np.einsum("gc,gc->g", mean, mean))))


def _wall_depths(field: Field, samples: Samples, rows: slice) -> Floats:
    """Where the function under each site, as a parabola, comes back to zero. Clutter has no inside."""
    depths = samples.spacings[rows]
    values = evaluate(field, samples.dipoles.tree.points[rows] - depths[:, None] * samples.normals[rows])[:, 0]
    return np.where(samples.clutter[rows] > 0, np.inf, depths / np.maximum(1 + values / depths, 1e-3))
