"""Stacked contours give one sound solid. Slices are 0.1 apart and points 0.01, unless a test says otherwise."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from topology import volume
from truth import assert_solid, circle, noisy, sampled

from surfrbf import Cloud, reconstruct
from surfrbf.cloud.contours.infill import fill_stack
from surfrbf.cloud.contours.stack import find_stack
from surfrbf.cloud.sorting import sort_scan
from surfrbf.cloud.spill import spill
from surfrbf.compute.tiling import Tiling

BALL = 4 / 3 * np.pi
THROUGH_BALL = np.arange(-0.95, 1, 0.1)
TEN = np.arange(10) / 10


def ball(heights=THROUGH_BALL):
    return np.vstack([circle(np.sqrt(1 - z * z), z, 0.01) for z in heights])


def cylinder(radius=1.0, heights=TEN, lean=0.0):
    return np.vstack([circle(radius, z, 0.01) + np.array([lean * z, 0, 0]) for z in heights])


def assert_volume(points, expected, parts=1, euler=2, **options):
    mesh = reconstruct(points, **options)
    assert_solid(mesh, parts, euler)
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(expected, rel=0.02)
    return mesh


@pytest.mark.parametrize(
    "heights",
    [
        pytest.param(THROUGH_BALL, id="even"),
        pytest.param(np.r_[np.arange(-0.95, 0, 0.05), np.arange(0, 1, 0.15)], id="uneven"),
        pytest.param(np.delete(THROUGH_BALL, 9), id="one missing"),
        pytest.param(np.delete(THROUGH_BALL, [5, 6]), id="two missing"),
    ],
)
def test_ball(heights):
    assert_volume(ball(heights), BALL)


@pytest.mark.parametrize("step", [0.01, 0.005])
def test_ring(step):
    heights = np.arange(-0.3 + 5 * step, 0.3, 10 * step)
    points = np.vstack([circle(0.8 + s * np.sqrt(0.3**2 - z * z), z, step) for z in heights for s in (-1, 1)])
    assert_volume(points, 2 * np.pi**2 * 0.8 * 0.3**2, euler=0)


@pytest.mark.quick
def test_flat_ends_on_oblique_slices():
    assert_volume(Rotation.from_rotvec([0.4, 0.2, 0]).apply(cylinder(0.6)), np.pi * 0.6**2)


def test_each_end_lies_half_its_own_gap_past_the_last_slice():
    assert_volume(cylinder(0.5, np.r_[np.arange(0, 0.4, 0.04), np.arange(0.4, 0.95, 0.1)]), np.pi / 4 * 0.97)


def test_bodies_apart_along_the_axis_stay_apart():
    assert_volume(np.vstack([ball(), ball() + np.array([0, 0, 2.1])]), 2 * BALL, parts=2, euler=4)
    assert_volume(cylinder(0.5, np.r_[TEN, TEN + 1.5]), np.pi / 2, parts=2, euler=4)


def test_cavity():
    assert_volume(np.vstack([ball(), 0.5 * ball(np.arange(-0.9, 1, 0.2))]), BALL * 7 / 8, parts=2, euler=4)


@pytest.mark.parametrize("length", [0.08, 0.6])
def test_break_in_a_contour(length):
    points = cylinder()
    assert_volume(points[(points[:, 2] != 0.4) | (np.hypot(points[:, 0] - 1, points[:, 1]) > length / 2)], np.pi)


def test_dropped_points():
    points = ball()
    assert_volume(points[np.random.default_rng(0).random(len(points)) > 0.15], BALL)


def test_points_at_random_along_the_contours():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 6000)
    assert_volume(np.column_stack([np.cos(angles), np.sin(angles), rng.choice(TEN, 6000)]), np.pi)


@pytest.mark.parametrize("unknown", [0, np.nan])
def test_unknown_normals_count_as_missing(unknown):
    points = cylinder()
    assert_volume(points, np.pi, normals=np.full_like(points, unknown))


@pytest.mark.parametrize("count", [30, 300])
def test_strays(count):
    strays = np.random.default_rng(0).uniform([-1.2, -1.2, 0], [1.2, 1.2, 1], (count, 3))
    assert assert_volume(np.vstack([cylinder(), strays]), np.pi).report.strays == pytest.approx(count, rel=0.1)


@pytest.mark.parametrize("deviations", [(0.001, 0.001, 0.001), (0.01, 0.01, 0)], ids=["off the slices", "within them"])
def test_noise(deviations):
    points = cylinder()
    assert_volume(points + np.random.default_rng(0).normal(0, deviations, points.shape), np.pi)


def test_noise_wider_than_the_step():
    points = np.vstack([circle(0.5, z, 0.002) for z in TEN])
    assert_volume(points + np.random.default_rng(0).normal(0, [0.005, 0.005, 0], points.shape), np.pi / 4)


@pytest.mark.parametrize(("radius", "lean"), [(0.06, 0), (0.025, 0), (0.04, 0.5), (0.1, 2.1)])
def test_thin_vessel(radius, lean):
    assert_volume(cylinder(radius, np.arange(20) / 10, lean), 2 * np.pi * radius**2)


def lattice(*counts):
    return np.stack(np.meshgrid(*(np.linspace(-1, 1, count) for count in counts)), axis=-1).reshape(-1, len(counts))


def test_other_clouds_are_not_stacks():
    x, y = lattice(25, 1000).T
    lines = np.column_stack([x, y, 0.08 * np.sin(5 * x) * np.cos(4 * y)])
    two_sheets = np.vstack([lines, lines + np.array([0, 0, 0.3])])
    for points in (lines, two_sheets, lattice(80, 80, 5), sampled("ring")[0], noisy(sampled("ball")[0], 0.01)):
        assert find_stack(sort_scan(Tiling(), spill(Tiling(), [Cloud(points)])).tree) is None


def test_rod_through_a_ring_stays_whole_and_apart():
    ring = [cylinder(radius, TEN[3:7]) for radius in (0.4, 0.7)]
    assert_volume(np.vstack([cylinder(0.2), *ring]), np.pi * (0.2**2 + 0.4 * (0.7**2 - 0.4**2)), parts=2, euler=2)


def test_very_dense_contours():
    mesh = reconstruct(np.vstack([circle(0.5, 0.3 * level, 0.004) for level in range(8)]))
    assert_solid(mesh)
    assert mesh.report.volume == pytest.approx(np.pi * 0.5**2 * 8 * 0.3, rel=0.02)


def airfoil(count, thickness):
    """A cambered NACA section of unit chord, as complex numbers that crowd at both edges; and its area."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    x = (1 + np.cos(angles)) / 2
    half = 5 * thickness * (0.2969 * x**0.5 - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1036 * x**4)
    return x - 0.4 + 1j * (0.2 * x * (1 - x) + np.sign(np.sin(angles)) * half), 0.6809 * thickness


