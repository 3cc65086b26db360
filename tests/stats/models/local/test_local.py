"""Nadaraya–Watson, nearest neighbors and kernel densities, against direct sums and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from surfrbf.errors import InputError, OptionError
from surfrbf.stats import KDEClassifier, KernelRegressor, KNNClassifier, KNNRegressor
from surfrbf.stats.models.local.kernel_sums import MANY_SITES, kernel_sums


def cloud(rows, columns=2, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, np.sin(2 * x[:, 0]) + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("spread", [0.5, 30, 3000])
def test_kernel_sums_match_a_direct_sum_near_and_far(spread):
    points, rng = spread * cloud(2500)[0], np.random.default_rng(1)
    sums, skip = rng.integers(1, 5, (2500, 2)).astype(float), np.arange(300)
    queries = np.vstack([points[:200], 50 * points[200:300]])
    exponents = -cdist(queries, points, "sqeuclidean") / 2
    exponents[skip, skip] = -np.inf
    logs, totals = kernel_sums(3 * queries, 3 * points, sums, 3, skip)
    assert np.allclose(logs + np.log(totals[:, 0]), logsumexp(exponents, axis=1, b=sums[:, 0]))
    direct = softmax(exponents, axis=1) @ sums
    assert np.allclose(totals[:, 1] / totals[:, 0], direct[:, 1] / direct[:, 0])


def test_the_bandwidth_minimizes_the_leave_one_out_error():
    x, y = cloud(150, 1)
    x = x.round(1)  # With ties.

    def left_out(bandwidth):
        exponents = -cdist(x, x, "sqeuclidean") / (2 * bandwidth**2)
        np.fill_diagonal(exponents, -np.inf)
        return np.sqrt(np.mean((softmax(exponents, axis=1) @ y - y) ** 2))

    model = KernelRegressor().fit(x, y)
    facts = model.summary().facts
    bandwidth = facts["scaling"][0]["bandwidth"]
    assert facts["cv_rmse"] == pytest.approx(left_out(bandwidth))
    assert left_out(bandwidth) < 1.003 * min(map(left_out, np.geomspace(0.01, 3, 60)))
    given = KernelRegressor(0.2, "none").fit(x, y)
    assert given.summary().facts["cv_rmse"] == pytest.approx(left_out(0.2))
    assert given.predict([[1e6]]) == pytest.approx(y[x[:, 0] == x.max()].mean())


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_neighbors_match_scikit_learn(columns, weights):
    (x, y), new = cloud(1500, columns), cloud(300, columns, seed=1)[0]
    ours, twin = KNNRegressor(7, weights, "none").fit(x, y), KNeighborsRegressor(7, weights=weights).fit(x, y)
    assert np.allclose(ours.predict(new), twin.predict(new))
    labels = np.digitize(y, [-0.5, 0.5])
    ours, twin = KNNClassifier(7, weights, "none").fit(x, labels), KNeighborsClassifier(7, weights=weights)
    assert np.allclose(ours.predict_proba(new), twin.fit(x, labels).predict_proba(new))


def test_k_minimizes_the_leave_one_out_error():
    x, y = cloud(40)
    facts = KNNRegressor(scaling="none").fit(x, y).summary().facts
    errors = {
        k: np.sqrt(np.mean((cross_val_predict(KNeighborsRegressor(k), x, y, cv=LeaveOneOut()) - y) ** 2))
        for k in range(1, 8)
    }
    assert (facts["k"], facts["cv_rmse"]) == (min(errors, key=errors.get), pytest.approx(min(errors.values())))


def test_tied_neighbors_all_vote():
    model = KNNClassifier(3).fit(np.repeat([0, 2], 50), ["a"] * 10 + ["b"] * 40 + ["a"] * 50)
    assert np.allclose(model.predict_proba([[0], [1], [2]])[:, 0], [0.2, 0.6, 1])


@pytest.mark.parametrize(
    "priors, weights",
    [(None, None), ("equal", [1, 1, 1]), ("2=5, 0=1,1=2", [1, 2, 5]), ({0: 3, 1: 1, 2: 1}, [3, 1, 1])],
)
def test_posteriors_follow_bayes_rule(priors, weights):
    (x, y), new = cloud(90), 4 * cloud(20, seed=1)[0]
    labels = np.digitize(y, [0, 0.8])
    model = KDEClassifier(0.4, priors, "none").fit(x, labels)
    each = norm.logpdf(new[:, None], x, 0.4).sum(axis=2)
    logs = np.column_stack([logsumexp(each[:, labels == c], axis=1) - np.log(np.sum(labels == c)) for c in range(3)])
    assert np.allclose(model.predict_log_density(new), logs)
    assert np.allclose(model.predict_proba(new), softmax(logs + np.log(weights or np.bincount(labels)), axis=1))


def test_densities_sum_to_one_over_a_long_tail_and_a_factor():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=300)
    table = pd.DataFrame({"size": rng.lognormal(2 * labels), "kind": rng.choice(list("uvw"), 300)})
    model, grid = KDEClassifier().fit(table, labels), np.sinh(np.linspace(-10, 10, 2001))
    assert model.summary().facts["scaling"][0]["long_tailed"]
    total = sum(np.exp(model.predict_log_density({"size": grid, "kind": [kind] * len(grid)})) for kind in "uvw")
    assert np.allclose(np.trapezoid(total, grid, axis=0), 1, atol=1e-3)


@pytest.mark.parametrize("priors", ["a=1", "a=1,b=0", "a=1,c=1", "a=x,b=1", "0.5,0.5", 3])
def test_bad_priors_are_refused(priors):
    with pytest.raises(OptionError, match="prior"):
        KDEClassifier(priors=priors).fit(np.arange(6.0), list("aaabbb"))


@pytest.mark.parametrize("columns, bandwidth", [(1, 0.05), (3, 0.01), (3, 0.2), (12, 1)])
@pytest.mark.parametrize("leave_out", [False, True])
def test_sums_over_many_sites_stay_close_to_a_direct_sum(columns, bandwidth, leave_out):
    points, y = cloud(MANY_SITES + 1, columns)
    points[-1], own = 1e6, np.arange(300)
    exponents = -cdist(points[own], points, "sqeuclidean") / (2 * bandwidth**2)
    if leave_out:
        exponents[own, own] = -np.inf
    sums = np.column_stack([np.ones(len(y)), 1e-40 * (1e6 + y)])
    logs, totals = kernel_sums(points[own], points, sums, bandwidth, own if leave_out else None)
    within = 1e-4 if leave_out else 0.01  # Sites merge only if none is left out. The noise is 0.3.
    assert np.allclose(logs + np.log(totals[:, 0]), logsumexp(exponents, axis=1), rtol=0, atol=within)
    assert np.allclose(1e40 * totals[:, 1] / totals[:, 0] - 1e6, softmax(exponents, axis=1) @ y, rtol=0, atol=within)


def test_a_table_past_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("surfrbf.stats.models.metric.tuning.usable_memory", lambda: 10_000)
    with pytest.raises(InputError, match="300 rows of 2 columns"):
        KNNRegressor().fit(*cloud(300))


def test_too_many_pairs_are_refused(monkeypatch):
    model = KernelRegressor().fit(*cloud(50))
    monkeypatch.setattr("surfrbf.stats.models.local.kernel_sums.MOST_PAIRS", 5000)
    with pytest.raises(InputError, match="takes 100 at a time"):
        model.predict(cloud(101)[0])
