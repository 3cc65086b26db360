"""RBF networks, against SciPy, scikit-learn, direct formulas and finite differences."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from surfrbf.errors import InputError, OptionError
from surfrbf.stats import RBFClassifier, RBFRegressor, load_model
from surfrbf.stats.models.rbf import spectrum
from surfrbf.stats.models.rbf.bases import Layer
from surfrbf.stats.models.rbf.network import Network
from surfrbf.stats.models.rbf.training import STAGES, Objective
from surfrbf.stats.models.rbf.weights import Problem, solve_weights

# Each kernel in r / width, with SciPy's name and its epsilon times our width.
KERNELS = {
    "gaussian": (lambda r: np.exp(-(r**2) / 2), "gaussian", 0.5**0.5),
    "multiquadric": (lambda r: np.hypot(1, r), "multiquadric", 1),
    "inverse-multiquadric": (lambda r: 1 / np.hypot(1, r), "inverse_multiquadric", 1),
}
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def hills(rows, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 2))
    return x, np.sin(2 * x[:, 0]) * np.cos(x[:, 1]) + rng.normal(0, noise, rows)


def gaussians(x, centers, width):
    return KERNELS["gaussian"][0](cdist(x, centers) / width)


@pytest.mark.parametrize("kernel", KERNELS)
def test_interpolation_matches_scipy(kernel):
    (x, y), new = hills(80), hills(50, seed=1)[0]
    model = RBFRegressor(kernel, solver="exact", width=0.3, scaling="none").fit(x + 1e6, y)
    twin = RBFInterpolator(x, y, kernel=KERNELS[kernel][1], epsilon=KERNELS[kernel][2] / 0.3)
    assert np.allclose(model.predict(new + 1e6), twin(new), atol=1e-7)


@pytest.mark.parametrize("normalize", [False, True])
def test_interpolation_chooses_a_width_and_averages_repeats(normalize):
    x, y = hills(150, noise=0)
    model = RBFRegressor(solver="exact", normalize=normalize).fit(
        np.vstack([x, x[:5], x[:5]]), [*y, *y[:5] + 1, *y[:5] - 1]
    )
    assert np.allclose(model.predict(x), y, atol=1e-5)
    assert model.score(*hills(200, noise=0, seed=1)) > 0.999


def test_an_interpolant_that_rounding_would_ruin_is_refused():
    with pytest.raises(InputError, match="smaller --width"):
        RBFRegressor(solver="exact", width=100).fit(*hills(100))


@pytest.mark.parametrize("solver", ["regularized", "ridge"])
@pytest.mark.parametrize("penalty", [0.3, 0])
def test_weights_and_gcv_follow_the_direct_formulas(solver, penalty, monkeypatch):
    monkeypatch.setattr(spectrum, "_PRODUCT_ROWS", 8)
    monkeypatch.setattr(spectrum, "_QR_ROWS", 8)
    x, y = hills(120)
    problem = Problem(x, y[:, None] + 50, np.ones(120, int))
    network, left_out = solve_weights(Layer("gaussian", False, x[:15], 0.6), problem, solver, penalty, None)
    design, bound = np.column_stack([np.ones(120), gaussians(x, x[:15], 0.6)]), np.zeros((16, 16))
    bound[1:, 1:] = gaussians(x[:15], x[:15], 0.6) if solver == "regularized" else np.eye(15)
    hat = design @ np.linalg.solve(design.T @ design + penalty * bound, design.T)
    assert np.allclose(network.outputs(x)[:, 0], hat @ y + 50)
    assert network.edf == pytest.approx(hat.trace())
    assert network.gcv == pytest.approx(np.mean((y - hat @ y) ** 2) / (1 - hat.trace() / 120) ** 2)
    assert left_out == pytest.approx(np.mean(((y - hat @ y) / (1 - hat.diagonal())) ** 2))


def test_the_multiquadric_penalty_gives_scipys_smoothing():
    x, y = hills(60)
    model = RBFRegressor("multiquadric", width=0.5, penalty=0.2, scaling="none").fit(x, y)
    assert np.allclose(model.predict(x), RBFInterpolator(x, y, smoothing=0.2, kernel="multiquadric", epsilon=2)(x))


def test_lambda_minimizes_gcv():
    x, y = hills(150)
    chosen = RBFRegressor(width=1, scaling="none").fit(x, y).summary().facts
    assert chosen["chosen_by"] == "GCV"
    for factor in (0.5, 2):
        other = RBFRegressor(width=1, scaling="none", penalty=factor * chosen["lambda"]).fit(x, y)
        assert other.summary().facts["gcv"] > chosen["gcv"]


def test_a_truncated_svd_projects():
    x, y = hills(70)
    bases = gaussians(x, x, 0.8)
    left = np.linalg.svd(bases - bases.mean(axis=0))[0][:, :9]
    model = RBFRegressor(rank=9, width=0.8, scaling="none").fit(x, y)
    assert np.allclose(model.predict(x), y.mean() + left @ left.T @ y)
    assert model.summary().facts["edf_total"] == 10


def test_the_linear_kernel_is_ridge_regression():
    x, y = hills(50)
    x, y = x * (1, 100) + 7, y + x[:, 0] + 30
    twin = Ridge(4).fit(x / x.std(axis=0), y)
    found = RBFRegressor("linear", penalty=4).fit(x, y).summary().facts["coefficients"]
    assert np.allclose(list(found.values()), [twin.intercept_, *twin.coef_ / x.std(axis=0)])


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("kernel", KERNELS)
def test_gradients_match_finite_differences(kernel, normalize, stage):
    rng = np.random.default_rng(0)
    layer = Layer(kernel, normalize, rng.normal(size=(4, 3)), 1.3)
    network = Network(layer, rng.normal(size=(4, 2)), rng.normal(size=2), penalty=0.7)
    objective = Objective(network, stage, rng.normal(size=(20, 3)), rng.normal(size=(20, 2)))
    at = objective.start + rng.normal(0, 0.3, len(objective.start))
    differences = [(objective(at + step)[0] - objective(at - step)[0]) / 2e-6 for step in 1e-6 * np.eye(len(at))]
    assert np.allclose(objective(at)[1], differences, atol=1e-7)
    assert np.linalg.eigvalsh(objective.unpack(at)[0].layer.shapes).min() > 0


def test_training_finds_a_tilted_bump(tmp_path):
    x = np.random.default_rng(0).normal(size=(900, 2))
    y = np.exp(-3 * (x[:, 0] + x[:, 1] - 0.5) ** 2 - (x[:, 0] - x[:, 1]) ** 2 / 8)
    models = [RBFRegressor(n_centers=2, train=stage, steps=60).fit(x[:300], y[:300]) for stage in STAGES]
    scores = [model.score(x[300:], y[300:]) for model in models]
    assert scores[0] < 0.6 < min(scores[1:3]) and scores[3] > 0.99
    models[-1].save(tmp_path / "model.json")
    assert np.array_equal(load_model(tmp_path / "model.json").predict(x), models[-1].predict(x))


@pytest.mark.parametrize("copies", [1, 25])
@pytest.mark.parametrize("options", [{}, {"solver": "exact"}, {"normalize": True}, {"train": "widths"}])
def test_it_separates_xor(options, copies):
    x, y = np.tile(XOR[0], (copies, 1)), np.tile(XOR[1], copies)
    shares = RBFClassifier(**options).fit(x, y).predict_proba(XOR[0])
    assert shares[range(4), XOR[1]].min() > 0.85


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "multiquadric"},
        {"kernel": "inverse-multiquadric", "solver": "ridge"},
        {"normalize": True},
        {"solver": "svd"},
        {"centers": "random", "n_centers": 40},
        {"centers": "kmeans", "n_centers": 40},
        {"centers": "greedy"},
    ],
)
def test_every_variant_tunes_itself(options):
    model = RBFRegressor(**options).fit(*hills(200))
    assert model.score(*hills(300, noise=0, seed=1)) > 0.98
    assert np.isfinite(model.predict([[1e9, -1e9]])).all()
    assert model.summary().facts["centers"] <= (60 if "centers" in options else 200)


def test_replicates_in_clusters_do_not_mislead_it():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.uniform(-2, 2, (80, 3)), 3, axis=0) + rng.normal(0, 0.01, (240, 3))
    model = RBFRegressor().fit(x, np.sign(x[:, 0]) + x[:, 1] + rng.normal(0, 0.1, 240))
    new = rng.uniform(-2, 2, (300, 3))
    assert model.score(new, np.sign(new[:, 0]) + new[:, 1]) > 0.9


@pytest.mark.parametrize("words", ["--solver exact", "--centers all", "--n-centers 15000"])
def test_an_impossible_matrix_is_refused_with_the_alternative(words, surfrbf, tmp_path):
    x, y = hills(20_000)
    pd.DataFrame({"a": x[:, 0], "y": y}).to_csv(tmp_path / "big.csv", index=False)
    done = surfrbf("stats", "rbf", tmp_path / "big.csv", *words.split())
    assert done.returncode and len(done.stderr.splitlines()) == 1
    assert ",000 matrix" in done.stderr and "--centers greedy" in done.stderr


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "linear", "width": 1},
        {"rank": 3, "solver": "ridge"},
        {"rank": 3, "penalty": 1},
        {"solver": "exact", "centers": "kmeans"},
        {"centers": "all", "n_centers": 5},
        {"train": "widths", "solver": "svd"},
        {"width": 0},
        {"n_centers": 2.5},
    ],
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(OptionError):
        RBFRegressor(**options).fit(*hills(20))


def test_the_command_passes_its_options_on(surfrbf, tmp_path):
    x, y = hills(60)
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y}).to_csv(tmp_path / "a.csv", index=False)
    words = "--kernel multiquadric --normalize --centers greedy --n-centers 7 --width 0.5 --lambda 0.25 --json"
    facts = json.loads(surfrbf("stats", "rbf", tmp_path / "a.csv", *words.split()).stdout)
    found = [facts[key] for key in ("kernel", "normalized", "placement", "centers", "width", "lambda")]
    assert found == ["multiquadric", True, "greedy", 7, 0.5, 0.25]
