"""Whatever is wrong with a saved model, predicting from it ends in one line or in a row for each row."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surfrbf.errors import InputError
from surfrbf.stats import KNNRegressor, load_model
from surfrbf.stats.loading import blaming_model

SAVED = sorted((Path(__file__).parent / "models").glob("**/saved/**/*.json"))
TRIALS = 25
WRONG = {
    int: [-1, 0, 10**9, 10**30, 0.5],
    float: [0.0, -1.0, 1e308, np.nan, "1"],
    str: ["", "other", "\udce9", 7],
    dict: [{}, [], None],
}


def damage(content, rng):
    """Replace one value, at any depth."""
    holder, key = content, rng.choice(["state", "state", "state", "schema", "parameters", "labels"])
    while isinstance(value := holder[key], dict | list) and value and rng.random() < 0.8:
        holder, key = value, rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    lists = [[], value[1:], value + value[:1], [value]] if isinstance(value, list) else [7, {}]
    holder[key] = rng.choice(WRONG.get(type(value), lists))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("saved", SAVED, ids=lambda path: path.stem)
def test_a_wrong_value_is_refused_or_harmless(tmp_path, saved):
    table, path, rng = pd.read_csv(next(saved.parent.glob("*.csv"))), tmp_path / "model.json", random.Random(0)
    for _ in range(TRIALS):
        damage(content := json.loads(saved.read_text()), rng)
        path.write_text(json.dumps(content))
        try:
            model = load_model(path)
            with blaming_model(path):
                assert {column.shape for column in model.predict_columns(table).values()} == {(len(table),)}
        except InputError as error:
            assert "damaged" in str(error) or "column" in str(error)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("lagrange_v1", lambda model: model["state"].update(degree=10**9)),
        (
            "rbf_exact_v1",
            lambda model: model["state"]["network"].update(weights=[model["state"]["network"]["weights"]]),
        ),
        ("kde_v1", lambda model: model["schema"]["classes"].__setitem__(0, "\udce9")),
    ],
)
def test_the_command_names_the_model(surfrbf, failure, tmp_path_factory, old, name, change):
    [saved], path = [each for each in SAVED if each.stem == name], tmp_path_factory.mktemp("damaged") / "model.json"
    change(content := json.loads(saved.read_text()))
    path.write_text(json.dumps(content))
    done = surfrbf("stats", "predict", path, saved.with_name("predictions_v1.csv"), "-o", old.with_suffix(".csv"))
    failure(done, 3, path, "damaged")


@pytest.mark.quick
def test_a_changed_digit_is_noticed_and_a_changed_layout_is_not(tmp_path):
    path, x = tmp_path / "model.json", np.arange(30.0)[:, None]
    KNNRegressor(k=1, scaling="standard").fit(x, x[:, 0] + 0.25).save(path)
    text = json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True).replace(".0,", ",")
    path.write_text(text)
    assert load_model(path).predict([[17.0]]) == [17.25]
    path.write_text(text.replace("17.25", "97.25"))
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
