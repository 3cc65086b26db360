"""Cuts space into blocks that each hold as many points as their noise calls for."""

from typing import NamedTuple

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Flags, Floats
from surfrbf.rbf.targets import LOOSEST, Targets
from surfrbf.space.octree import root_side
from surfrbf.space.tree import PointTree, box_sums, build_tree

FIT_REACH = 1.45  # A block is fitted to the points within this many half-sides of its middle.
EXACT_POINTS = 180  # For exact data. The cost of a point grows with its square; with fewer, thin parts break up.
_POINTS_PER_NOISE = 1100  # Further points for noise of one spacing: averaging it out takes a wider view.
_POINTS_PER_TOLERANCE = 8000  # Likewise for a loose tolerance, under which a block needs few centers for its points.
_MOST_POINTS = 1400
_FEWEST_SAMPLES = 80  # On scan lines, a block must span several lines however many points that is.
_ALL_COUNTED, _MOST_STRIDE = 50_000, 4  # Beyond so many samples, counting some of them is close enough.
_TYPICAL_FILL = 0.5  # How full a block is that a typical piece of surface crosses squarely; obliquely, it is fuller.


class BlockLoads(NamedTuple):
    """Some of the samples: the share of a block that each takes, and the side of a block that such ones fill."""

    tree: PointTree
    loads: Floats
    widths: Floats


def block_loads(samples: Samples, targets: Targets, rows: slice) -> BlockLoads:
    some = slice(rows.start, rows.stop, min(1 + len(samples.spacings) // _ALL_COUNTED, _MOST_STRIDE))
    spacings, strides = samples.spacings[some], samples.strides[some]
    fine = spacings / np.sqrt(strides, dtype=np.float32)
    slack = _POINTS_PER_TOLERANCE * (targets.tolerances[some] / fine - LOOSEST)
    points = np.minimum(EXACT_POINTS + np.maximum(_POINTS_PER_NOISE * targets.noise[some] / fine, slack), _MOST_POINTS)
    capacity = np.maximum(points / strides, _FEWEST_SAMPLES)
    tree = build_tree(samples.dipoles.tree.points[some].copy())
    return BlockLoads(tree, some.step / capacity, spacings * np.sqrt(_TYPICAL_FILL * capacity) / FIT_REACH)


def block_root(loads: BlockLoads) -> float:
    """The side of a root in which typical blocks are as full as they should be."""
    return root_side(float(np.median(loads.widths[:: 1 + len(loads.widths) // 10_000])))


def overfull(tree: PointTree, loads: Floats, middles: Floats, halves: Floats) -> Flags:
    """`loads` are the running sums of the share of a block that each point of the tree takes."""
    return box_sums(tree, loads, middles, FIT_REACH * halves)[:, 0] > 1
