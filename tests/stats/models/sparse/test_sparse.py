"""Sparse additive models: the optimality conditions, a direct computation, and the recovery of known terms."""

import json

import numpy as np
import pandas as pd
import pytest
from compare_earth import friedman
from sklearn.linear_model import Lasso

from surfrbf.errors import InputError, OptionError
from surfrbf.stats import SparseClassifier, SparseRegressor
from surfrbf.stats.core.losses import Loss, Multinomial
from surfrbf.stats.models.gam.cubic import CubicSpline, quantile_knots
from surfrbf.stats.models.sparse import fit
from surfrbf.stats.models.sparse.groups import design_of, main_group, spans_of
from surfrbf.stats.models.sparse.lasso import TIGHT, GroupLasso

FIRST_FOUR = ["x1", "x2", "x3", "x4"]


def four_terms(rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2.5, 2.5, (rows, columns))
    return X, -2 * np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + X[:, 2] + np.exp(-X[:, 3]) + rng.normal(size=rows)


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_four_terms_among_two_hundred(seed):
    assert SparseRegressor().fit(*four_terms(500, 200, seed)).selected_ == FIRST_FOUR


def test_the_logistic_model_finds_them_too():
    X, y = four_terms(600, 50, 0)
    assert SparseClassifier().fit(X, y > np.median(y)).selected_ == FIRST_FOUR


@pytest.mark.parametrize("smooth", [True, False])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_solutions_meet_the_optimality_conditions(classes, smooth):
    X, y = four_terms(200, 30, 0)
    targets = {0: y[:, None], 2: 1.0 * (y[:, None] > 4), 3: np.eye(3)[np.digitize(y, [3, 6])]}[classes]
    loss = (Multinomial if classes == 3 else Loss)(targets, "logit" if classes else "identity")
    groups = [main_group(X, feature, 0, 8, targets) for feature in range(30)]
    design = design_of(groups, X)
    lasso = GroupLasso(design, groups, loss, smooth)
    assert not lasso.solve(lasso.largest_penalty * 1.001, TIGHT).sizes.any()
    for penalty in lasso.largest_penalty * np.array([0.9, 0.4, 0.15]):
        solution = lasso.solve(penalty, TIGHT)
        eta = design @ solution.coefficients
        odds = np.exp(eta)
        mean = {0: eta, 2: odds / (1 + odds), 3: odds / odds.sum(axis=1, keepdims=True)}[classes]
        pull = design.T @ (targets - mean) / len(y)
        assert np.abs(pull[0]).max() < 1e-5 * penalty and 0 < np.count_nonzero(solution.sizes) < 30
        for span in spans_of(groups):
            root = np.sqrt(lasso.norms.ease[span])[:, None]
            own, bound = solution.coefficients[span] / root, penalty * np.linalg.norm(root)
            if own.any():
                assert np.allclose(root * pull[span], bound * own / np.linalg.norm(own), rtol=0, atol=1e-5 * penalty)
            else:
                assert np.linalg.norm(root * pull[span]) <= bound * (1 + 1e-5)


def test_spam_is_backfitting_with_soft_thresholds():
    X, y = four_terms(200, 8, 1)
    bases = [CubicSpline(quantile_knots(x, 6)).basis(x) for x in X.T]
    effects = np.zeros(X.T.shape)
    for _ in range(100):
        for effect, columns in zip(effects, bases, strict=True):
            smoothed = columns @ np.linalg.lstsq(columns, y - y.mean() - effects.sum(axis=0) + effect)[0]
            effect[:] = max(1 - 0.2 * np.sqrt(5) / smoothed.std(), 0) * smoothed
    model = SparseRegressor("spam", 0.2, knots=6, refit=False).fit(X, y)
    assert np.allclose(model.predict(X), y.mean() + effects.sum(axis=0), atol=1e-4)
    assert model.selected_ == FIRST_FOUR


def test_two_knots_give_the_plain_lasso():
    X, y = four_terms(200, 20, 2)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    model = SparseRegressor(penalty=0.2, knots=2, refit=False).fit(X, y)
    assert np.allclose(model.predict(X), Lasso(0.2, tol=1e-10).fit(X, y).predict(X), atol=1e-4)


