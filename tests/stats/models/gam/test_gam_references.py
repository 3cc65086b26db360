"""GAMs on real tables, against R's mgcv and gam."""

import json

import numpy as np
import pandas as pd
import pytest

from surfrbf.stats import GAMClassifier, GAMRegressor

CASES = [
    "airquality_gaussian_na",
    "concrete_gaussian",
    "concrete_tensor_ti",
    "mcycle_gaussian",
    "nmes_poisson",
    "ozone_gaussian",
    "ozone_tensor_te",
    "pima_logit",
    "pima_probit",
    "seatbelts_poisson_offset",
    "spam_logit_skewed",
    "wage_gaussian_factors",
    "wage_logit_factors",
]


@pytest.mark.parametrize("name", CASES)
def test_it_agrees_with_mgcv(name, shared, surfrbf, tmp_path):
    case = json.loads((shared / f"reference/{name}.json").read_text())
    data, model, output = shared / "data" / case["csv"], tmp_path / "model.json", tmp_path / "out.csv"
    options = "--formula", case["formula"], "--family", case["family"], "--link", case["link"]
    facts = json.loads(surfrbf("fit-gam", data, *options, "--json", "-o", model).stdout)
    assert facts["n_used"] == case["n_used"]
    assert facts["edf_total"] == pytest.approx(case["edf_total"], abs=0.1)
    for key in ("deviance", "null_deviance", "deviance_explained", "scale"):
        assert facts[key] == pytest.approx(case[key], rel=1e-3)
    for ours, theirs in zip(facts["terms"], case["terms"], strict=False):
        assert (ours["label"], ours["edf"]) == (theirs["label"], pytest.approx(theirs["edf"], abs=0.05))
        assert ours["p_value"] == pytest.approx(theirs["p_value"], rel=0.2, abs=1e-5)
    effects = {each["name"].replace(": ", "", 1): each for each in facts["coefficients"]}
    for theirs in case["parametric"]:
        assert effects[theirs["name"]]["estimate"] == pytest.approx(theirs["estimate"], abs=0.02 * theirs["se"])
        assert effects[theirs["name"]]["se"] == pytest.approx(theirs["se"], rel=0.02)

    assert surfrbf("stats", "predict", model, data, "-o", output).returncode == 0
    written = pd.read_csv(output).iloc[case["rows"]]
    assert list(written["prediction"]) == pytest.approx(case["fitted"], abs=0.02 * np.std(case["fitted"]))
    assert list(written["se_link"]) == pytest.approx(case["se_link"], rel=0.02)


def test_backfitting_agrees_with_the_gam_package(shared):
    case = json.loads((shared / "reference/ozone_backfit.json").read_text())
    table = pd.read_csv(shared / "data" / case["csv"])
    model = GAMRegressor(case["formula"], "gaussian", method="backfit").fit(table)
    assert model.summary().facts["deviance"] == pytest.approx(case["deviance"], rel=1e-4)
    assert model.predict(table)[case["rows"]] == pytest.approx(case["fitted"], abs=0.01)


def test_57_long_tailed_predictors(shared):
    table = pd.read_csv(shared / "data/spam.csv")
    held_out = table.index % 5 == 0
    model = GAMClassifier().fit(table[~held_out])
    assert model.score(table[held_out], table["type"][held_out]) > 0.93
    assert not model.summary().facts["notes"]
