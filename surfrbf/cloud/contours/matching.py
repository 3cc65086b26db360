"""Which places on two closed curves correspond, by dynamic time warping on their positions and normals."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from surfrbf.cloud.contours.curves import Curve, around, spaced
from surfrbf.compute.jit import kernel
from surfrbf.core.arrays import Flags, Floats, Ints

_NODES = 200  # On each curve. They crowd where it turns, so this many resolve the edges of a blade or a gear's teeth.


def match(lower: Curve, upper: Curve) -> Floats:
    """(2, k + 1) corresponding places on each, in laps. Both rise, and the last are one lap past the first."""
    count = min(_NODES, max(len(lower.spots), len(upper.spots)))
    unit = (upper.level - lower.level) / np.sqrt(lower.radius * upper.radius)
    (first, own), (second, other) = _nodes(lower, unit, count), _nodes(upper, unit, count)
    costs = np.sum(own**2, axis=1)[:, None] + np.sum(other**2, axis=1) - 2 * own @ other.T
    # The path may start anywhere. Half a lap on it has forgotten where, so the middle of two laps is kept.
    path, times = np.empty(4 * count + 1, np.int64), np.arange(count, 3 * count + 1)
    _warp(costs, np.zeros((2, count)), np.empty((len(path), count), bool), path)
    leads = path[times] - times / 2
    leads = leads[:-1] - np.linspace(0, leads[-1] - leads[0], 2 * count, endpoint=False)
    leads = gaussian_filter1d(leads, 2, mode="wrap")  # The path is a staircase, with two steps to a node.
    nodes = times / 2 + np.outer([1, -1], np.r_[leads, leads[0]])
    ranks = np.arange(count + 1) / count
    return np.array(
        [carried(at / count, ranks, np.r_[p, p[0] + 1]) for at, p in zip(nodes, (first, second), strict=True)]
    )


def carried(places: Floats, sources: Floats, targets: Floats) -> Floats:
    """Places on one curve as places on another, given one lap of those that correspond."""
    laps = np.floor(places - sources[0])
    return np.interp(places - laps, sources, targets) + laps


def _nodes(curve: Curve, unit: float, count: int) -> tuple[Floats, Floats]:
    """Places (count,) on the curve, and what is compared there (count, 4).

    The curve's own position and size are taken out. A move by `unit` radii then costs as much as a turn by a radian.
    """
    features = np.hstack([(curve.spots - curve.center) / (curve.radius * unit), curve.normals])
    changes = np.linalg.norm(np.roll(features, -1, axis=0) - features, axis=1)
    changes += changes.mean()  # Half of the nodes are spread evenly.
    places = spaced(changes * (count / changes.sum()))
    return places, around(features, places)


@kernel
def _warp(costs: Floats, totals: Floats, moved: Flags, path: Ints) -> None:
    """The cheapest way around both curves, one node forward on either at a time.

    At time t it is at the node `path[t]` of the first curve, and t - `path[t]` of the second, counting on past a lap.
    """
    count = len(costs)
    for time in range(1, len(path)):
        old, new, other = totals[1 - time % 2], totals[time % 2], time % count
        for node in range(count):
            moved[time, node] = old[node - 1] < old[node]
            new[node] = min(old[node - 1], old[node]) + costs[node, other - node]
    path[-1] = np.argmin(totals[(len(path) - 1) % 2])
    for time in range(len(path) - 1, 0, -1):
        path[time - 1] = path[time] - moved[time, path[time] % count]
