"""The samples: the points that carry a normal, an area and a noise level. Every default follows from them."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.neighborhoods import NEIGHBORS, RUN, Neighborhoods, regional
from surfrbf.cloud.orient.normals import Normals, consistent_normals, steps_to_nearest, usable_normals
from surfrbf.cloud.planes import LIFT, ROUGHNESS, fit_planes
from surfrbf.cloud.scale import FEW_NEIGHBORS
from surfrbf.core.arrays import Flags, Ints, Singles
from surfrbf.space.winding import Dipoles

_STEP_TO_NOISE = 1 / (0.6745 * np.sqrt(2))  # From the median difference of two normal errors to their deviation.
DOUBLED = 0.15  # A real scene has a smaller share of its points on what look like thin walls.
_MOSTLY = 0.9  # With this share of its normals given, a cloud counts as having them.
_LEAST_NOISE = 0.45  # Of the roughness. With estimated normals, the steps of quantized points can all be zero.


class Samples(NamedTuple):
    """All points, or one in `strides` where the cloud is denser than its noise or its scan lines can resolve.

    dipoles : the samples' positions, indexed.
    normals : (m, 3) unit vectors to the outside.
    confidence : (m,) in the normal, from 0 to 1.
    clutter : (m,) from 0 on a sheet to 1 in foliage and the like; 0 throughout a closed object.
    spacings : (m,) the side of the square that a sample stands for.
    noise : (m,) the standard deviation of the points about the surface.
    strides : (m,) how many points a sample stands for.
    lifts : (m,) the height above the neighbors' plane.
    roughness : (m,) the noise together with the detail that is finer than a neighborhood.
    given : whether most normals came with the points.
    """

    dipoles: Dipoles
    normals: Singles
    confidence: Singles
    clutter: Singles
    spacings: Singles
    noise: Singles
    strides: Ints
    lifts: Singles
    roughness: Singles
    given: bool


class Traits(NamedTuple):
    """What is known of each sample before it has an outside. `believed` marks the given normals that hold."""

    areas: Singles
    noise: Singles
    strides: Ints
    lifts: Singles
    roughness: Singles
    believed: Flags


class Draft(NamedTuple):
    """The samples' neighborhoods, which points they are, their normals and traits. A lift is along such a normal."""

    cloud: Neighborhoods
    kept: Flags
    normals: Normals
    traits: Traits


def draft_samples(cloud: Neighborhoods, given: Singles | None, strides: Ints, on_thin_wall: Flags) -> Draft:
    kept = np.arange(len(strides)) & (strides - 1) == 0
    if np.count_nonzero(kept) < NEIGHBORS:
        kept[:] = True
    cloud, strides, thin = cloud.keeping(kept), strides[kept], np.flatnonzero(on_thin_wall[kept])
    planes, shapes = cloud.planes
    if thin.size:
        planes[thin], shapes[:, thin] = fit_planes(cloud.tree.points, cloud.neighbors, FEW_NEIGHBORS, thin)
    vectors, believed = usable_normals(cloud, planes, None if given is None else given.compress(kept, axis=0))
    roughness = _by_region(shapes[ROUGHNESS], strides)
    steps = np.float32(_STEP_TO_NOISE) * _by_region(steps_to_nearest(cloud, vectors), strides)
    noise = np.clip(steps, np.float32(_LEAST_NOISE) * roughness * ~believed, roughness)
    normals = consistent_normals(cloud, vectors, believed, noise)
    lifts = shapes[LIFT] * np.einsum("nc,nc->n", planes, normals.vectors)
    return Draft(cloud, kept, normals, Traits(cloud.areas, noise, strides, lifts, roughness, believed))


def finish_samples(traits: Traits, drafted: Singles, normals: Normals, dipoles: Dipoles, closed: bool) -> Samples:
    """`normals` are the `drafted` ones, turned outside."""
    clutter = np.zeros_like(traits.noise) if closed else normals.clutter
    lifts = traits.lifts * np.sign(np.einsum("nc,nc->n", drafted, normals.vectors))
    shape = np.sqrt(traits.areas), traits.noise, traits.strides, lifts, traits.roughness
    given = bool(traits.believed.mean() > _MOSTLY)
    return Samples(dipoles, normals.vectors, normals.confidence, clutter, *shape, given)


def _by_region(values: Singles, strides: Ints) -> Singles:
    """Regional medians, of thinned samples apart from the rest, which would outnumber them."""
    thinned = strides > 1
    if not thinned.any():
        return regional(values)
    medians = np.empty_like(values)
    for rows, run in ((thinned, RUN // 2), (~thinned, RUN)):
        if rows.any():
            medians[rows] = regional(values[rows], run)
    return medians
