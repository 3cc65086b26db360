"""Finds the necks that the fit has pinched off, as at the foot of a pole, and says what would join them again.

Random points leave gaps longer than a thin body is thick, and a smooth function closes the body there. Such an end has
no samples that face its way. A body that truly ends does, and stays apart.
"""

import numpy as np

from surfrbf.cloud.outside.solid import LOPSIDED, piece_sums
from surfrbf.cloud.samples import GAP_RADIUS, Samples
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.topology.handles import NO_PINS, PUSH, SUPPORTED, pins_at
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import build_tree
from surfrbf.space.vectors import dots, lengths, units


def neck_pins(mesh: Mesh, parts: Indices, support: Ints, samples: Samples) -> Floats:
    """(k, 5) across the narrowest gap from each body to the part with the most `support` (parts,)."""
    if np.count_nonzero(support) < 2:
        return NO_PINS
    main, normals = parts == support.argmax(), np.asarray(mesh.normals)
    ends, spacings = _unsampled_ends(mesh, parts, np.flatnonzero((support > 0)[parts] & ~main), samples)
    if not ends.size:
        return NO_PINS
    found, widths = nearest(build_tree(mesh.vertices[main], in_morton_order=False), mesh.vertices[ends], 1)
    others = np.flatnonzero(main)[found[:, 0]]
    ways = mesh.vertices[others] - mesh.vertices[ends]
    facing = np.minimum(dots(units(ways), normals[ends]), -dots(units(ways), normals[others]))
    rows = np.flatnonzero((widths < GAP_RADIUS * spacings) & (facing > SUPPORTED))
    rows = rows[np.argsort(widths[rows])]
    rows = rows[np.unique(parts[ends[rows]], return_index=True)[1]]
    spots = mesh.vertices[ends[rows]] + np.linspace(0, 1, 3)[:, None, None] * ways[rows]
    return pins_at(spots.reshape(-1, 3), np.tile(-PUSH * spacings[rows], 3))


def _unsampled_ends(mesh: Mesh, parts: Indices, rows: Ints, samples: Samples) -> tuple[Ints, Singles]:
    """Those of the vertices that no sample faces, on bodies that are otherwise well sampled; and the spacing there.

    A patch of a sheet or a shred of foliage may well hang in the air.
    """
    found = nearest(samples.dipoles.tree, mesh.vertices[rows], 1)[0][:, 0]
    parts, normals = parts[rows], np.asarray(mesh.normals)[rows]
    cosines, sizes = dots(normals, samples.normals[found]) * samples.confidence[found], np.bincount(parts)
    is_body = lengths(piece_sums(parts, normals)) < LOPSIDED * sizes
    is_body &= np.bincount(parts, cosines * (1 - samples.clutter[found])) > sizes / 2
    chosen = is_body[parts] & (cosines < SUPPORTED)
    return rows[chosen], samples.spacings[found[chosen]]
