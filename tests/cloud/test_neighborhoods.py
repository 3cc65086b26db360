"""Scale, walls, rods and areas, against SciPy and analytic truth."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull, Voronoi
from truth import grid, noisy

from surfrbf.cloud.areas import areas_and_spacings
from surfrbf.cloud.neighborhoods import find_neighborhoods
from surfrbf.cloud.normals import choose_normals
from surfrbf.cloud.scale import choose_scales
from surfrbf.space.ordering import index_points

pytestmark = pytest.mark.quick


def around(points, normals=None):
    tree, order = index_points(points)
    return find_neighborhoods(tree, None if normals is None else normals[order].astype(np.float32))


def sheets(heights, count=4000):
    """Unit squares of random points at these heights."""
    flat = np.random.default_rng(0).random((len(heights) * count, 2))
    return np.column_stack([flat, 0.5 + np.repeat(heights, count)])


def inner(cloud):
    return np.abs(cloud.tree.points[:, :2] - 0.5).max(axis=1) < 0.4


def level_areas(cloud):
    up = np.tile(np.float32([0, 0, 1]), (len(cloud.radii), 1))
    return areas_and_spacings(cloud, up, np.zeros_like(cloud.radii))


def test_areas_are_those_of_the_voronoi_cells():
    cloud = around(sheets([0]))
    cells, rows = Voronoi(cloud.tree.points[:, :2]), np.flatnonzero(inner(cloud))[::10]
    exact = np.array([ConvexHull(cells.vertices[cells.regions[cells.point_region[row]]]).volume for row in rows])
    areas = level_areas(cloud)[0][rows]
    assert np.median(np.abs(areas / exact - 1)) < 0.03 and areas.sum() == pytest.approx(exact.sum(), rel=0.015)


def test_each_side_of_a_thin_wall_has_its_own_area():
    cloud = around(sheets([0, 0.015]))
    areas, spacings = (each[inner(cloud)] for each in level_areas(cloud))
    assert areas.sum() == pytest.approx(2 * 0.8**2, rel=0.05)
    assert np.median(spacings) == pytest.approx(4000**-0.5, rel=0.1)


def test_a_thin_wall_is_not_thinned_and_gets_level_normals():
    cloud = around(noisy(sheets([0, 0.02]), 5e-4))
    scales = choose_scales(cloud, True)
    normals = choose_normals(cloud, scales, np.arange(len(cloud.radii), dtype=np.int32), True).vectors
    assert (scales.strides == 1).all() and np.mean(np.abs(normals[:, 2]) > 0.98) > 0.98
    assert np.mean(np.abs(cloud.planes.normals[:, 2]) > 0.98) < 0.7


def test_noise_is_thinned_and_is_no_wall():
    scales = choose_scales(around(noisy(sheets([0], 20_000), 0.007)), True)
    assert np.median(scales.strides) == 16 and not scales.on_thin_wall.any()


def test_normals_keep_the_neighbors_on_their_own_side_unless_they_are_mixed_up():
    points = noisy(sheets([0, 0.02]), 0.002)
    cloud = around(points, np.sign(points - 0.51) * [0, 0, 1])
    assert np.mean(cloud.facing[cloud.neighbors, 2] == cloud.facing[:, 2:]) > 0.995
    points = noisy(sheets([0]), 0.002)
    cloud = around(points, np.random.default_rng(0).choice([-1, 1], (len(points), 1)) * [0, 0, 1])
    assert np.mean(cloud.neighbors == around(points).neighbors) > 0.99


def test_ribbons_along_the_rays_are_no_sheets_and_no_rods():
    lines = grid(np.linspace(0, 1, 2000), np.linspace(0, 1, 40), [0.5])
    cloud = around(lines + np.random.default_rng(0).normal(0, [0, 0, 0.002], lines.shape))
    scales = choose_scales(cloud, True)
    assert np.median(np.abs(cloud.planes.normals[:, 2])) < 0.1
    assert scales.strides.min() >= 16 and not scales.rods.rows.size


def test_a_spacing_is_hardly_larger_at_a_border():
    cloud = around(sheets([0], 40_000))
    spacings, at_border = level_areas(cloud)[1], np.abs(cloud.tree.points[:, :2] - 0.5).max(axis=1) > 0.499
    assert np.median(spacings[inner(cloud)]) == pytest.approx(1 / 200, rel=0.03)
    assert np.median(spacings[at_border]) < 1.2 / 200


def test_a_sparse_wall_under_a_dense_roof_keeps_its_own_plane():
    wall = np.random.default_rng(1).random((150, 3)) * [0, 1, 0.4] + [0, 0, 0.1]
    cloud = around(np.vstack([sheets([0], 8000), wall]))
    heights = cloud.tree.points[:, 2]
    under_eaves = (heights > 0.42) & (heights < 0.47)
    assert under_eaves.sum() > 10 and np.mean(np.abs(cloud.planes.normals[under_eaves, 0]) > 0.99) > 0.8


def test_a_stretch_of_line_among_sheets_is_thinned():
    tracks = grid(np.linspace(0, 1, 250), np.r_[np.linspace(0, 0.45, 46), 0.5, np.linspace(0.55, 1, 46)], [0.5])
    cloud = around(tracks + np.random.default_rng(0).normal(0, 1e-5, tracks.shape))
    strides, across = choose_scales(cloud, True).strides, np.abs(cloud.tree.points[:, 1] - 0.5)
    assert np.mean(strides[across < 0.01] > 1) > 0.9 and np.mean(strides[across > 0.1] > 1) < 0.01
