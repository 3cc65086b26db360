"""The lowest point around a place on the map, against SciPy."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from surfrbf.space.columns import floors
from surfrbf.space.ordering import index_points

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("count", [1, 16, 5000])
def test_a_floor_lies_between_those_of_the_nearest_and_of_a_slightly_wider_column(count):
    points, places = np.random.default_rng(count).random((2, 3000, 3))
    plan, places = KDTree(points[:, :2]), places[:200].copy()
    reaches = plan.query(places[:, :2], [min(count, len(points))])[0][:, 0].clip(1e-4)
    near, wide = (
        [points[rows, 2].min() for rows in plan.query_ball_point(places[:, :2], by * reaches)] for by in (1.001, 1.2)
    )
    found = floors(index_points(points)[0], places, count, 1e-4)
    assert np.mean(found <= near) > 0.99 and (found >= wide).all()
