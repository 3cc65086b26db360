"""MARS, against direct least squares and known formulas."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from compare_earth import friedman
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from surfrbf.errors import InputError, OptionError
from surfrbf.stats import MARSClassifier, MARSRegressor, read_table
from surfrbf.stats.models.mars import fit
from surfrbf.stats.models.mars.criterion import Criterion
from surfrbf.stats.models.mars.forward import Search
from surfrbf.stats.models.mars.pruning import prune
from surfrbf.stats.models.mars.terms import Hinge, basis


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def mixed(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.integers(0, 6, rows), "g": rng.choice([*"pqr"], rows)})
    return table, (np.abs(table.a) * table.b + 2 * (table.g == "q") + rng.normal(0, 0.3, rows)).to_numpy()


def residual(terms, values, targets):
    columns = basis(terms, values)
    return np.sum((targets - columns @ np.linalg.lstsq(columns, targets)[0]) ** 2)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 5), st.integers(1, 3))
def test_fast_updates_give_what_refitting_would(seed, steps, outputs):
    data = MARSRegressor(max_terms=2).fit(*mixed(60, seed)).sample_
    targets = data.response[:, None] ** np.arange(1, outputs + 1)
    search = Search(data, targets, 2, 20)
    for _ in range(steps):
        for term in search.best_pair(Criterion(60, 3, 0)):
            search.add(term)
    before, knots = residual(search.terms, data.values, targets), search.knots
    assert search.residual == pytest.approx(before)
    gains, extras = search.gains()
    assert np.isfinite(extras).any()
    for parent, slot in np.argwhere(np.isfinite(np.where(knots.lines == np.arange(len(knots.lines)), gains, extras))):
        feature, place = knots.features[slot], knots.places[slot]
        kinds = ["level"] if knots.is_factor[feature] else ["above", "below"]
        pair = [(*search.parents[parent], Hinge(feature, kind, place)) for kind in kinds]
        expected = before - residual(search.terms + pair, data.values, targets)
        assert max(gains[parent, slot], 0) + max(extras[parent, slot], 0) == pytest.approx(expected, abs=1e-7 * before)


def test_pruning_matches_elimination_by_refitting():
    rng = np.random.default_rng(0)
    values = rng.random((200, 3))
    targets = np.sin(5 * values[:, :1]) + values[:, 1:2] + rng.normal(0, 0.2, (200, 1))
    terms = [(), *((Hinge(feature, "above", knot),) for feature in range(3) for knot in (0, 0.3, 0.6, 0.8))]
    subsets = [terms]
    while len(last := subsets[-1]) > 1:
        fewer = [last[:at] + last[at + 1 :] for at in range(1, len(last))]
        subsets.append(min(fewer, key=lambda each: residual(each, values, targets)))
    gcvs = [residual(each, values, targets) / 200 / (1 - (2 * len(each) - 1) / 200) ** 2 for each in subsets]
    pruned = prune(terms, values, targets, Criterion(200, 2, 0))
    assert pruned.terms == subsets[np.argmin(gcvs)] and pruned.gcv == pytest.approx(min(gcvs))
    assert np.allclose(pruned.coefficients, np.linalg.lstsq(basis(pruned.terms, values), targets)[0])


def test_the_printed_formula_is_the_model(surfrbf, tmp_path):
    table, y = mixed(300, 0)
    table.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    facts = json.loads(surfrbf("stats", "mars", tmp_path / "data.csv", "--json").stdout)
    assert facts["selected"] == ["a", "b", "g"]
    formula = re.sub(r"\[g = (\w)\]", r"(g == '\1')", facts["formula"].removeprefix("y = "))
    worked_out = eval(formula, {"h": lambda x: np.maximum(x, 0)}, dict(table))
    assert np.allclose(worked_out, MARSRegressor().fit(read_table(tmp_path / "data.csv")).predict(table), atol=1e-5)
    assert "* h(" in surfrbf("stats", "mars", tmp_path / "data.csv").stdout


def test_a_hinge_and_a_line_come_back_exactly():
    X = np.random.default_rng(0).integers(0, 20, (500, 4)).astype(float)
    model = MARSRegressor().fit(X, 1 + 3 * np.maximum(X[:, 0] - 8, 0) - 2 * X[:, 1])
    assert model.summary().facts["formula"] == "y = 1 + 3 * h(x1 - 8) - 2 * x2"


def test_it_finds_friedmans_function_and_needs_degree_two():
    train, test = friedman(1000, 0), friedman(2000, 1)
    model, additive = (MARSRegressor(degree).fit(train[:, :-1], train[:, -1]) for degree in (2, 1))
    assert model.selected_ == ["x1", "x2", "x3", "x4", "x5"]
    assert rmse(model, test[:, :-1], test[:, -1]) < 1.12 < 1.6 < rmse(additive, test[:, :-1], test[:, -1])


def test_an_interaction_without_main_effects():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 10)
    assert MARSClassifier().fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1]) == 1


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_units_do_not_matter(scale):
    table, y = mixed(300, 1)
    scaled = table.assign(a=table.a * scale, b=table.b + 1.7e9)
    assert np.allclose(MARSRegressor().fit(scaled, y).predict(scaled), MARSRegressor().fit(table, y).predict(table))


@pytest.mark.parametrize("stray", [-1e9, 1e9])
def test_one_stray_value_does_not_hide_a_curve(stray):
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    model = MARSRegressor().fit(np.append(stray, x[1:]), np.sin(2 * x) + rng.normal(0, 0.1, 400))
    assert rmse(model, x[1:], np.sin(2 * x[1:])) < 0.15


def test_logistic_coefficients_are_near_maximum_likelihood(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    y = rng.random(4000) < 1 / (1 + np.exp(3 - 2 * np.abs(X[:, 0])))
    model = MARSClassifier().fit(X, y)
    columns = basis(model.state_.terms[1:], X)
    exact = LogisticRegression(C=1e9, max_iter=1000).fit(columns, y).predict_proba(columns)
    assert np.abs(model.predict_proba(X) - exact).mean() < 0.005
    # A sample that thins the common class must not shift the probabilities.
    monkeypatch.setattr(fit, "_SHORT_TABLE", 2000)
    monkeypatch.setattr(fit, "_LOGISTIC_CELLS", 1)
    assert MARSClassifier().fit(X, y).predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


@pytest.mark.parametrize("options", [{"degree": 0}, {"degree": 1.5}, {"max_terms": 1}, {"penalty": -1}])
def test_bad_options(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        MARSRegressor(**options).fit(*mixed(20, 0))


def test_too_many_classes_are_refused_with_the_alternative():
    with pytest.raises(InputError, match=r"150 classes.*tree"):
        MARSClassifier().fit(np.arange(600.0), np.arange(600) % 150)


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_predictors_that_matter_only_together(seed):
    rng = np.random.default_rng(seed)
    X, noise = rng.uniform(-1, 1, (500, 20)), rng.normal(0, 0.2, 500)
    truth = X[:, 0] * X[:, 1] + X[:, 2]
    assert rmse(MARSRegressor().fit(X, truth + noise), X, truth) < 0.07
    levels = np.where(X > 0, "yes", "no")
    assert MARSClassifier().fit(levels, levels[:, 4] == levels[:, 7]).selected_ == ["x5", "x8"]


@pytest.mark.parametrize("seed", range(4))
def test_without_noise_it_selects_no_useless_column(seed):
    X = np.random.default_rng(seed).random((400, 10))
    assert MARSRegressor().fit(X, X[:, 0] ** 2 + np.abs(X[:, 1] - 0.3)).selected_ == ["x1", "x2"]
    assert MARSRegressor().fit(X, X[:, 0] + 1e-3 * X[:, 1]).selected_ == ["x1", "x2"]


def test_forty_separated_classes_keep_their_terms():
    X, new = np.random.default_rng(1).random((2, 600, 2))
    assert MARSClassifier().fit(X, (40 * X[:, 0]).astype(int)).score(new, (40 * new[:, 0]).astype(int)) > 0.85


@pytest.mark.parametrize(("case", "limit"), [("friedman1", 1.15), ("concrete", np.inf)])
def test_its_error_on_real_tables(shared, case, limit):
    train, test = (pd.read_csv(shared / f"reference/{case}_{part}.csv") for part in ("train", "test"))
    error = rmse(MARSRegressor().fit(train), test, test.iloc[:, -1])
    assert error < limit