def test_the_command_reports_the_path_and_interactions(surfrbf, tmp_path):
    np.savetxt(tmp_path / "data.csv", friedman(500, 0), delimiter=",", header="a,b,c,d,e,f,g,h,i,j,y", comments="")
    facts = json.loads(surfrbf("stats", "sparse", tmp_path / "data.csv", "--interactions", "--json").stdout)
    assert (facts["selected"], facts["dropped"]) == ([*"abcde"], [*"fghij"])
    assert {term["label"] for term in facts["terms"]} == {*"abcde", "a:b"}
    assert facts["path"][0]["terms"] == [] and {*"abcde", "a:b"} <= set(facts["path"][-1]["terms"])
    assert facts["cv_rmse"] == pytest.approx(1, abs=0.1)


def test_an_interaction_of_a_factor_without_main_effects():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 5)), columns=[*"abcde"]).assign(g=rng.choice([*"pq"], 300))
    y = table.c * np.where(table.g == "p", 1, -1) + rng.normal(0, 0.3, 300)
    facts = SparseRegressor(interactions=True).fit(table, y).summary().facts
    assert (facts["terms"][0]["label"], facts["selected"]) == ("c:g", ["c", "g"])


def test_one_of_two_twins_stays():
    X, y = four_terms(300, 6, 0)
    kept = SparseRegressor().fit(np.column_stack([X, 2 * X[:, 0]]), y).selected_
    assert kept in (FIRST_FOUR, [*FIRST_FOUR[1:], "x7"])


def test_a_long_tail_does_not_flatten_a_curve():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 2, 500)
    model = SparseRegressor().fit(np.exp(logs), logs + rng.normal(0, 0.3, 500))
    assert np.median(np.abs(model.predict(np.exp(logs)) - logs)) < 0.1


def test_a_long_table_is_searched_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(fit, "_SEARCH_BUDGET", (1, 1))
    X, y = four_terms(8000, 6, 0)
    for refit, fitted in ((True, 8000), (False, 3000)):
        model = SparseClassifier(refit=refit).fit(X, y > 9)
        assert (model.state_.rows_searched, model.state_.rows_fitted) == (3000, fitted)
        assert model.predict_proba(X)[:, 1].mean() == pytest.approx(np.mean(y > 9), abs=0.01)


def test_with_too_many_terms_to_refit_the_lasso_stands(monkeypatch):
    monkeypatch.setattr(fit, "_MOST_INVERSION_WORK", 1)
    X, y = four_terms(300, 6, 0)
    model = SparseRegressor().fit(X, y)
    assert "Refit: skipped" in str(model.summary()) and model.score(X, y) > 0.9


def test_friedmans_problem(shared):
    train, test = (pd.read_csv(shared / f"reference/friedman1_{part}.csv") for part in ("train", "test"))
    model = SparseRegressor().fit(train)
    assert model.selected_ == [*FIRST_FOUR, "x5"]
    assert np.sqrt(np.mean((model.predict(test) - test.y) ** 2)) < 1.8


@pytest.mark.parametrize(
    ("options", "word"), [({"method": "x"}, "method"), ({"penalty": -1}, "lambda"), ({"knots": 1}, "knots")]
)
def test_bad_options(options, word):
    with pytest.raises(OptionError, match=word):
        SparseRegressor(**options).fit(*four_terms(20, 4, 0))


def test_too_many_pairs_are_refused_with_the_alternative():
    with pytest.raises(InputError, match="--predictors"):
        SparseRegressor(interactions=True).fit(*four_terms(10, 1001, 0))


@pytest.mark.parametrize("rows, columns", [(4, 1), (5, 1), (8, 20)])
def test_a_few_rows_on_a_line_keep_it(rows, columns):
    X = np.random.default_rng(0).random((rows, columns))
    assert SparseRegressor().fit(X, 2 * X[:, 0]).predict(X / 2) == pytest.approx(X[:, 0])
