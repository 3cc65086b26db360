"""The models against R's answers: on the simulated tables in reference/, and on real ones where those are present."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surfrbf.stats import GAMRegressor, MARSRegressor, SplineClassifier, SplineRegressor, TreeRegressor

REFERENCE = Path(__file__).with_name("reference")
SIMULATED = {name: json.loads((REFERENCE / f"{name}.json").read_text()) for name in ("gam", "spline", "backfit")}
REAL_GAMS = [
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


@pytest.fixture
def answers(request):
    """answers(name) gives R's answers and the path of their table."""
    simulated = SIMULATED["gam"]["cases"] | SIMULATED["spline"] | {"backfit": SIMULATED["backfit"]}

    def find(name):
        if name in simulated:
            return simulated[name], REFERENCE / simulated[name]["csv"]
        shared = request.getfixturevalue("shared")
        case = json.loads((shared / f"reference/{name}.json").read_text())
        return case, shared / "data" / case["csv"]

    return find


@pytest.fixture(params=["simulated", "friedman1", "concrete"])
def holdout(request):
    """A table to fit, one to test on, and the answers of rpart and of earth."""
    if request.param == "simulated":
        folder, names = REFERENCE, ("friedman_train", "friedman_test", "tree", "mars")
    else:
        folder = request.getfixturevalue("shared") / "reference"
        names = [f"{request.param}_{part}" for part in ("train", "test", "cart", "mars")]
    tables = [pd.read_csv(folder / f"{name}.csv") for name in names[:2]]
    return *tables, *(json.loads((folder / f"{name}.json").read_text()) for name in names[2:])


def rmse(model, table):
    return np.sqrt(np.mean((model.predict(table) - table.iloc[:, -1]) ** 2))


@pytest.mark.parametrize("name", [*SIMULATED["gam"]["cases"], *REAL_GAMS])
def test_a_gam_agrees_with_mgcv(name, answers, surfrbf, tmp_path):
    case, data = answers(name)
    model, output = tmp_path / "model.json", tmp_path / "out.csv"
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


@pytest.mark.parametrize("name", ["backfit", "ozone_backfit"])
def test_backfitting_agrees_with_the_gam_package(name, answers):
    case, data = answers(name)
    table = pd.read_csv(data)
    model = GAMRegressor(case["formula"], "gaussian", method="backfit").fit(table)
    assert model.summary().facts["deviance"] == pytest.approx(case["deviance"], rel=1e-4)
    assert model.predict(table)[case["rows"]] == pytest.approx(case["fitted"], abs=0.01)


@pytest.mark.parametrize("name", ["gaussian", "mcycle_smooth_spline"])
def test_the_spline_agrees_with_smooth_spline(name, answers):
    case, data = answers(name)
    table = pd.read_csv(data)
    x, y = table[case["x"]].to_numpy(), table[case["y"]].to_numpy()
    for fit in case["fits"]:
        for model in (SplineRegressor(df=fit["df"]), SplineRegressor(penalty=fit["lambda_raw"])):
            facts = model.fit(x, y).summary().facts
            assert facts["df"] == pytest.approx(fit["df"], abs=0.01)
            assert facts["lambda"] == pytest.approx(fit["lambda_raw"], rel=0.002)
            assert facts["deviance"] == pytest.approx(fit["rss"], rel=1e-3)
            assert model.predict(x) == pytest.approx(fit["fitted"], abs=0.02)
            assert model.predict(np.array(case["grid"])) == pytest.approx(fit["grid_fitted"], abs=0.02)


@pytest.mark.parametrize("name", ["logistic", "pima_logistic_spline"])
def test_the_logistic_spline_agrees_with_mgcv(name, answers):
    case, data = answers(name)
    table = pd.read_csv(data)[[case["x"], case["y"]]]
    for fit in case["fits"]:
        for model in (SplineClassifier(df=fit["df"]), SplineClassifier(penalty=fit["lambda_raw"])):
            facts, band = model.fit(table).summary().facts, model.predict_columns(table.iloc[case["rows"]])
            assert (facts["df"], facts["deviance"]) == pytest.approx((fit["df"], fit["deviance"]), abs=1e-3)
            assert band["prediction"] == pytest.approx(fit["fitted"], abs=1e-4)
            assert band["se_link"] == pytest.approx(fit["se_link"], rel=1e-3)


def test_the_tree_agrees_with_rpart(holdout):
    train, test, rpart, _ = holdout
    assert np.allclose(TreeRegressor(0, 7, 3).fit(train).predict(test)[:200], rpart["depth3"]["test_predictions"])
    assert rmse(TreeRegressor().fit(train), test) < 1.03 * rpart["cv_pruned"]["test_rmse"]


def test_mars_is_within_five_percent_of_earths_best(holdout):
    train, test, _, earth = holdout
    assert rmse(MARSRegressor().fit(train), test) < 1.05 * min(each["test_rmse"] for each in earth["fits"])
