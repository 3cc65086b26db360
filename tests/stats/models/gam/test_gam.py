"""What `fit-gam` chooses, what it says, and how its models predict."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

from surfrbf.errors import InputError
from surfrbf.stats import GAMClassifier, GAMRegressor, load_model
from surfrbf.stats.models.gam import design, fit, growth

ROWS = 400
_rng = np.random.default_rng(0)
X, Z, NOISE = _rng.random(ROWS), _rng.random(ROWS), _rng.normal(size=ROWS)
GROUP, WAVE = _rng.choice(["a", "b", "c"], ROWS), np.sin(6 * X)
COUNTS, WILD_COUNTS = _rng.poisson(np.exp(1 + WAVE)), _rng.poisson(np.exp(1 + WAVE + NOISE / 2))
TABLE = pd.DataFrame({"x": X, "z": Z, "g": GROUP, "y": WAVE + (GROUP == "b") + NOISE / 4})
KEPT = Path(__file__).with_name("saved")


def facts_of(model, **columns):
    return model.fit(columns).summary().facts


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(n=COUNTS, word=GROUP).to_csv("data.csv", index=False)


def test_with_no_options_each_column_gets_what_suits_it(surfrbf, tmp_path):
    table = TABLE.rename(columns={"y": "Target"}).assign(id=range(ROWS), site="here", stage=np.arange(ROWS) % 3)
    table.loc[:1, "z"] = np.nan
    table.to_csv(tmp_path / "a.csv", index=False)
    assert surfrbf("fit-gam", tmp_path / "a.csv").stdout.splitlines()[:6] == [
        "Response: Target (--target picks another)",
        "Family: gaussian, identity link (--family picks another)",
        "Model: Target ~ g + stage + s(x) + s(z) (--formula picks another)",
        "Smoothness: by REML (--method picks another)",
        "Rows: 398 used, 2 dropped for missing values",
        "Set aside: id (an identifier), site (constant) (--predictors names the columns to use)",
    ]


@pytest.mark.parametrize(
    ("y", "family"),
    [
        (COUNTS, "poisson"),
        (WILD_COUNTS, "quasipoisson"),
        (COUNTS - 1, "gaussian"),
        (500 * COUNTS, "gaussian"),
        (np.rint(150 + 30 * WAVE + 20 * NOISE), "gaussian"),
        (np.rint(130 + 20 * WAVE + 5 * NOISE), "gaussian"),
        (np.rint(18 + 60 * np.argsort(NOISE) / ROWS), "gaussian"),
        (np.rint(np.exp(5 + WAVE + NOISE / 10)), "quasipoisson"),
        (np.rint(np.exp(4 + NOISE / 3)), "quasipoisson"),
        (np.clip(np.rint(3 + WAVE + NOISE / 2), 1, 5), "gaussian"),
        (WAVE + NOISE > 0, "binomial"),
        (np.where(WAVE + NOISE > 0, "ill", "well"), "binomial"),
    ],
)
def test_the_family_follows_the_response(surfrbf, tmp_path, y, family):
    TABLE.assign(y=y).to_csv(tmp_path / "a.csv", index=False)
    assert json.loads(surfrbf("stats", "gam", tmp_path / "a.csv", "--json").stdout)["family"] == family


def test_an_explicit_poisson_keeps_its_scale_and_reports_overdispersion():
    strict, free = (facts_of(GAMRegressor(family=family), x=X, y=WILD_COUNTS) for family in ("poisson", None))
    assert strict["scale"] == 1 and "Overdispersion" in strict["notes"][0]
    assert free["scale"] == pytest.approx(strict["dispersion"], rel=0.05) and free["scale"] > 1.5


def test_an_offset_scales_the_prediction():
    years = 1 + 9 * Z
    counts = np.random.default_rng(1).poisson(years * np.exp(WAVE))
    model = GAMRegressor(offset="log(years)").fit({"x": X, "years": years, "y": counts})
    one, three, undefined = model.predict({"x": [0.25] * 3, "years": [1, 3, -1]})
    assert (one, three) == (pytest.approx(np.exp(np.sin(1.5)), rel=0.1), pytest.approx(3 * one)) and np.isnan(undefined)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("model", "y", "term"),
    [
        (GAMClassifier(), X > 0.5, "s(x)"),
        (GAMClassifier(link="probit"), X > 0.5, "s(x)"),
        (GAMClassifier(method="backfit"), X > 0.5, "s(x)"),
        (GAMClassifier(), abs(X - 0.5) < 0.2, "s(x)"),
        (GAMClassifier(), (NOISE > 0) & (GROUP != "a"), "g"),
        (GAMRegressor(), COUNTS * (GROUP != "b"), "g"),
    ],
)
def test_separation_gives_a_finite_fit_and_names_the_term(model, y, term, large, monkeypatch):
    monkeypatch.setattr(fit, "LONG_TABLE", 0 if large else fit.LONG_TABLE)
    assert facts_of(model, x=X, g=GROUP, y=y)["notes"][0].startswith(f"Separation: {term}")
    assert model.predict_columns(TABLE)["se_link"].max() < 100


def test_the_basis_grows_for_a_fast_wave_unless_k_is_given():
    model, y = GAMRegressor(), np.sin(60 * X) + NOISE / 4
    assert facts_of(model, x=X, y=y)["terms"][0]["k"][0] >= 40
    assert np.std(model.predict({"x": X}) - np.sin(60 * X)) < 0.11
    assert facts_of(GAMRegressor("y ~ s(x, k=10)"), x=X, y=y)["terms"][0]["k"] == [10]


def test_a_long_table_grows_to_the_fit_that_it_would_get_afresh(monkeypatch):
    monkeypatch.setattr(design, "_IMPORT_COST", 0)
    x, z, noise = np.random.default_rng(2).random((3, fit.LONG_TABLE))
    table = {"x": x, "z": z, "y": np.sin(200 * x) + np.sin(4 * z) + noise}
    grown = GAMRegressor().fit(table)
    first, second = (term["k"][0] for term in grown.summary().facts["terms"])
    afresh = GAMRegressor(f"y ~ s(x, k={first}) + s(z, k={second})").fit(table)
    assert first == 160 and grown.predict(table) == pytest.approx(afresh.predict(table), abs=1e-3)


def test_sampled_knots_span_the_data_and_keep_rare_values(monkeypatch):
    monkeypatch.setattr(growth, "_KNOT_ROWS", 100)
    monkeypatch.setattr(growth, "_KNOT_VALUES", 50)
    rare = np.append(np.zeros(ROWS - 7), np.arange(1, 8))
    spread, few = (term.knots[0] for term in GAMRegressor().fit({"x": X, "r": rare, "y": NOISE}).state_.terms[1:])
    assert (spread[0], spread[-1]) == (X.min(), X.max()) and np.allclose(spread, np.linspace(0, 1, 10), atol=0.15)
    assert list(few) == list(range(8))


@pytest.mark.parametrize(("y", "mean"), [(NOISE, NOISE.mean()), (X > 0.3, np.mean(X > 0.3))])
def test_a_model_of_only_an_intercept(surfrbf, folder, y, mean):
    TABLE.assign(y=y).to_csv("data.csv", index=False)
    assert surfrbf("fit-gam", "data.csv", "--formula", "y ~ 1", "-o", "m.json", "--plot", "m.png").returncode == 0
    assert surfrbf("stats", "predict", "m.json", "data.csv", "-o", "out.csv").returncode == 0
    assert list(pd.read_csv("out.csv")["prediction"]) == pytest.approx([mean] * ROWS, abs=1e-5)


def test_binomial_bands_cover_more_of_a_faint_curve():
    covered = []
    for seed in range(30):
        truth = np.cos(3 * np.pi * X) / 3
        model = GAMClassifier().fit({"x": X, "y": np.random.default_rng(seed).logistic(truth) > 0})
        columns = model.predict_columns({"x": X})
        eta, lower, upper = (np.log(columns[name] / (1 - columns[name])) for name in ("prediction", "lower", "upper"))
        covered.append([abs(eta - truth) < 1.96 * columns["se_link"], (lower < truth) & (truth < upper)])
    plain, ours = np.mean(covered, axis=(0, 2))
    assert ours > plain + 0.03


@pytest.mark.parametrize(("rows", "method"), [(12, "reml"), (30, "gcv")])
def test_few_rows_are_not_interpolated(rows, method):
    model = GAMRegressor(method=method).fit(np.random.default_rng(0).random((rows, 8)), NOISE[:rows])
    assert model.summary().facts["edf_total"] < rows - 2


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [(10 ** (-300 * X), NOISE, "orders of magnitude"), (1e-200 * (X > 0.5), NOISE, "'x'"), (X, 1e-200 * NOISE, "'y'")],
)
def test_numbers_past_the_arithmetic_are_refused(x, y, cause):
    with pytest.raises(InputError, match=cause):
        GAMRegressor().fit({"x": x, "y": y})


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1e3), (0, 1e-12)])
def test_units_change_neither_edf_nor_p_values(shift, scale):
    plain = facts_of(GAMRegressor(), x=X, z=Z, y=WAVE + NOISE)
    moved = facts_of(GAMRegressor(), x=shift + scale * X, z=Z, y=shift + scale * (WAVE + NOISE))
    for one, other in zip(plain["terms"], moved["terms"], strict=True):
        assert (other["edf"], other["p_value"]) == pytest.approx((one["edf"], one["p_value"]), rel=1e-3)


def test_by_gives_each_level_a_smooth_of_its_own():
    model = GAMRegressor("y ~ g + s(x, by=g)").fit(TABLE.assign(y=WAVE * (GROUP == "a") + NOISE / 10))
    assert np.std(model.effect("s(x):ga", X)[0] - WAVE) < 0.04 and np.std(model.effect("s(x):gb", X)[0]) < 0.04


def test_effects_are_centered_and_extrapolate_linearly():
    model = GAMRegressor().fit(TABLE)
    assert model.effect("s(x)", X)[0].mean() == pytest.approx(0, abs=1e-10)
    near, end, *beyond = model.effect("s(x)", X.max() + np.array([-1e-6, 0, 1, 2]))[0]
    assert np.diff([end, *beyond]) == pytest.approx([(end - near) / 1e-6] * 2, rel=1e-4)


def test_a_repeated_column_is_named_and_changes_no_prediction():
    table = TABLE.assign(twice=2 * Z)
    model = GAMRegressor("y ~ s(x) + z + twice").fit(table)
    assert "twice" in model.summary().facts["notes"][0]
    assert model.predict(table) == pytest.approx(GAMRegressor("y ~ s(x) + z").fit(table).predict(table), abs=1e-6)


def test_a_grid_search_finds_the_interaction():
    formulas = ["~ s(x) + s(z)", "~ te(x, z)"]
    search = GridSearchCV(GAMRegressor(), {"formula": formulas}, cv=3).fit(TABLE[["x", "z"]], WAVE * Z + NOISE / 10)
    assert search.best_params_ == {"formula": "~ te(x, z)"}


def test_the_plot_has_each_effect_with_its_band_and_rug():
    figure = GAMRegressor("y ~ g + s(x) + s(z)").fit(TABLE).plot()
    assert [axes.get_title().partition(",")[0] for axes in figure.axes] == ["g", "s(x)", "s(z)"]
    curve, (band, rug) = figure.axes[1].lines[0], figure.axes[1].collections
    assert np.std(curve.get_ydata() - np.sin(6 * curve.get_xdata())) < 0.05
    assert band.get_paths()[0].contains_points(curve.get_xydata()[1:-1]).all() and len(rug.get_segments()) == ROWS


def test_predict_keeps_every_row_and_names_an_unseen_level(surfrbf, folder):
    surfrbf("fit-gam", "data.csv", "--predictors", "x,g", "-o", "m.json")
    Path("new.csv").write_text("G;note;X\nb;;0,25\nmars;;0,25\na;;NA\na;;0,25\n")
    done = surfrbf("stats", "predict", "m.json", "new.csv", "-o", "out.csv")
    assert done.returncode == 0 and "'mars'" in done.stderr and "2 without a prediction" in done.stderr
    written = pd.read_csv("out.csv")
    assert list(written) == ["prediction", "se_link", "lower", "upper"]
    assert list(written["prediction"]) == pytest.approx([2, np.nan, np.nan, 1], abs=0.1, nan_ok=True)
    Path("new.csv").write_text("x\n1\n")
    done = surfrbf("stats", "predict", "m.json", "new.csv", "-o", "other.csv")
    assert done.returncode == 3 and "no column 'g'" in done.stderr and not Path("other.csv").exists()


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--target", "word"], 3, "has 3 classes ('a', 'b', 'c')"),
        (["--target", "why"], 3, "no column 'why'"),
        (["--family", "poisson"], 3, "needs counts"),
        (["--family", "binomial"], 3, "two values"),
        (["--family", "gaussian", "--link", "log"], 2, "identity link"),
        (["--formula", "y ~ s(g)"], 3, "is a factor"),
        (["--formula", "y ~ s(log(n))"], 3, "n is 0"),
        (["--formula", "y ~ s(exp(700 * x))"], 3, "too large"),
        (["--formula", "y ~ x + I(2)"], 2, "names no column"),
        (["--formula", "y ~ s(y)"], 2, "also be a predictor"),
        (["--formula", "y ~ te(x, z, k=100)"], 3, "the limit is 4,000"),
        (["--formula", "y ~ te(x, z)", "--method", "backfit"], 2, "one variable"),
        (["--df", "3"], 2, "backfit"),
        (["--plot", "absent/a.png"], 4, "absent"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(surfrbf, folder, words, status, cause):
    done = surfrbf("fit-gam", "data.csv", "-o", "m.json", *words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1) and cause in done.stderr
    assert not Path("m.json").exists()


@pytest.mark.parametrize("name", ["gam_poisson", "gam_probit", "spline", "spline_logistic"])
def test_files_of_version_1_predict_as_they_did(name):
    model, rows = load_model(KEPT / f"{name}_v1.json"), pd.read_csv(KEPT / "predictions_v1.csv")
    columns = model.predict_columns(rows)
    assert columns["prediction"] == pytest.approx(rows[name].to_numpy())
    assert columns["se_link"] == pytest.approx(rows[f"{name}_se"].to_numpy())
    assert model.summary().facts["n_used"] == 60 and model.plot().axes


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-100], "not a whole"),
        (lambda text: "[]", "not a model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (lambda text: text.replace('"coefficients": [', '"coefficients": [1, '), "damaged"),
        (lambda text: text.replace('"operation": "log"', '"operation": "eval"'), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(surfrbf, folder, damage, cause):
    Path("m.json").write_text(damage((KEPT / "gam_poisson_v1.json").read_text()))
    done = surfrbf("stats", "predict", "m.json", "data.csv", "-o", "out.csv")
    assert done.returncode == 3 and "m.json: " in done.stderr and cause in done.stderr


def test_57_long_tailed_predictors(shared):
    table = pd.read_csv(shared / "data/spam.csv")
    held_out = table.index % 5 == 0
    model = GAMClassifier().fit(table[~held_out])
    assert model.score(table[held_out], table["type"][held_out]) > 0.93
    assert not model.summary().facts["notes"]
