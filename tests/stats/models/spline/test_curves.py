"""B-spline, Bézier and Lagrange curves, against SciPy and NumPy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BarycentricInterpolator, BPoly, make_interp_spline, make_lsq_spline

from surfrbf.stats import CurveRegressor

pytestmark = pytest.mark.quick

GRID = np.linspace(0.5, 5.5, 41)


def wave(rows, noise=0.2):
    rng = np.random.default_rng(0)
    x = np.sort(np.append([0, 6], rng.uniform(0, 6, rows - 2)))
    return x, np.sin(2 * x) + rng.normal(0, noise, rows)


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_a_bspline_matches_scipy_and_goes_on_straight(degree):
    x, y = wave(60)
    twin = make_lsq_spline(x, y, [0] * (degree + 1) + [1, 2.5, 4] + [6] * (degree + 1), degree)
    model = CurveRegressor("bspline", degree, [4, 1, 2.5]).fit(x, y)
    assert np.allclose(model.predict(GRID), twin(GRID))
    assert np.allclose(model.predict([-2, 9]), [twin(0) - 2 * twin(0, 1), twin(6) + 3 * twin(6, 1)])


def test_the_most_knots_interpolate():
    x, y = wave(12)
    assert np.allclose(CurveRegressor(knots=8).fit(x, y).predict(GRID), make_interp_spline(x, y)(GRID))


def test_a_bezier_curve_is_the_least_squares_polynomial():
    x, y = wave(30)
    model = CurveRegressor("bezier", 5).fit(x, y)
    facts = model.summary().facts
    across, up = np.transpose(facts["control_points"])
    assert np.allclose(across, np.linspace(0, 6, 6))
    for curve in (model.predict, BPoly(up[:, None], [0, 6])):
        assert np.allclose(curve(GRID), np.polyval(np.polyfit(x, y, 5), GRID))
    left_out = [np.polyval(np.polyfit(np.delete(x, row), np.delete(y, row), 5), x[row]) - y[row] for row in range(30)]
    assert facts["cv_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(left_out))))


@pytest.mark.parametrize("basis", ["bspline", "bezier"])
def test_they_tune_themselves(basis):
    assert CurveRegressor(basis).fit(*wave(400)).score(GRID, np.sin(2 * GRID)) > 0.99


@pytest.mark.parametrize("x", [np.linspace(0, 6, 9), 3 + 3 * np.cos(np.linspace(0, np.pi, 40))])
def test_lagrange_is_one_polynomial_where_that_is_safe(x):
    y = np.abs(x - 2)
    assert np.allclose(CurveRegressor("lagrange").fit(x, y).predict(GRID), BarycentricInterpolator(x, y)(GRID))


def test_lagrange_has_no_runge_swings_and_averages_ties():
    x, fine = np.linspace(-1, 1, 41), np.linspace(-1, 1, 500)
    y = 1 / (1 + 25 * x**2)
    model = CurveRegressor("lagrange").fit(np.tile(x, 2), np.append(y + 1, y - 1))
    assert np.allclose(model.predict(x), y)
    assert np.allclose(model.predict(fine), 1 / (1 + 25 * fine**2), atol=3e-3)


def test_the_command_reads_knots_and_refuses_what_cannot_work(surfrbf, tmp_path):
    pd.DataFrame(dict(zip("xy", wave(40), strict=True))).to_csv(tmp_path / "a.csv", index=False)

    def run(words):
        return surfrbf("stats", "spline", tmp_path / "a.csv", "--json", *words.split())

    assert len(json.loads(run("--basis bspline --knots 3").stdout)["knots"]) == 3
    assert json.loads(run("--basis bspline --knots 3.0").stdout)["knots"] == [3]
    assert json.loads(run("--basis bspline --knots 4,2").stdout)["knots"] == [2, 4]
    for words, cause in {
        "--degree 2": "--basis bspline",
        "--basis bezier --df 4": "--basis smoothing",
        "--basis bezier --knots 4": "bspline",
        "--basis bezier --degree 30": "from 1 to 20",
        "--basis bspline --knots 2,7": "a knot must be",
        "--basis bspline --knots a": "count",
        "--basis bspline --degree 1 --knots 2,2.0001,2.0002": "too few points",
    }.items():
        done = run(words)
        assert done.returncode and cause in done.stderr, words
