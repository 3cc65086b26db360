"""Tables from a known additive model of eight uniform predictors, of which the last has no effect."""

import numpy as np

EFFECTS = {
    "x1": lambda x: np.sin(2 * np.pi * x),
    "x2": lambda x: (np.exp(2 * x) - 3.1945) / 2,
    "x3": lambda x: 5e4 * x**11 * (1 - x) ** 6 + 2500 * x**3 * (1 - x) ** 10 - 0.85,  # Two humps (Gu and Wahba 1991).
    "x4": lambda x: (2 * x - 1) ** 2 - 1 / 3,
    "x5": lambda x: x - 0.5,
    "x6": lambda x: np.cos(3 * np.pi * x) / 2,
    "x7": lambda x: np.tanh(8 * x - 4) / 2,
    "x8": lambda x: 0 * x,
}
# For each family: its inverse link, and a draw at a given mean.
FAMILIES = {
    "gaussian": (lambda eta: eta, lambda rng, mean: rng.normal(mean)),
    "binomial": (lambda eta: 1 / (1 + np.exp(-eta)), lambda rng, mean: rng.random(len(mean)) < mean),
    "poisson": (np.exp, lambda rng, mean: rng.poisson(mean)),
}


def make_table(rows: int, family: str, seed: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The columns x1 to x8 and y, and the true linear predictor."""
    rng, (mean, draw) = np.random.default_rng(seed), FAMILIES[family]
    table = {name: rng.random(rows).round(6) for name in EFFECTS}
    eta = sum(effect(table[name]) for name, effect in EFFECTS.items())
    return table | {"y": draw(rng, mean(eta)).astype(np.float64)}, eta


def calibration(rows: int, family: str, repeats: int) -> dict[str, float]:
    """Over default fits: how much of the truth the 95% bands cover, and how often x8 is rejected at the 5% level."""
    from surfrbf.stats import GAMRegressor

    results = []
    for seed in range(repeats):
        table, eta = make_table(rows, family, seed)
        model = GAMRegressor(family=family).fit(table)
        band, mean = model.predict_columns(table), FAMILIES[family][0](eta)
        effects = []
        for name, effect in EFFECTS.items():
            truth, (_, lower, upper) = effect(table[name]), model.effect(f"s({name})", table[name])
            effects.append(_covered(truth - truth.mean(), lower, upper))
        rejected = model.summary().facts["terms"][-1]["p_value"] < 0.05
        results.append((_covered(mean, band["lower"], band["upper"]), np.mean(effects), rejected))
    return dict(zip(("predictions", "effects", "rejected"), np.mean(results, axis=0).tolist(), strict=True))


def _covered(truth: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    return float(np.mean((lower <= truth) & (truth <= upper)))
