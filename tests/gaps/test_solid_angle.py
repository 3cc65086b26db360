"""The solid angle of a rim, against the closed form for a disk."""

import numpy as np
import pytest
from truth import circle

from surfrbf.gaps.solid_angle import angles, heights, make_arcs

pytestmark = pytest.mark.quick


def arcs_of(*loops):
    closed = [np.vstack([loop, loop[:1]]) for loop in loops]
    return make_arcs(np.vstack(closed), np.cumsum([0, *map(len, closed)]))


def test_on_the_axis_of_a_disk():
    z = np.linspace(-8, 8, 101)
    found = angles(arcs_of(circle(1, 0, 0.01)), np.column_stack([0 * z, 0 * z, z]))
    np.testing.assert_allclose(found, np.pi * z / np.hypot(1, z), atol=5e-3)


def test_two_loops_in_a_plane_span_the_ring_between_them():
    arcs, spots = arcs_of(circle(1, 0, 0.01), circle(0.4, 0, 0.01)[::-1]), circle(0.7, 0.01, 0.1)
    above, normals = heights(arcs, spots, np.full(len(spots), 0.01))
    np.testing.assert_allclose(above, 0.01, rtol=0.05)
    assert normals[:, 2].min() > 0.999
    assert np.abs(angles(arcs, circle(0.2, 0, 0.1))).min() > 3.14
