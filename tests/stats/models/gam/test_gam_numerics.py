"""The parts of a GAM's fit, each against a a direct computation."""

import numpy as np
import pytest
from bench.additive import calibration, make_table
from scipy.interpolate import CubicSpline as ScipySpline
from scipy.special import chdtrc, fdtrc

from surfrbf.stats import GAMRegressor, SplineRegressor
from surfrbf.stats.core.families import BY_NAME
from surfrbf.stats.data.table import as_table
from surfrbf.stats.models.gam import fit
from surfrbf.stats.models.gam.criteria import Gcv, Reml, Trial
from surfrbf.stats.models.gam.cubic import CubicSpline
from surfrbf.stats.models.gam.design import DenseDesign
from surfrbf.stats.models.gam.formula import parse_formula
from surfrbf.stats.models.gam.growth import fit_growing
from surfrbf.stats.models.gam.sparse_design import SparseDesign
from surfrbf.stats.models.gam.tails import upper_tail
from surfrbf.stats.models.gam.uncertainty import smoothing_uncertainty

ROWS = 400
FAMILY = {"identity": "gaussian", "logit": "binomial", "probit": "binomial", "log": "poisson"}


def fitted(formula, link="identity"):
    table, _ = make_table(ROWS, FAMILY[link], 0)
    table["g"] = np.array(["a", "b", "c"])[np.arange(ROWS) % 3]
    problem = fit.Problem(table["y"], np.zeros(ROWS), FAMILY[link], link, "reml", 4)
    return fit_growing(problem, parse_formula(formula).terms, as_table(table))


def test_the_basis_is_the_natural_cubic_spline_and_the_penalty_its_roughness():
    knots, values, x = np.array([0, 0.1, 0.15, 0.6, 1]), np.array([1, -2, 0.5, 3, 0]), np.linspace(0, 1, 20001)
    ours, theirs = CubicSpline(knots), ScipySpline(knots, values, bc_type="natural")
    np.testing.assert_allclose(ours.basis(x) @ values, theirs(x), atol=1e-10)
    assert ours.basis(np.array([-2.0, 4])) @ values == pytest.approx(theirs([0, 1]) + [-2, 3] * theirs([0, 1], 1))
    assert np.sum((ours.roughness_root @ values) ** 2) == pytest.approx(np.trapezoid(theirs(x, 2) ** 2, x), rel=1e-5)


@pytest.mark.parametrize("knots", [np.linspace(0, 1, 40), np.geomspace(1e-9, 1e9, 20)])
def test_a_long_column_finds_its_cells_as_by_binary_search(knots):
    near = [knots, np.nextafter(knots, 0), np.nextafter(knots, np.inf), [-1e99, 1e99]]
    x = np.concatenate([*near, np.random.default_rng(0).uniform(-0.5, 1.5, 5000) * knots[-1]])
    assert np.array_equal(CubicSpline(knots).locate(x)[0], np.searchsorted(knots, x, "right"))


@pytest.mark.parametrize("kind", [DenseDesign, SparseDesign])
def test_products_equal_those_of_the_whole_matrix(kind):
    blocks = fitted("y ~ g + x5 + s(x1) + s(x2, by=g) + s(x6, by=x7) + te(x3, x4, k=c(4, 5))").blocks
    design = kind([block.strands for block in blocks])
    whole = np.hstack([sum(strand.matrix() for strand in block.strands) for block in blocks])
    rng = np.random.default_rng(0)
    weights, coefficients = rng.random(ROWS), rng.normal(size=whole.shape[1])
    square = whole.T @ (weights[:, None] * whole)
    np.testing.assert_allclose(design.times(coefficients), whole @ coefficients, atol=1e-9)
    np.testing.assert_allclose(design.transposed(weights), weights @ whole, atol=1e-9)
    np.testing.assert_allclose(design.gram(weights), square, atol=1e-9)
    np.testing.assert_allclose(design.forms(square), np.diag(whole @ square @ whole.T))


