"""The shape that all models share."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import run
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from surfrbf import stats
from surfrbf.stats.core.estimator import NotFittedError
from surfrbf.stats.core.registry import ESTIMATORS

ALL, ONE = ["a", "b c", "group"], ["a"]
# Estimator: the predictors that it is given, and the words after `surfrbf stats` that fit it.
CASES = {
    "GAMRegressor": (ALL, "gam"),
    "GAMClassifier": (ALL, "gam"),
    "SplineRegressor": (ONE, "spline"),
    "SplineClassifier": (ONE, "spline"),
    "CurveRegressor": (ONE, "spline --basis bspline"),
    "RBFRegressor": (ALL, "rbf"),
    "RBFClassifier": (ALL, "rbf"),
    "KernelRegressor": (ALL, "kernel"),
    "KernelClassifier": (ALL, "kernel"),
    "KNNRegressor": (ALL, "knn"),
    "KNNClassifier": (ALL, "knn"),
    "KDEClassifier": (ALL, "kde"),
    "MARSRegressor": (ALL, "mars"),
    "MARSClassifier": (ALL, "mars"),
    "TreeRegressor": (ALL, "tree"),
    "TreeClassifier": (ALL, "tree"),
    "SparseRegressor": (ALL, "sparse"),
    "SparseClassifier": (ALL, "sparse"),
}
every_model = pytest.mark.parametrize("name", CASES)


def example(name, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.uniform(0, 6, rows), "b c": rng.normal(size=rows)})
    table["group"] = rng.choice(["u", "v", "$w^$"], rows)
    signal = 3 * np.sin(table["a"]) + 0.3 * table["b c"] + 0.3 * (table["group"] == "v") + rng.normal(0, 0.5, rows)
    return table[CASES[name][0]], np.where(signal > 0, "yes", "no") if "Classifier" in name else signal.to_numpy()


def test_every_estimator_has_a_case():
    assert set(CASES) == set(ESTIMATORS)


@every_model
def test_it_learns_in_a_cross_validated_pipeline(name):
    table, response = example(name)
    model = getattr(stats, name)()
    assert is_classifier(model) == ("Classifier" in name)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        model.predict(table)
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_val_score(pipeline, table.select_dtypes("number"), response, cv=3, error_score="raise").mean() > 0.75


@every_model
def test_a_saved_or_pickled_model_is_the_same(name, tmp_path):
    table, response = example(name)
    model = getattr(stats, name)().fit(table, response)
    model.save(tmp_path / "model.json")
    new = example(name, 20, seed=1)[0]
    for twin in (stats.load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert twin.summary() == model.summary()
        pd.testing.assert_frame_equal(*(pd.DataFrame(each.predict_columns(new)) for each in (twin, model)))
    if is_classifier(model):
        shares = model.predict_proba(new)
        assert np.allclose(shares.sum(axis=1), 1) and shares.min() >= 0
        assert list(model.predict(new)) == list(model.classes_[shares.argmax(axis=1)])


@every_model
def test_the_commands_fit_draw_save_and_predict(name, surfrbf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, response = example(name)
    gappy = table.assign(id=range(len(table)), y=response)
    gappy.loc[5, "a"] = np.nan
    gappy.to_csv("data.csv", index=False)
    words = CASES[name][1].split()
    done = surfrbf("stats", *words, "data.csv", "-o", "model.json", "--plot", "fit.png", "--json")
    assert done.returncode == 0, done.stderr
    facts = json.loads(done.stdout)
    assert (facts["target"], facts["n_used"], facts["n_dropped"], list(facts["set_aside"])) == ("y", 299, 1, ["id"])
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert str(stats.load_model("model.json").summary()).startswith("Response: y")

    gappy[gappy.columns[::-1]].to_csv("new.csv", index=False)
    assert surfrbf("stats", "predict", "model.json", "new.csv", "-o", "out.csv").returncode == 0
    written = pd.read_csv("out.csv")
    assert list(written["prediction"].isna()) == [row == 5 for row in range(300)]
    twin = getattr(stats, name)().fit(table.drop(5), np.delete(response, 5))
    expected = twin.predict_proba(table)[:, 1] if is_classifier(twin) else twin.predict(table)
    column = "probability_yes" if is_classifier(twin) else "prediction"
    assert np.allclose(written[column].drop(5), np.delete(expected, 5), atol=1e-3)


def test_help_imports_nothing_heavy():
    done = run("surfrbf", "stats", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert all(model.command in done.stdout for model in ESTIMATORS.values())
    assert not {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"numpy", "numba", "polars"}
