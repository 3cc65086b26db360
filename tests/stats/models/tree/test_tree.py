"""Pruned trees, against scikit-learn's own pruning."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from surfrbf.errors import InputError, OptionError
from surfrbf.stats import TreeClassifier, TreeRegressor, load_model
from surfrbf.stats.data.folds import make_folds
from surfrbf.stats.data.schema import Dataset


def wavy(rows=400):
    rng = np.random.default_rng(0)
    X = rng.random((rows, 3))
    return X, np.sin(6 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("complexity", [0.002, 0.01, 0.1])
def test_pruning_matches_scikit_learns(complexity):
    (X, y), new = wavy(), np.random.default_rng(1).random((500, 3))
    twin = DecisionTreeRegressor(min_samples_leaf=5, ccp_alpha=complexity * y.var()).fit(X, y)
    assert np.allclose(TreeRegressor(complexity).fit(X, y).predict(new), twin.predict(new))
    labels = np.digitize(y, [0, 1])
    gini = 1 - np.sum((np.bincount(labels) / len(y)) ** 2)
    twin = DecisionTreeClassifier(min_samples_leaf=15, ccp_alpha=complexity * gini).fit(X, labels)
    assert TreeClassifier(complexity, 15).fit(X, labels).summary().facts["leaves"] == twin.get_n_leaves()


def test_the_cross_validated_error_is_that_of_refitting():
    X, y = wavy()
    model = TreeRegressor(0.01, 10).fit(X, y)
    ranks, errors = X.argsort(axis=0).argsort(axis=0), []
    for training, held_out in make_folds(Dataset(model.schema_, X, y), 10):
        twin = DecisionTreeRegressor(min_samples_leaf=10, ccp_alpha=0.01 * y.var()).fit(ranks[training], y[training])
        errors += list(twin.predict(ranks[held_out]) - y[held_out])
    assert model.summary().facts["cv_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_rules_name_sets_of_levels_and_exact_thresholds(surfrbf, tmp_path):
    rows = np.arange(400)
    table = pd.DataFrame({"time": 1_700_000_000 + rows // 4, "g": np.array([*"abcd"])[rows % 4]})
    table["y"] = np.where(table.g.isin(["a", "c"]), 10, table.time >= 1_700_000_030)
    table.to_csv(tmp_path / "data.csv", index=False)
    printed = surfrbf("stats", "tree", tmp_path / "data.csv").stdout
    for rule in (
        "g in {a, c}: 10 (200 rows)",
        "time <= 1700000029.5: 0 (60 rows)",
        "time > 1700000029.5: 1 (140 rows)",
    ):
        assert rule in printed
    facts = json.loads(surfrbf("stats", "tree", tmp_path / "data.csv", "--json").stdout)
    assert (facts["leaves"], facts["selected"]) == (3, ["time", "g"])
    assert sum(facts["importance"].values()) == pytest.approx(1)


def test_noise_gives_a_single_leaf_even_with_many_levels():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(600), "g": rng.integers(0, 100, 600).astype(str).astype(object) + "g"})
    assert TreeRegressor().fit(table, rng.normal(size=600)).selected_ == []


def test_a_large_tree_prints_its_top():
    model = TreeRegressor(0, 1).fit(*wavy())
    assert model.summary().facts["leaves"] == 400 and len(model.summary().lines) < 140


@pytest.mark.parametrize("node, key, value", [(1, "child", 1), (-1, "prediction", []), (-1, "feature", 3)])
def test_a_file_with_a_damaged_node_is_refused(tmp_path, node, key, value):
    TreeRegressor().fit(*wavy()).save(tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_text())
    content["state"]["nodes"][node][key] = value
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize("options", [{"complexity": 2}, {"min_leaf": 0}, {"max_depth": 0}, {"folds": 1}])
def test_bad_options(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        TreeRegressor(**options).fit(*wavy(20))
