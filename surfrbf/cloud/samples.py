"""The samples: the points that carry a normal, an area and a noise level. Every default follows from them."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.areas import areas_and_spacings
from surfrbf.cloud.neighborhoods import NEIGHBORS, RUN, Neighborhoods, regional
from surfrbf.cloud.normals import choose_normals, steps_to_nearest
from surfrbf.cloud.orient.clusters import Graph, cluster
from surfrbf.cloud.orient.known import known_sides
from surfrbf.cloud.orient.votes import agreement, edge_votes, weigh
from surfrbf.cloud.scale import Scales
from surfrbf.core.arrays import Flags, Floats, Indices, Ints, Singles
from surfrbf.space.winding import Dipoles

GAP_RADIUS = 3.0  # In spacings: the smallest empty ball that makes a gap. Random points leave none so large.
NEAR = 2.0  # In spacings. Random points leave a disk of this radius empty around 3 spots in a million.
_LEAST_NOISE = 0.45  # Of the roughness. With estimated normals, the steps of quantized points can all be zero.
_DOUBTED, _BACKED = 0.28, 0.85  # The mean strength of the votes around a normal for no confidence in it, and for full.
_CONVEX = 0.05  # The evidence that a rod's normal points outside: the votes around a narrow bore can outweigh it.
LEAST_SAY = 0.1  # Of a normal with no confidence, so that foliage joins up too.


class Samples(NamedTuple):
    """All points, or one in `strides` where the cloud is denser than its noise or its scan lines can resolve.

    dipoles : the samples' positions, indexed, with the areas of their Voronoi cells.
    normals : (m, 3) unit vectors to the outside.
    confidence : (m,) in the normal, from 0 to 1.
    clutter : (m,) from 0 on a sheet to 1 in foliage and the like; 0 throughout a closed object.
    spacings : (m,) the side of the square that a sample stands for, on average over its neighborhood.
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


class Drafted(NamedTuple):
    """Samples before they have an outside, by their rows among the sorted points.

    vectors : normals that agree within each of the `clusters`. A lift is along such a one.
    known : the weight of the evidence, from rays or from the file, that a vector points outside; negative if inside.
    believed : which are the file's normals.
    """

    rows: Indices
    vectors: Singles
    clusters: Indices
    known: Singles
    believed: Flags
    confidence: Singles
    areas: Singles
    spacings: Singles
    noise: Singles
    strides: Ints
    lifts: Singles
    roughness: Singles

    def part(self, chosen: slice | np.ndarray) -> "Drafted":
        return Drafted._make(column[chosen] for column in self)


def draft_samples(
    cloud: Neighborhoods, scales: Scales, viewpoints: Floats | None, with_thin_walls: bool, most_clusters: int
) -> tuple[Drafted, Graph]:
    """The samples by their rows in the cloud, and the votes between their clusters. `viewpoints` saw each point."""
    kept = np.arange(len(scales.strides)) & (scales.strides - 1) == 0
    if np.count_nonzero(kept) < NEIGHBORS:
        kept[:] = True
    rows = np.flatnonzero(kept).astype(np.int32)
    cloud, strides = cloud.keeping(kept), scales.strides[rows]
    vectors, believed, lifts, roughness, rods = choose_normals(cloud, scales, rows, with_thin_walls)
    roughness = _by_region(roughness, strides)
    steps = _by_region(steps_to_nearest(cloud, vectors), strides)
    noise = np.clip(steps, np.float32(_LEAST_NOISE) * roughness * ~believed, roughness)
    votes = edge_votes(cloud, vectors, noise, with_thin_walls)
    known, trusts, settled = known_sides(
        cloud, vectors, believed, votes, None if viewpoints is None else viewpoints[rows]
    )
    if settled:
        confidence, labels, graph = believed.astype(np.float32), np.zeros(len(rows), np.int32), Graph.of(1)
    else:
        confidence = np.clip((agreement(cloud, votes) - _DOUBTED) / (_BACKED - _DOUBTED), 0, 1)
        confidence[rods] = 1
        rods = rods[known[rods] == 0]
        trusts[rods], known[rods] = 1, _CONVEX
        weigh(cloud, votes, np.maximum(np.sqrt(np.sqrt(confidence)), np.float32(LEAST_SAY)), trusts)
        signs, labels, graph = cluster(cloud.neighbors, votes, most_clusters)
        vectors, known, lifts = vectors * signs[:, None], known * signs, lifts * signs
    shape = *areas_and_spacings(cloud, vectors, noise), noise, strides, lifts, roughness
    return Drafted(rows, vectors, labels, known, believed, confidence, *shape), graph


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
