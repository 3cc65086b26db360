"""Adds the samples of membranes to those of the scan, and fits the blocks around them again."""

import logging

import numpy as np

from surfrbf.cloud.samples import GAP_RADIUS, Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Ints, Singles
from surfrbf.gaps.bridges import Bridges
from surfrbf.gaps.membrane import Membrane
from surfrbf.rbf.blocks import FIT_REACH
from surfrbf.rbf.fit import blocks_near
from surfrbf.rbf.fitting import Fitting
from surfrbf.rbf.targets import make_targets
from surfrbf.space.joining import TreeJoiner, grafted, grafted_dipoles, stacked
from surfrbf.space.neighbors import nearest
from surfrbf.space.octree import Octree
from surfrbf.space.ordering import morton_order
from surfrbf.space.tree import PointTree, build_tree
from surfrbf.space.winding import Dipoles, make_dipoles, winding_numbers

log = logging.getLogger(__name__)

_STRAYED = 2.0  # Times a point's distance from the rim: how far from it the first fit may have put its surface.
_PIN_ERROR = 0.2  # Of its distance from the nearest sample, which is only roughly that from the surface.
_CLEAR = 0.7  # In spacings: closer to a sample, a membrane's point would only compete with it.


def add_membranes(fitting: Fitting, bridges: Bridges, fitted: PointTree, accuracy: float | None) -> bool:
    """Changes the fitting, whose points have the tree `fitted`. Returns whether there were samples to add."""
    tiling, samples, targets = fitting.tiling, fitting.samples, fitting.targets
    table, blocks = tiling.store.table(), []
    for membrane in bridges.membranes:
        if len((membrane := _clear_of(samples, membrane)).points):
            tiling.store.reserve(len(membrane.points))
            table.add(**_columns(membrane, samples))
            blocks.append(_blocks_around(fitting.field.octree, membrane, targets.closed))
    pinned = blocks_near(fitting.field.octree, bridges.pins[:, :3].copy()) if len(bridges.pins) else np.empty(0, int)
    if not blocks:
        fitting.targets = targets._replace(pins=bridges.pins)
        if len(pinned):
            fitting.refit(pinned)
        return False
    log.info("Bridging the gaps")
    added = table.arrays()
    dipoles = _index(tiling, added.pop("points"), added["normals"], added["spacings"])
    columns: dict = {name: stacked(tiling, getattr(samples, name), rows) for name, rows in added.items()}
    fitting.samples = samples._replace(dipoles=grafted_dipoles(tiling, samples.dipoles, dipoles), **columns)
    is_same = len(fitted.points) == len(samples.spacings)
    tree = fitting.samples.dipoles.tree if is_same else grafted(tiling, fitted, dipoles.tree)
    targets = make_targets(tiling, tree, fitting.samples, targets.closed, accuracy, targets.smoothing)
    fitting.targets = targets._replace(pins=np.vstack([_pins(fitting.samples, bridges.overshoots), bridges.pins]))
    fitting.refit(fitting.split_around(np.unique(np.concatenate([*blocks, pinned])), dipoles.tree))
    return True


def _clear_of(samples: Samples, membrane: Membrane) -> Membrane:
    """The points that would not compete with a sample of the scan, in Morton order."""
    found, distances = nearest(samples.dipoles.tree, membrane.points, 1)
    membrane = membrane.rows(distances > _CLEAR * np.minimum(samples.spacings[found[:, 0]], membrane.spacings))
    return membrane.rows(morton_order(membrane.points))


def _columns(membrane: Membrane, samples: Samples) -> dict[str, np.ndarray]:
    """Those of `Samples`. A membrane is as noisy as the rim beside it."""
    spacings = membrane.spacings.astype(np.float32)
    ones, zeros = np.ones_like(spacings), np.zeros_like(spacings)
    return {
        "points": membrane.points,
        "normals": membrane.normals.astype(np.float32),
        "confidence": ones,
        "clutter": zeros,
        "spacings": spacings,
        "noise": samples.noise[membrane.beside],
        "strides": ones.astype(samples.strides.dtype),
        "lifts": zeros,
        "roughness": spacings,
    }


def _pins(samples: Samples, spots: Floats) -> Floats:
    """(k, 5) the spots with their signed distance and its allowed error. Unsure ones are near a surface, and go."""
    sides, distances = (
        np.round(1 - 2 * winding_numbers(samples.dipoles, spots)),
        nearest(samples.dipoles.tree, spots, 1)[1],
    )
    return np.column_stack([spots, np.sign(sides) * distances, _PIN_ERROR * distances])[(sides != 0) & (distances > 0)]


def _blocks_around(octree: Octree, membrane: Membrane, closed: bool) -> Ints:
    """The blocks that hold the membrane, and those that may hold the surface which the first fit put in its gap."""
    octaves = np.ceil(np.log2(np.maximum(_STRAYED * membrane.depths * closed, GAP_RADIUS * membrane.spacings)))
    each = (blocks_near(octree, membrane.points[octaves == at], FIT_REACH, 2**at) for at in np.unique(octaves))
    return np.unique(np.concatenate(list(each)))


def _index(tiling: Tiling, points: Floats, normals: Singles, spacings: Singles) -> Dipoles:
    """Of points that are in Morton order membrane by membrane."""
    tiles = tiling.tiles(len(points))
    joiner = TreeJoiner(tiling.store, len(tiles))
    for rows in tiles:
        tree = build_tree(points[rows], in_morton_order=False)
        joiner.add(*make_dipoles(tree, normals[rows], spacings[rows] ** 2))
    return joiner.dipoles()