@pytest.mark.parametrize("link", BY_NAME)
@pytest.mark.parametrize("kind", [Reml, Gcv])
def test_the_criteria_have_the_gradients_of_finite_differences(kind, link):
    done = fitted("y ~ s(x1, k=6) + te(x2, x3, k=4)", link)
    criterion, penalties = kind(ROWS, done.problem.known_scale), done.trial.penalties

    def trial(logs):
        return Trial(penalties, logs, done.likelihood.maximize(done.trial.fit, penalties.total(logs), 1e-14))

    logs = np.array([1.0, -1, 0.5])
    slopes = [(criterion.value(trial(logs + h)) - criterion.value(trial(logs - h))) / 2e-3 for h in 1e-3 * np.eye(3)]
    assert criterion.derivatives(trial(logs), done.likelihood.drift)[0] == pytest.approx(slopes, abs=1e-3)


def test_backfitting_one_smooth_is_the_smoothing_spline():
    table, _ = make_table(ROWS, "gaussian", 0)
    ours = GAMRegressor("y ~ s(x1)", method="backfit", df=5).fit(table).predict(table)
    assert ours == pytest.approx(SplineRegressor(df=6).fit(table["x1"], table["y"]).predict(table["x1"]), abs=2e-3)


@pytest.mark.parametrize(("family", "link"), [("binomial", "logit"), ("binomial", "probit"), ("poisson", "log")])
def test_the_quick_choice_for_large_models_is_near_the_exact_one(family, link, monkeypatch):
    table, _ = make_table(3000, family, 0)
    exact = GAMRegressor(family=family, link=link).fit(table).predict_columns(table)
    monkeypatch.setattr(fit, "LONG_TABLE", 0)
    quick = GAMRegressor(family=family, link=link).fit(table).predict_columns(table)
    assert np.mean(np.abs(quick["prediction"] - exact["prediction"]) / (exact["upper"] - exact["lower"])) < 0.02


def test_a_long_table_comes_close_to_the_truth():
    new, truth = make_table(5000, "gaussian", 1)
    model = GAMRegressor().fit(make_table(200_000, "gaussian", 0)[0])
    assert np.sqrt(np.mean((model.predict(new) - truth) ** 2)) < 0.03


def test_bands_cover_and_a_null_term_is_seldom_rejected():
    shares = calibration(1000, "gaussian", 60)
    assert 0.93 <= shares["predictions"] <= 0.97 and 0.93 <= shares["effects"] <= 0.97
    assert 0.01 <= shares["rejected"] <= 0.1


@pytest.mark.parametrize("residual_df", [None, 1e-3, 1, 7.3, 300, 1e7])
@pytest.mark.parametrize("rank", [1, 1.4, 2, 9.7, 499])
def test_tails_are_those_of_scipy(rank, residual_df):
    statistics = rank * np.append([0, np.inf, 0.99, 1.01], np.geomspace(1e-9, 1e4, 60))
    truth = chdtrc(rank, statistics) if residual_df is None else fdtrc(rank, residual_df, statistics / rank)
    ours = [upper_tail(statistic, rank, residual_df) for statistic in statistics]
    assert ours == pytest.approx(truth, rel=1e-6, abs=1e-250)


def test_the_smoothing_uncertainty_is_an_average_over_refits():
    columns = make_table(500, "binomial", 0)[0]
    problem = fit.Problem(columns["y"], np.zeros(500), "binomial", "logit", "reml", 4)
    best = fit_growing(problem, parse_formula("~ s(x1, k=8) + s(x8, k=8)").terms, as_table(columns)).trial
    total = 0
    for shift in np.eye(2):
        moves, weights = [], []
        for logs in best.logs + np.arange(-20, 20, 0.25)[:, None] * shift:
            trial = Trial(best.penalties, logs, best.fit.moved(best.fit.step(best.penalties.total(logs))))
            own = shift @ trial.parts  # With the other λ's share of the penalty counted as data.
            edf_slope = own @ trial.inverse.diagonal() - own @ trial.inverse**2 @ own
            moves.append(trial.fit.coefficients - best.fit.coefficients)
            weights.append(np.exp(Reml(500, True).value(best) - Reml(500, True).value(trial)) * edf_slope)
        total += np.transpose(moves) * weights @ moves / sum(weights)
    assert smoothing_uncertainty(best) == pytest.approx(total, abs=0.01 * total.max())
