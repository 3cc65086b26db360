"""Visibility, rays and stations, on shapes where the answer is plain."""

import numpy as np
import pytest
from truth import sampled

from surfrbf.cloud.orient.known import are_rays
from surfrbf.cloud.orient.visibility import SKY, visibilities
from surfrbf.cloud.outside.scanner import find_stations
from surfrbf.space.vectors import units

pytestmark = pytest.mark.quick


def test_a_ball_is_seen_where_it_faces_the_viewer():
    points, normals = sampled("ball")
    spacings = np.full(len(points), 0.4 * np.sqrt(4 * np.pi / len(points)), np.float32)
    seen, cosines = visibilities(0.5 + 0.4 * points, normals.astype(np.float32), spacings, spacings), SKY @ normals.T
    for side, facing in zip(seen, (cosines, -cosines), strict=True):
        assert side[facing > 0.3].mean() > 0.95 and side[facing < -0.3].mean() < 0.05


def test_a_position_that_cannot_have_seen_every_point_gives_no_rays():
    points, normals = sampled("ball")
    far, within = (np.broadcast_to(position, points.shape) for position in ([9.0, 0, 0], [0.2, 0, 0]))
    front = normals[:, 0] > 0.2
    assert are_rays(points, within) and are_rays(points[front], far[front]) and not are_rays(points, far)


@pytest.mark.parametrize("station", [(0.5, -0.2, 0.3), None])
def test_a_station_shows_in_the_density_and_a_gradient_is_none(station):
    points, normals = sampled("cube")
    rays = points - (station or 0)
    density = np.abs(np.sum(units(rays) * normals, axis=1)) / np.linalg.norm(rays, axis=1) / np.hypot(*rays.T[:2])
    density = density if station else np.exp(4 * np.sin(5 * points[:, 0]))
    found = find_stations(points, normals, np.ones(len(points)), density, 0.5)
    assert np.linalg.norm(found[0] - station) < 0.08 if station else not len(found)
