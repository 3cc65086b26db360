"""The learned distance, and the defaults of the models that rest on it, on awkward tables."""

import numpy as np
import pandas as pd
import pytest

from surfrbf import stats
from surfrbf.stats.models.metric.criteria import evidence, local_averages
from surfrbf.stats.models.metric.tuning import scales_loss

regressors = pytest.mark.parametrize("name", ["RBFRegressor", "KernelRegressor", "KNNRegressor"])
classifiers = pytest.mark.parametrize("name", ["RBFClassifier", "KDEClassifier", "KNNClassifier"])


def awkward(rows, seed):
    """Two numbers and a factor matter. Their scales differ by 10¹², and ten columns are noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 12))).add_prefix("c").assign(kind=rng.choice(list("uvw"), rows))
    truth = np.sin(5 * table["c0"]) + 2 * table["c1"] + (table["kind"] == "v")
    return table.assign(c0=table["c0"] * 1e-6, c1=1e9 + table["c1"] * 1e6), truth + rng.normal(0, 0.2, rows)


@pytest.mark.parametrize("criterion", [evidence, local_averages])
def test_gradients_match_finite_differences(criterion):
    rng = np.random.default_rng(0)
    problem = criterion, rng.normal(size=(30, 4)), rng.normal(size=(30, 2)), np.array([0, 1, 1, 2])
    at = np.array([0.2, -0.5, -1, -1.5])
    steps = [scales_loss(at + step, *problem)[0] - scales_loss(at - step, *problem)[0] for step in 0.01 * np.eye(4)]
    assert np.allclose(scales_loss(at, *problem)[1], np.array(steps) / 0.02, atol=2e-3)


@regressors
def test_noise_columns_scales_an_outlier_and_copies_do_no_harm(name):
    table, y = awkward(250, 0)
    table.loc[3, "c0"] = 1.0
    model = getattr(stats, name)().fit(pd.concat([table] * 3), np.tile(y, 3))
    (new, truth), facts = awkward(500, 1), model.summary().facts
    error = np.sqrt(np.mean((model.predict(new) - truth) ** 2))
    assert error < 0.33
    assert facts["cv_rmse"] == pytest.approx(error, rel=0.25)
    assert {each["name"] for each in sorted(facts["scaling"], key=lambda each: each["relevance"])[-3:]} == {
        "c0",
        "c1",
        "kind",
    }


@regressors
def test_the_reported_error_is_honest_on_pure_noise(name):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 60)), rng.normal(size=80)
    assert getattr(stats, name)().fit(x, y).summary().facts["cv_rmse"] > 0.95 * y.std()


@classifiers
def test_a_rare_class_is_found_beside_a_class_of_one(name):
    x = np.random.default_rng(0).random((4400, 4))
    labels = np.where(np.hypot(x[:, 0] - 0.5, x[:, 1] - 0.5) < 0.12, "rare", "usual")
    labels[0] = "lone"
    predicted = getattr(stats, name)().fit(x[:400], labels[:400]).predict(x[400:])
    assert np.mean(predicted[labels[400:] == "rare"] == "rare") > 0.6
    assert np.mean(predicted == labels[400:]) > 0.97


@pytest.mark.parametrize("name, most", [("RBFRegressor", 1.5), ("KernelRegressor", 2.8), ("KNNRegressor", 2.8)])
def test_friedman(name, most, shared):
    train, test = (pd.read_csv(shared / f"reference/friedman1_{part}.csv") for part in ("train", "test"))
    assert np.sqrt(np.mean((getattr(stats, name)().fit(train).predict(test) - test["y"]) ** 2)) <= most


def test_gcv_does_not_lead_the_network_to_spikes_on_vowels(shared):
    table = pd.read_csv(shared / "data/vowel.csv").drop(columns="speaker").sample(frac=1, random_state=0)
    assert stats.RBFClassifier().fit(table[:500]).score(table[500:], table["Class"][500:]) > 0.9
