"""Cuts space into blocks that each hold as many points as their noise calls for."""

from functools import partial

import numpy as np

from surfrbf.arrays import Flags, Floats, Singles
from surfrbf.cloud.samples import Samples
from surfrbf.rbf.targets import Targets
from surfrbf.space.octree import Octree, root_side, subdivide
from surfrbf.space.tree import PointTree, box_sums, build_tree, running_sums

FIT_REACH = 1.45  # A block is fitted to the points within this many half-sides of its middle.
_EXACT_POINTS = 180  # For exact data. The cost of a point grows with its square; with fewer, thin parts break up.
_POINTS_PER_NOISE = 1100  # Further points for noise of one spacing: averaging it out takes a wider view.
_POINTS_PER_TOLERANCE = 8000  # Likewise for a loose tolerance, under which a block needs few centers for its points.
_DEFAULT_TOLERANCE = 0.015  # In spacings: what _EXACT_POINTS suits.
_MOST_POINTS = 1400
_FEWEST_SAMPLES = 48  # On scan lines, a block must span several lines however many points that is.
_ALL_COUNTED, _MOST_STRIDE = 50_000, 4  # Beyond so many samples, counting some of them is close enough.
_TYPICAL_FILL = 0.5  # How full a block is that a typical piece of surface crosses squarely; obliquely, it is fuller.


def make_blocks(samples: Samples, targets: Targets) -> Octree:
    """An octree whose leaves are the blocks. They fill all space, so that the function is defined everywhere."""
    capacity = capacities(samples, targets)
    stride = min(1 + len(capacity) // _ALL_COUNTED, _MOST_STRIDE)
    tree, loads = build_tree(samples.dipoles.tree.points[::stride].copy()), running_sums(stride / capacity[::stride])
    return subdivide(block_root(samples.spacings, capacity), partial(overfull, tree, loads))


def capacities(samples: Samples, targets: Targets) -> Floats:
    """(m,) how many samples like each a block may hold."""
    fine = samples.spacings / np.sqrt(samples.strides, dtype=np.float32)
    slack = _POINTS_PER_TOLERANCE * (targets.tolerances / fine - _DEFAULT_TOLERANCE)
    points = np.minimum(_EXACT_POINTS + np.maximum(_POINTS_PER_NOISE * targets.noise / fine, slack), _MOST_POINTS)
    return np.maximum(points / samples.strides, _FEWEST_SAMPLES)


def block_root(spacings: Singles, capacity: Floats) -> float:
    """The side of a root in which typical blocks are as full as they should be."""
    some = slice(None, None, 1 + len(spacings) // 10_000)
    return root_side(float(np.median(spacings[some] * np.sqrt(_TYPICAL_FILL * capacity[some]))) / FIT_REACH)


def overfull(tree: PointTree, loads: Floats, middles: Floats, halves: Floats) -> Flags:
    """`loads` are the running sums of the share of a block that each point of the tree takes."""
    return box_sums(tree, loads, middles, FIT_REACH * halves)[:, 0] > 1
