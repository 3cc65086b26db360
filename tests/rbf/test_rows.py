"""The rows of a block, against a search through all points and the true distance from the surface."""

import numpy as np
import pytest
from blocks import MIDDLE, ON_BALL, RADIUS, ball, fill_rows, inputs
from shapes import unit
from truth import gaps

from surfrbf.compute.lanes import WIDTH
from surfrbf.rbf.blocks import FIT_REACH
from surfrbf.rbf.field import SUPPORT
from surfrbf.rbf.rows import ANCHOR_ROWS, MOST_POINTS, MOST_ROWS, PARTNER, Block
from surfrbf.rbf.targets import NOISE_BOUND


def from_ball(positions):
    return np.linalg.norm(positions - MIDDLE, axis=1) - RADIUS


def reach(positions, block=ON_BALL):
    return np.abs(positions - block.middle).max(axis=1) / block.half


def weighted(problem, start, stop):
    """The rows of a range that count."""
    return start + np.flatnonzero(problem.weights[start:stop] > 0)


def pairs_of(problem):
    """Both ends of each pair, and the difference that it asks for, in the unit cube."""
    pairs = weighted(problem, problem.layout.first_pair, problem.layout.last_pair)
    return problem.positions()[pairs], problem.positions(PARTNER)[pairs], problem.block.half * problem.values[pairs]


def anchors_of(problem):
    return weighted(problem, problem.layout.last_pair, problem.layout.last_pair + ANCHOR_ROWS)


@pytest.mark.parametrize("noise", [0, 0.002])
def test_the_surface_rows_are_the_points_within_reach(noise):
    samples, targets = ball(noise=noise)
    problem, points = fill_rows(samples, targets), targets.tree.points
    near, count = points[reach(points) <= FIT_REACH], problem.layout.points
    np.testing.assert_allclose(problem.positions()[:count], near, atol=1e-7)
    assert not problem.values[:count].any()
    allowed, weights = max(targets.tolerances.mean(), NOISE_BOUND * noise), problem.weights[:count]
    np.testing.assert_allclose(weights[reach(near) <= 1], ON_BALL.half / allowed, rtol=1e-5)
    assert (np.diff(weights[np.argsort(reach(near))]) <= 0).all() and 0 < weights.min() < weights.max()


def test_each_range_is_padded_to_whole_packets_with_weightless_rows():
    problem = fill_rows(*ball())
    points, *ends = problem.layout
    assert points % WIDTH and not any(end % WIDTH for end in ends)
    assert not problem.weights[points : problem.layout.first_pair].any()
    assert np.isfinite(problem.line(0, PARTNER)).all()


def test_a_crowded_block_takes_an_even_selection():
    samples, targets = ball(100_000)
    problem, points = fill_rows(samples, targets), targets.tree.points
    near, chosen = points[reach(points) <= FIT_REACH], problem.positions()[: problem.layout.points]
    assert len(chosen) <= MOST_POINTS < len(near) and problem.layout.rows <= MOST_ROWS
    assert gaps(chosen, near).max() < 1e-7 and gaps(near, chosen).max() < 0.2 * ON_BALL.half


def test_pairs_straddle_a_point_and_ask_for_the_true_difference():
    samples, targets = ball()
    ends, partners, differences = pairs_of(fill_rows(samples, targets))
    assert gaps((ends + partners) / 2, targets.tree.points).max() < 1e-7
    np.testing.assert_allclose(differences, from_ball(ends) - from_ball(partners), atol=1e-7)
    assert np.mean(differences > 0) == pytest.approx(0.5, abs=0.05)


def test_exact_normals_add_two_level_pairs_along_the_surface():
    ends, partners, differences = pairs_of(fill_rows(*ball(given=True)))
    level = differences == 0
    assert np.count_nonzero(level) == 2 * np.count_nonzero(~level) > 0
    cosines = np.sum(unit(ends - partners) * unit(ends + partners - 2 * MIDDLE), axis=1)
    np.testing.assert_allclose(np.abs(cosines), ~level, atol=1e-4)


def test_pairs_stop_short_of_the_other_side_of_a_thin_wall():
    thickness, sides = 0.004, np.repeat([1.0, -1.0], 3000)
    ground = np.tile(np.random.default_rng(0).random((3000, 2)), (2, 1))
    wall = inputs(np.c_[ground, 0.5 + sides * thickness / 2], np.outer(sides, [0, 0, 1]), area=2.0)
    ends, partners, differences = pairs_of(fill_rows(*wall, Block((0.5, 0.5, 0.51), 0.06, 1.0, 1.0)))
    assert len(differences) > 20
    np.testing.assert_allclose(differences, np.abs(ends[:, 2] - 0.5) - np.abs(partners[:, 2] - 0.5), atol=1e-7)


@pytest.mark.parametrize("closed", [True, False], ids=["object", "scene"])
def test_anchors_ask_for_about_the_signed_distance(closed):
    problem = fill_rows(*ball(closed=closed))
    anchors = anchors_of(problem)
    ratios = ON_BALL.half * problem.values[anchors] / from_ball(problem.positions()[anchors])
    assert len(anchors) > 10 and 0.6 < ratios.min() <= ratios.max() < 1.7


@pytest.mark.parametrize(("middle", "sign"), [((0.5, 0.5, 0.5), -1), ((0.05, 0.05, 0.05), 1)], ids=["in", "out"])
def test_a_block_without_points_has_only_anchors(middle, sign):
    problem = fill_rows(*ball(), Block(middle, 0.05, 1.0, 1.0))
    assert problem.layout == (0, 0, 0, WIDTH)
    assert (np.sign(problem.values) == sign).all() and (problem.weights > 0).all()


def test_a_block_in_a_hole_sees_the_surface_around_it():
    block = Block((0.5, 0.5, 0.78), 0.06, 1.0, 1.0)
    problem = fill_rows(*ball(keep=lambda normals: normals[:, 2] < 0.88), block)
    context = weighted(problem, problem.layout.last_pair + ANCHOR_ROWS, problem.layout.rows)
    positions = problem.positions()[context]
    assert len(context) > 100 and reach(positions[::2], block).min() > SUPPORT
    np.testing.assert_allclose(block.half * problem.values[context], from_ball(positions), atol=1e-7)


def test_only_pins_within_reach_get_a_row():
    samples, targets = ball()
    pins = np.array([[0.6, 0.5, 0.7, -0.01, 0.002], [0.1, 0.1, 0.1, 0.01, 0.002]])
    first, problem = fill_rows(samples, targets).layout.rows, fill_rows(samples, targets._replace(pins=pins))
    [row] = weighted(problem, first, problem.layout.rows)
    found = *problem.positions()[row], ON_BALL.half * problem.values[row], ON_BALL.half / problem.weights[row]
    np.testing.assert_allclose(found, pins[0], rtol=1e-6)
