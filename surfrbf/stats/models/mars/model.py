"""A fitted MARS model, and its report."""

from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.data.schema import Schema
from surfrbf.stats.models.mars.pruning import PIECE
from surfrbf.stats.models.mars.terms import Hinge, Term, basis, features_of


@dataclass(frozen=True)
class Model:
    terms: tuple[Term, ...]  # The first is the intercept.
    coefficients: Floats  # (terms, outputs)
    gcv: float
    edf: float
    explained: float  # The share of the deviance.
    terms_found: int  # By the forward pass,
    rows_searched: int  # on so many rows.

    def predictor(self, values: Floats) -> Floats:
        """(n, outputs), on the scale of the link."""
        return np.vstack(
            in_pieces(lambda start, stop: basis(self.terms, values[start:stop]) @ self.coefficients, len(values), PIECE)
        )

    def component(self, features: tuple[int, ...], values: Floats) -> Floats:
        """The sum of the terms in just these features."""
        own = [index for index, term in enumerate(self.terms) if features_of(term) == features]
        return basis([self.terms[index] for index in own], values) @ self.coefficients[own]


def selected(model: Model, schema: Schema) -> list[str]:
    return [schema.names[index] for index in sorted({hinge.feature for term in model.terms for hinge in term})]


def summarize(model: Model, schema: Schema, degree: int) -> Summary:
    order = sorted(range(len(model.terms)), key=lambda at: (len(model.terms[at]), features_of(model.terms[at])))
    labels = [" * ".join(hinge.text(schema) for hinge in model.terms[at]) or "(Intercept)" for at in order]
    coefficients, kept = model.coefficients[order], selected(model, schema)
    formulas = [_formula(name, labels, column) for name, column in zip(_outputs(schema), coefficients.T, strict=True)]
    facts = {
        "degree": degree,
        "selected": kept,
        "dropped": [name for name in schema.names if name not in kept],
        "terms": [
            {"label": label, "coefficients": row, "hinges": [_described(hinge, schema) for hinge in model.terms[at]]}
            for label, row, at in zip(labels, coefficients, order, strict=True)
        ],
        "formula": "\n".join(" ".join(parts) for parts in formulas),
        "validation": "GCV",
        "gcv": model.gcv,
        "edf_total": model.edf,
        "deviance_explained": model.explained,
        "rows_searched": model.rows_searched,
    } | ({} if schema.classes else {"cv_rmse": np.sqrt(model.gcv)})
    if len(formulas) == 1:
        lines = [formulas[0][0], *(f"  {part}" for part in formulas[0][1:])]
    else:
        table = aligned(
            ("Term", *_outputs(schema)), [(label, *row) for label, row in zip(labels, coefficients, strict=True)]
        )
        lines = ["Each class's probability is in proportion to the exponential of its sum:", *table]
    error = " of the class indicators" if schema.classes else f" (RMSE {np.sqrt(model.gcv):.4g})"
    lines += [
        "where h(x) = max(0, x), and a bracket is 1 if it holds and 0 if not.",
        "",
        f"Selected: {', '.join(kept) or 'nothing'} ({len(kept)} of {len(schema.names)} predictors)",
        f"Deviance explained {model.explained:.1%}, GCV {model.gcv:.4g}{error}",
    ]
    sampled = f" on {model.rows_searched:,} of the rows" if model.rows_searched < schema.rows_used else ""
    choices = [
        f"Terms: {len(model.terms)} kept by GCV, of {model.terms_found} found{sampled} (--max-terms, --penalty)",
        f"Degree: {degree}, the most predictors in one term (--degree picks another)",
    ]
    return Summary(facts, lines, choices)


def _outputs(schema: Schema) -> tuple[str, ...]:
    if not schema.classes:
        return (schema.target,)
    return (f"logit P({schema.classes[1]})",) if len(schema.classes) == 2 else schema.classes


def _formula(name: str, labels: list[str], coefficients: Floats) -> list[str]:
    rest = zip(labels[1:], coefficients[1:], strict=True)
    return [
        f"{name} = {coefficients[0]:.9g}",
        *(f"{'-' if value < 0 else '+'} {abs(value):.9g} * {label}" for label, value in rest),
    ]


def _described(hinge: Hinge, schema: Schema) -> dict[str, object]:
    feature = schema.features[hinge.feature]
    where = {"level": feature.levels[int(hinge.knot)]} if feature.levels else {"knot": hinge.knot}
    return {"column": feature.name, "kind": hinge.kind, **where}
