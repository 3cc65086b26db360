"""Finds the gaps of a scan in a coarse mesh of its field.

With its corners moved to their nearest samples, a face either collapses, or becomes a triangle of the samples'
restricted Delaunay triangulation. The faces that are far from the samples give the triangles that span gaps.
"""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import GAP_RADIUS, NEAR, Samples
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.mesh.extract.layout import Layout, make_layout
from surfrbf.mesh.extract.sizing import SizingField
from surfrbf.mesh.regions import Region, divide
from surfrbf.mesh.topology.parts import corners_in
from surfrbf.mesh.window import march_region
from surfrbf.rbf.field import Field, evaluate
from surfrbf.space.neighbors import nearest
from surfrbf.space.vectors import dots, units

CREASE = np.pi / 3  # Where a surface turns by more than this, it is no longer the same face.
_COARSE = 5.0  # In spacings: such cells miss no gap as wide as a block, and cells of NEAR miss none at all.


class Gaps(NamedTuple):
    """triangles : (t, 3) samples, counterclockwise from outside.
    spots : (t, 3) where the field's own surface passes, about as far from each of the three.
    depths : (t,) that distance.
    unsupported : (t,) whether no sample supports the surface there. The others are gaps only if a ray says so.
    """

    triangles: Indices
    spots: Floats
    depths: Singles
    unsupported: Flags


def find_gaps(
    tiling: Tiling, field: Field, sizing: SizingField, samples: Samples, closed: bool, is_filled: bool
) -> Gaps:
    """A scene always has a border. Most solids have no gap too wide for the blocks, and a coarse mesh shows that.

    A scene is followed far from its data only if it `is_filled` to a width that the user gave.
    """
    if closed:
        coarse = _find_with_cells(tiling, field, sizing, samples, _COARSE, False)
        if not (coarse.unsupported & (coarse.depths > NEAR * samples.spacings[coarse.triangles].max(axis=1))).any():
            return coarse._replace(unsupported=np.zeros_like(coarse.unsupported))
    return _find_with_cells(tiling, field, sizing, samples, NEAR, not (closed or is_filled))


def _find_with_cells(
    tiling: Tiling, field: Field, sizing: SizingField, samples: Samples, cell: float, is_scene: bool
) -> Gaps:
    sizes = tiling.gathered(len(sizing.areas), lambda rows: cell * np.sqrt(sizing.areas[rows] / sizing.stride))
    layout, table = make_layout(tiling, field, sizing._replace(sizes=sizes), None, 1.0), tiling.store.table()
    regions, shares = divide(tiling, layout, is_crowded=True)
    for gaps in tiling.map_small(_gaps_in, ((layout, region, samples, is_scene) for region in regions), shares):
        table.add(**gaps._asdict())
    tiling.store.discard(sizes, regions[0].splits, layout.densities, layout.amounts)
    return Gaps(**table.arrays())


def side_keys(triangles: Indices) -> Ints:
    """(t, 3) for the side from each corner to the next: the lower end in the high 32 bits, and the higher one."""
    ahead = triangles[:, [1, 2, 0]]
    return np.minimum(triangles, ahead).astype(np.int64) << 32 | np.maximum(triangles, ahead)


def _gaps_in(layout: Layout, region: Region, samples: Samples, is_scene: bool) -> Gaps:
    vertices, faces, _, own, _ = march_region(layout, region, is_scene, budget=np.inf)
    found, distances = nearest(samples.dipoles.tree, vertices, 1)
    depths = distances / samples.spacings[found[:, 0]]
    far, rows = depths > GAP_RADIUS, np.flatnonzero((depths > NEAR) & (depths <= GAP_RADIUS))
    # Samples of another face are no support, like those behind a gap in a thin wall, or around a plug in a bore.
    normals = units(evaluate(layout.field, vertices[rows])[:, 1:])
    far[rows] = dots(normals, samples.normals[found[rows, 0]]) < np.cos(CREASE)
    faces = faces[own & (corners_in(faces, depths > NEAR) > 0)]
    faces = faces[(found[faces, 0] != found[faces[:, [1, 2, 0]], 0]).all(axis=1)]
    return Gaps(found[faces, 0], vertices[faces].mean(axis=1), distances[faces].min(axis=1), far[faces].any(axis=1))
