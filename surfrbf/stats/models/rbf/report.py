"""What a fitted network says about itself."""

import numpy as np

from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.data.schema import Schema
from surfrbf.stats.models.metric.scaling import scaling_choice
from surfrbf.stats.models.rbf.fitting import Fitted
from surfrbf.stats.models.rbf.options import NetworkOptions

_PLACEMENTS = {"all": "at every distinct point", "random": "at random", "kmeans": "by k-means", "greedy": "by residual"}
_SOLVERS = {
    "regularized": "by (GᵀG + λG₀)w = Gᵀd",
    "ridge": "by ridge regression",
    "svd": "by a truncated SVD",
    "exact": "by exact interpolation",
}


def summarize(fitted: Fitted, asked: NetworkOptions, schema: Schema) -> Summary:
    network = fitted.network
    own = _linear(fitted, asked, schema) if network.layer.kernel == "linear" else _radial(fitted, asked, schema)
    facts = {
        "kernel": network.layer.kernel,
        "solver": fitted.solver,
        "lambda": network.penalty,
        "rank": network.rank,
        "chosen_by": network.chosen_by,
        "edf_total": network.edf,
        "gcv": network.gcv,
    }
    choices, lines = [*own.choices, _weights_choice(fitted, schema)], [*own.lines, ""]
    if network.steps is not None:
        choices.append(f"Gradient training: {asked.train}, for {network.steps} steps")
    if network.gcv is not None:
        lines.append(f"Effective degrees of freedom {network.edf:.2f}, GCV {network.gcv:.4g}")
    return Summary(facts | own.facts | fitted.validation.facts(), [*lines, str(fitted.validation)], choices)


def _weights_choice(fitted: Fitted, schema: Schema) -> str:
    network, text = fitted.network, f"Weights: {_SOLVERS[fitted.solver]}"
    for name, value in (("rank", network.rank), ("lambda", network.penalty)):
        if value is not None:
            source = f"by {network.chosen_by} (--{name} sets it)" if network.chosen_by else "as given"
            return f"{text}, with {name} {value:.4g} {source}"
    return text + ("; repeated points take their mean response" if len(network.weights) < schema.rows_used else "")


def _radial(fitted: Fitted, asked: NetworkOptions, schema: Schema) -> Summary:
    layer = fitted.network.layer
    predictors, lines = fitted.scaling.describe(schema, "width", layer.width)
    facts = {
        "normalized": layer.normalize,
        "centers": len(layer.centers),
        "placement": fitted.centers,
        "width": layer.width,
        "steps": fitted.network.steps,
        "scaling": predictors,
    }
    choices = [
        f"Model: RBF network, with {'renormalized ' if layer.normalize else ''}{layer.kernel} bases",
        f"Centers: {len(layer.centers):,}, {_PLACEMENTS[str(fitted.centers)]} (--centers and --n-centers set them)",
        f"Width: {layer.width:.4g}, " + ("as given" if asked.width else "chosen from the data (--width sets it)"),
        scaling_choice(asked.scaling),
    ]
    return Summary(facts, lines, choices)


def _linear(fitted: Fitted, asked: NetworkOptions, schema: Schema) -> Summary:
    """The coefficients, in the units of the data."""
    columns, scaling = schema.encoded_columns(), fitted.scaling
    owners = [owner for owner, _ in columns]
    slopes = fitted.network.weights / scaling.units[owners, None]
    table = np.vstack([fitted.network.intercept - scaling.centers[owners] @ slopes, slopes])
    names = ["(intercept)", *(schema.names[at] + ("" if level is None else f"={level}") for at, level in columns)]
    rows = dict(zip(names, table.tolist(), strict=True))
    facts = {"coefficients": rows if schema.classes else {name: row[0] for name, row in rows.items()}}
    lines = aligned(["Term", *(schema.classes or ["coefficient"])], [[name, *row] for name, row in rows.items()])
    return Summary(
        facts, lines, ["Model: linear" + ("" if asked.scaling == "none" else ", in standardized predictors")]
    )
