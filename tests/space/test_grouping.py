"""The order whose aligned groups are compact."""

import numpy as np
import pytest

from surfrbf.space.grouping import grouped_order


def test_groups_of_a_square_lattice_are_squares():
    points = np.random.default_rng(0).permutation(np.mgrid[:64, :64, :1].reshape(3, -1).T / 64)
    ordered = points[grouped_order(points)]
    for size in (16, 256):
        sides = 1 + 64 * np.ptp(ordered.reshape(-1, size, 3), axis=1)
        assert (sides.prod(axis=1) == size).all()
        assert np.median(sides.max(axis=1)) == np.sqrt(size)


@pytest.mark.parametrize("count", [1, 16, 17, 257, 5000])
def test_every_row_comes_once_even_if_points_coincide(count):
    points = np.random.default_rng(0).integers(-1, 3, (count, 3)).astype(float)
    np.testing.assert_array_equal(np.sort(grouped_order(points)), np.arange(count))
