"""Smoothing splines, against SciPy and dense linear algebra."""

import numpy as np
import pytest
from scipy.interpolate import make_smoothing_spline

from surfrbf.errors import InputError, OptionError
from surfrbf.stats import SplineClassifier, SplineRegressor


def wave(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, rows))
    return x, np.sin(x) + rng.normal(0, 0.3, rows)


def test_it_agrees_with_scipy_and_takes_ties_as_weights():
    x, y = wave(60)
    repeats = np.arange(60) % 3 + 1
    model = SplineRegressor(penalty=0.5).fit(np.repeat(x, repeats)[::-1], np.repeat(y, repeats)[::-1])
    grid = np.linspace(x[0], x[-1], 101)
    assert model.predict(grid) == pytest.approx(make_smoothing_spline(x, y, repeats, 0.5)(grid), abs=1e-6)


def test_it_is_straight_past_the_data():
    x, y = wave(100)
    model = SplineRegressor().fit(x, y)
    for end, outward in ((x[0], -1), (x[-1], 1)):
        slope = np.diff(model.predict(end - outward * np.array([1e-5, 0]))) / 1e-5
        assert np.diff(model.predict(end + outward * np.arange(4.0))) == pytest.approx([slope[0]] * 3, rel=1e-3)


def test_two_degrees_of_freedom_are_least_squares():
    x, y = wave(100)
    assert SplineRegressor(df=2).fit(x, y).predict(x) == pytest.approx(np.polyval(np.polyfit(x, y, 1), x), abs=1e-5)


@pytest.mark.parametrize("method", ["reml", "gcv"])
@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e9, 1e3), (0, 1e-8)])
def test_automatic_smoothness_recovers_the_curve_in_any_units(method, shift, scale):
    x, y = wave(5000)
    predicted = SplineRegressor(method=method).fit(shift + scale * x, scale * y).predict(shift + scale * x)
    assert np.std(predicted / scale - np.sin(x)) < 0.025


def test_separated_classes_get_a_finite_fit_and_an_explanation():
    x = np.linspace(0, 1, 50)
    model = SplineClassifier().fit(x, x > 0.5)
    assert list(model.predict(x)) == list(x > 0.5)
    assert np.isfinite(model.predict_columns(x)["se_link"]).all() and "Separation" in str(model.summary())


def test_what_it_cannot_fit_is_named():
    x, y = wave(30)
    with pytest.raises(InputError, match="one predictor"):
        SplineRegressor().fit(np.column_stack([x, x**2]), y)
    with pytest.raises(InputError, match="3 distinct"):
        SplineRegressor().fit(x > 5, y)
    with pytest.raises(OptionError, match="from 2 to 30"):
        SplineRegressor(df=31).fit(x, y)