def twisted(section, heights, rate):
    turned = section * np.exp(1j * rate * heights[:, None])
    return np.column_stack([turned.real.ravel(), turned.imag.ravel(), np.repeat(heights, len(section))])


def stacked(points):
    scan = sort_scan(Tiling(), spill(Tiling(), [Cloud(points)]))
    return scan.frame, find_stack(scan.tree)


@pytest.mark.parametrize("thickness", [0.05, 0.12])
def test_a_trailing_edge_is_traced_along_one_side_and_back_along_the_other(thickness):
    section = airfoil(120, thickness)[0]
    frame, stack = stacked(twisted(section, TEN, 0.3))
    for (loop,) in stack.slices.values():
        length = frame.side * np.linalg.norm(loop.corners - np.roll(loop.corners, 1, axis=0), axis=1).sum()
        assert length == pytest.approx(np.abs(section - np.roll(section, 1)).sum(), rel=1e-6)


def test_an_edge_thinner_than_the_step_stays_on_its_contour():
    fine = np.r_[airfoil(2000, 0.05)[0], 0.6]
    along, rng = np.r_[0, np.cumsum(np.abs(np.diff(fine)))], np.random.default_rng(0)
    sections = [np.interp((np.arange(150) + rng.random()) / 150 * along[-1], along, fine) for _ in TEN]
    stack = stacked(np.vstack([twisted(section, TEN[[at]], 0.3) for at, section in enumerate(sections)]))[1]
    assert stack.traced.all()
    assert [len(loops) for loops in stack.slices.values()] == [1] * 10


@pytest.mark.parametrize("count", [80, 500])
def test_twisted_blade(count):
    section, area = airfoil(count, 0.1)
    assert_volume(twisted(section, np.arange(15) / 10, 0.6), 1.5 * area)


def test_sections_that_turn_by_more_than_their_thickness_keep_their_shape_between_slices():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    frame, stack = stacked(twisted(0.5 * np.cos(angles) + 0.04j * np.sin(angles), TEN, 2.0))
    x, y, z = frame.from_unit(np.vstack([cloud.points for cloud in fill_stack(stack)])).T
    untwisted = ((x + 1j * y) * np.exp(-2j * z))[(z > 0) & (z < 0.9)]
    angles = np.linspace(0, 2 * np.pi, 2000)
    assert np.abs(untwisted[:, None] - 0.5 * np.cos(angles) - 0.04j * np.sin(angles)).min(axis=1).max() < 0.005


def test_bending_vessels_of_several_sizes():
    radii, heights = np.array([0.02, 0.03, 0.05, 0.09]), np.arange(20) / 10
    rings = [
        circle(radius, z, 0.01) + np.array([0.4 * at + 0.1 * z, 0.08 * np.sin(2 * z + at), 0])
        for at, radius in enumerate(radii)
        for z in heights
    ]
    assert_volume(np.vstack(rings), 2 * np.pi * np.sum(radii**2), parts=4, euler=8)


def test_a_fork_is_one_body():
    trunk, shift = cylinder(0.5, TEN[:5]), np.array([0.25, 0, 0])
    assert_solid(reconstruct(np.vstack([trunk, cylinder(0.18, TEN[5:]) + shift, cylinder(0.18, TEN[5:]) - shift])))
