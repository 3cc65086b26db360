"""Cuts space into blocks that each hold as many points as their noise calls for."""

import numpy as np

from surfrbf.arrays import Flags, Floats
from surfrbf.cloud.samples import Samples
from surfrbf.rbf.targets import Targets
from surfrbf.space.octree import Octree, root_side, subdivide
from surfrbf.space.tree import box_sums, build_tree, running_sums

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
    fine = samples.spacings / np.sqrt(samples.strides, dtype=np.float32)
    slack = _POINTS_PER_TOLERANCE * (targets.tolerances / fine - _DEFAULT_TOLERANCE)
    points = np.minimum(_EXACT_POINTS + np.maximum(_POINTS_PER_NOISE * targets.noise / fine, slack), _MOST_POINTS)
    capacity = np.maximum(points / samples.strides, _FEWEST_SAMPLES)
    some = slice(None, None, 1 + len(fine) // 10_000)
    typical = np.median(samples.spacings[some] * np.sqrt(_TYPICAL_FILL * capacity[some])) / FIT_REACH
    stride = min(1 + len(fine) // _ALL_COUNTED, _MOST_STRIDE)
    tree, loads = build_tree(samples.dipoles.tree.points[::stride].copy()), running_sums(stride / capacity[::stride])

    def overfull(middles: Floats, halves: Floats) -> Flags:
        return box_sums(tree, loads, middles, FIT_REACH * halves)[:, 0] > 1

    return subdivide(root_side(typical), overfull)
