"""Finds the tiny handles that noise leaves in a solid, and says what would remove them.

A pinhole through a thin fin, or a thread across a crevice, has no samples of its own. A true thin rod or a true small
hole does, with normals that match the mesh, and stays.
"""

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS
from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.core.geometry import Mesh
from surfrbf.mesh.topology.loops import short_loops
from surfrbf.mesh.topology.parts import on_border
from surfrbf.space.neighbors import nearest
from surfrbf.space.vectors import dots, units

_LONGEST = 20.0  # In spacings: a handle with a longer girth is taken as real,
_SHORTEST = 6.0  # and one with a shorter girth as false, whatever the samples say.
SUPPORTED = 0.7  # Between them, the mean cosine of its normals with the nearest samples' decides.
PUSH = 0.25  # In spacings: how far past zero the function is asked to go along the loop.
_SLACK = 0.1  # A pin's allowed error, as a share of that. It must outweigh the few points that made the handle.
NO_PINS = np.empty((0, 5))


def false_handle_pins(mesh: Mesh, parts: Indices, samples: Samples, cube: Floats, closed: bool) -> Floats:
    """(k, 5) the pins that fill each false tunnel and cut each false bridge: position, value and allowed error.

    Only for those whose middle is in the `cube` (4,). A mesh is `closed` if it is known to have no border.
    """
    vertices, faces, normals, pins = mesh.vertices, mesh.faces, np.asarray(mesh.normals), [NO_PINS]
    if _plainly_has_no_handle(faces, parts, closed):
        return NO_PINS

    def longest(spots: Floats) -> Singles:
        return _LONGEST * samples.spacings[nearest(samples.dipoles.tree, spots, 1)[0][:, 0]]

    lengths, marks = short_loops(vertices, faces, longest)
    loops = vertices[marks]
    found = nearest(samples.dipoles.tree, loops.reshape(-1, 3), 1)[0].reshape(marks.shape)
    spacings, middles = samples.spacings[found].mean(axis=1), loops.mean(axis=1)
    # A loop may run along the rounded mouth of a true bore, where the samples face its middle rather than as the mesh.
    sampled = samples.normals[found] * np.sqrt(samples.confidence[found])[..., None]
    ways = normals[marks], units(loops - middles[:, None]), units(middles[:, None] - loops)
    support = np.max([np.einsum("kmc,kmc->km", way, sampled).mean(axis=1) for way in ways], axis=0)
    pending = (lengths < _SHORTEST * spacings) | (support < SUPPORTED)
    pending &= np.abs(middles - cube[:3]).max(axis=1) <= cube[3]
    near = nearest(samples.dipoles.tree, middles, NEIGHBORS)[0]
    inside = np.sign(dots(middles[:, None] - samples.dipoles.tree.points[near], samples.normals[near])).sum(axis=1) < 0
    while pending.any():
        loop = np.where(pending, lengths, np.inf).argmin()
        is_bridge = np.sum(normals[marks[loop]] * (loops[loop] - middles[loop])) > 0
        is_cut = is_bridge and not inside[loop]  # A bridge within the solid stands between two pinholes.
        spots = np.vstack([middles[loop], loops[loop]])
        values = np.full(len(spots), PUSH * spacings[loop] * (1 if is_cut else -1))
        values[0] *= 2
        pins.append(pins_at(spots, values))
        pending &= np.linalg.norm(middles - middles[loop], axis=1) > (lengths + lengths[loop]) / 4
    return np.vstack(pins)


def pins_at(spots: Floats, values: Floats) -> Floats:
    return np.column_stack([spots, values, _SLACK * np.abs(values)])


def _plainly_has_no_handle(faces: Indices, parts: Indices, closed: bool) -> bool:
    """Whether the Euler number is that of spheres and disks. Handles and further borders only lower it."""
    border = parts[:0] if closed else parts[on_border(faces, len(parts))]
    return 2 * len(parts) - len(faces) - len(border) == 4 * (parts.max() + 1) - 2 * len(set(border.tolist()))
