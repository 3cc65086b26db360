"""The greedy loop against a dense least-squares fit on the centers that it chose."""

import numpy as np
import pytest
from blocks import ball, ball_problem, fill_rows, grow, inputs
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist, pdist

from surfrbf.rbf.basis import LINEAR
from surfrbf.rbf.greedy import MOST_COLUMNS
from surfrbf.rbf.rows import Block

NOISE = 0.002


def dense_residuals(problem, grown):
    matrix, values = problem.dense(grown.centers)
    return values - matrix @ np.linalg.lstsq(matrix, values)[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0, NOISE])
def test_residuals_and_weights_are_those_of_least_squares(noise, seed):
    problem = ball_problem(noise, seed)
    grown = grow(problem)
    (matrix, values), columns, factors = problem.dense(grown.centers), grown.columns, grown.factors
    weights, residuals = np.linalg.lstsq(matrix, values)[0], dense_residuals(problem, grown)
    assert columns > LINEAR
    np.testing.assert_allclose(factors.lines[0, : len(values)], residuals, atol=0.02)  # 1 is a row's allowed error.
    assert grown.squares == pytest.approx(residuals @ residuals, rel=0.01)
    found = solve_triangular(factors.r[:columns, :columns], factors.z[:columns])
    np.testing.assert_allclose(found, weights, atol=0.01 * np.abs(weights).max())


@pytest.mark.parametrize("seed", range(3))
def test_exact_data_end_with_every_row_within_its_tolerance(seed):
    problem = ball_problem(0, seed)
    grown = grow(problem)
    assert np.abs(dense_residuals(problem, grown)).max() <= 1.02 and not grown.at_noise_floor
    one_fewer = grown._replace(columns=grown.columns - 1)
    assert np.abs(dense_residuals(problem, one_fewer)).max() > 0.98


def test_centers_are_distinct_rows():
    problem = ball_problem(0, 0)
    centers = grow(problem).centers
    assert cdist(centers, problem.line(0, 3)[problem.weights > 0]).min(axis=1).max() == 0
    assert pdist(centers).min() > 0


def test_a_tighter_tolerance_takes_more_centers():
    loose, tight = (grow(fill_rows(*ball(accuracy=accuracy))).columns for accuracy in (3e-3, 1e-4))
    assert loose < tight <= MOST_COLUMNS


@pytest.mark.parametrize("seed", range(3))
def test_noisy_data_end_at_the_noise_floor(seed):
    problem = ball_problem(NOISE, seed)
    grown, points = grow(problem), slice(problem.layout.points)
    distances = problem.block.half * dense_residuals(problem, grown)[points] / problem.weights[points]
    assert grown.at_noise_floor and grown.columns < problem.layout.points / 10
    assert distances.std() == pytest.approx(NOISE, rel=0.15)


def test_a_plane_needs_no_center():
    points = np.random.default_rng(0).random((6000, 3)) * [1, 1, 0] + [0, 0, 0.5]
    plane = inputs(points, np.tile([0.0, 0, 1], (6000, 1)), area=1.0, closed=False)
    assert grow(fill_rows(*plane, Block((0.5, 0.5, 0.51), 0.06, 1.0, 1.0))).columns == LINEAR


def test_an_earlier_block_leaves_no_trace():
    problem = ball_problem(0, 0)
    fresh, reused = grow(problem), grow(problem, grow(ball_problem(NOISE, 1)).factors)
    assert reused[1:] == fresh[1:]
    np.testing.assert_array_equal(reused.factors.z[: fresh.columns], fresh.factors.z[: fresh.columns])
