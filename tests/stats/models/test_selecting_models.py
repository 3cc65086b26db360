"""What MARS, trees and sparse models share: awkward tables, real classes, pictures, threads and saved files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surfrbf import stats
from surfrbf.compute.threads import using_threads

SAVED = Path(__file__).parent / "saved/selecting_models"
every_kind = pytest.mark.parametrize("kind", ["MARS", "Tree", "Sparse"])


def example(rows, seed):
    """A table, a number that it determines up to a little noise, and three classes cut from that."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.uniform(-2, 2, rows), "b": rng.normal(size=rows)})
    table["g"] = rng.choice(["$^$", "v", "w"], rows)
    y = (table.a**2 + table.a * (table.g == "v") + rng.normal(0, 0.2, rows)).to_numpy()
    return table, y, np.array(["low", "$mid^$", "high"])[np.digitize(y, [0.5, 2])]


@every_kind
@pytest.mark.parametrize("task", ["Regressor", "Classifier"])
def test_a_saved_file_still_predicts_the_same(kind, task):
    model, expected = stats.load_model(SAVED / f"{kind}{task}.json"), pd.read_csv(SAVED / "selecting_models.csv")
    predicted = model.predict(expected) if task == "Regressor" else model.predict_proba(expected)[:, 0]
    assert np.allclose(predicted, expected[kind + task])
    assert "a" in model.summary().facts["selected"]


@every_kind
def test_many_classes_are_learned_and_drawn(kind):
    table, _, labels = example(400, 0)
    model = getattr(stats, f"{kind}Classifier")(**({"interactions": True} if kind == "Sparse" else {}))
    new, _, truth = example(500, 1)
    assert model.fit(table, labels).score(new, truth) > 0.8
    model.plot().draw_without_rendering()


@every_kind
def test_separated_rare_and_lone_classes(kind):
    X = np.random.default_rng(0).normal(size=(400, 4))
    labels = np.where(X[:, 0] > 2, "rare", "common")
    for response in (labels, np.append("lone", labels[1:])):
        model = getattr(stats, f"{kind}Classifier")().fit(X, response)
        assert model.selected_ == ["x1"]
        assert list(model.predict([[3, 0, 0, 0], [0, 0, 0, 0]])) == ["rare", "common"]
        assert np.allclose(model.predict_proba(1e6 * X).sum(axis=1), 1)


@every_kind
def test_noise_seldom_selects_anything(kind):
    empty = []
    for table in np.random.default_rng(0).normal(size=(20, 100, 11)):
        model = getattr(stats, f"{kind}Regressor")().fit(table[:, 1:], table[:, 0])
        if not model.summary().facts["selected"]:
            assert np.allclose(model.predict(table[:, 1:]), table[:, 0].mean())
            empty.append(model)
    assert len(empty) >= 14 and empty[0].plot().axes


@every_kind
def test_six_rows_on_a_line(kind):
    x = np.arange(6.0)
    assert getattr(stats, f"{kind}Regressor")().fit(x, 2 * x).score(x, 2 * x) > 0.9


@every_kind
def test_threads_do_not_change_the_model(kind):
    (table, y, _), predictions = example(9000, 0), []
    table = table.round(1).assign(c=table.b > 0, d=table.b > 1, e=table.a > 1)
    for count in (1, 3):
        with using_threads(count):
            predictions.append(getattr(stats, f"{kind}Regressor")().fit(table, y).predict(table))
    assert np.array_equal(*predictions)


@every_kind
@pytest.mark.parametrize(("name", "least"), [("vowel", 0.65), ("pima", 0.7), ("spam", 0.9)])
def test_real_classes(shared, kind, name, least):
    table = pd.read_csv(shared / f"data/{name}.csv").drop(columns="speaker", errors="ignore")
    test = table.sample(frac=0.25, random_state=0)
    assert getattr(stats, f"{kind}Classifier")().fit(table.drop(test.index)).score(test, test.iloc[:, -1]) > least


@pytest.mark.parametrize("kind", ["MARS", "Sparse"])
def test_copies_of_rows_are_no_evidence(kind):
    table, y, labels = example(100, 0)
    once, again = (getattr(stats, f"{kind}Regressor")().fit(pd.concat([table] * n), np.tile(y, n)) for n in (1, 5))
    assert np.allclose(again.predict(table), once.predict(table))
    assert again.summary().facts["cv_rmse"] == pytest.approx(once.summary().facts["cv_rmse"])
    rows = np.repeat(np.arange(100), np.where(labels == "high", 6, 1))  # Oversampled, so its odds rise sixfold.
    once, again = (
        getattr(stats, f"{kind}Classifier")().fit(table.iloc[own], labels[own] == "high").predict_proba(table)
        for own in (np.arange(100), rows)
    )
    assert np.allclose(again[:, 1] * once[:, 0], 6 * once[:, 1] * again[:, 0])
