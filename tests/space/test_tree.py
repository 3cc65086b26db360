"""The tree of boxes against brute force."""

import numpy as np
import pytest
from structures import CLOUDS, in_morton_order

from surfrbf.space.tree import BITS, SKIP, START, STOP, box_sums, build_tree, morton_codes, running_sums

pytestmark = pytest.mark.quick


def test_morton_codes_interleave_the_bits():
    points = np.random.default_rng(0).uniform(-0.1, 1.1, (200, 3))
    cells = (points * 2**BITS).clip(0, 2**BITS - 1).astype(np.int64)
    wanted = sum((cells[:, axis] >> bit & 1) << 3 * bit + axis for bit in range(BITS) for axis in range(3))
    np.testing.assert_array_equal(morton_codes(points), wanted)


@pytest.mark.parametrize("name", CLOUDS)
def test_boxes_are_tight_and_leaves_hold_each_point_once(name):
    tree, held = build_tree(in_morton_order(CLOUDS[name])), []
    for node, link in enumerate(tree.links):
        own = tree.points[link[START] : link[STOP]]
        np.testing.assert_array_equal(tree.boxes[node], [*own.min(axis=0), *own.max(axis=0)])
        if link[SKIP] == node + 1:
            held += range(link[START], link[STOP])
    assert held == list(range(len(tree.points)))


@pytest.mark.parametrize("name", CLOUDS)
def test_box_sums_count_exactly(name):
    rng, points = np.random.default_rng(0), in_morton_order(CLOUDS[name])
    middles, halves = rng.uniform(-0.2, 1.2, (300, 3)), 10 ** rng.uniform(-2, 0.3, 300)
    sums = box_sums(build_tree(points), running_sums(np.ones(len(points)), np.full(len(points), 0.25)), middles, halves)
    counts = (np.abs(points - middles[:, None]).max(axis=2) <= halves[:, None]).sum(axis=1)
    np.testing.assert_allclose(sums, counts[:, None] * [1, 0.25], atol=1e-9)
