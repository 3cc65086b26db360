"""A fitted GAM's summary."""

from typing import Any

import numpy as np

from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.data.schema import Schema
from surfrbf.stats.models.gam.fit import PRIOR_DEVIATION
from surfrbf.stats.models.gam.inference import residual_freedom
from surfrbf.stats.models.gam.model import Model
from surfrbf.stats.models.gam.tails import upper_tail
from surfrbf.stats.models.gam.terms import Term, column_ranges

_METHODS = {"reml": "by REML", "gcv": "by GCV", "backfit": "as given, by backfitting"}


def summarize(model: Model, schema: Schema, method: str, family_given: bool, formula_given: bool) -> Summary:
    terms = [
        {
            "label": term.label,
            "kind": term.kind,
            "k": [len(knots) for knots in term.knots] if term.kind == "smooth" else None,
        }
        | {"edf": finding.edf, "p_value": finding.p_value}
        for term, finding in zip(model.terms[1:], model.findings[1:], strict=True)
    ]
    terms.sort(key=lambda term: term["kind"] != "smooth")
    edf = sum(finding.edf for finding in model.findings)
    residual_df = residual_freedom(schema.rows_used, edf)
    facts: dict[str, Any] = {
        "family": model.family,
        "link": model.link,
        "method": method,
        "edf_total": edf,
        "deviance": model.deviance,
        "null_deviance": model.null_deviance,
        "deviance_explained": 1 - model.deviance / model.null_deviance if model.null_deviance else 0.0,
        "gcv": schema.rows_used * model.deviance / residual_df**2,
        "scale": model.scale,
        "dispersion": model.dispersion,
        "terms": terms,
        "coefficients": _coefficients(model, schema, residual_df),
        "notes": _notes(model),
    }
    family = f"Family: {model.family}, {model.link} link"
    if schema.classes:
        family += f", for the probability of {schema.classes[1]!r}"
    choices = [
        family + ("" if family_given else " (--family picks another)"),
        f"Model: {_formula(model)}" + ("" if formula_given else " (--formula picks another)"),
        f"Smoothness: {_METHODS[method]} (--method picks another)",
    ]
    return Summary(facts, _lines(facts), choices)


def _formula(model: Model) -> str:
    parts = [term.label for term in model.terms[1:]] + [f"offset({offset.text})" for offset in model.offsets]
    return f"{model.response} ~ {' + '.join(parts) or 1}"


def _lines(facts: dict[str, Any]) -> list[str]:
    terms = [
        (term["label"], "×".join(map(str, term["k"] or [term["kind"]])), f"{term['edf']:.2f}", _chance(term["p_value"]))
        for term in facts["terms"]
    ]
    effects = [(each["name"], each["estimate"], each["se"], _chance(each["p_value"])) for each in facts["coefficients"]]
    return [
        *aligned(("Term", "Knots", "edf", "p-value"), terms),
        "",
        *aligned(("Coefficient", "Estimate", "Std. error", "p-value"), effects),
        "",
        f"Deviance explained {facts['deviance_explained']:.1%}, deviance {facts['deviance']:.6g}, "
        f"total edf {facts['edf_total']:.2f}, scale {facts['scale']:.4g}, GCV {facts['gcv']:.4g}",
        *facts["notes"],
    ]


def _chance(value: float | None) -> str:
    return "" if value is None else "<1e-15" if value < 1e-15 else f"{value:.2g}"


def _coefficients(model: Model, schema: Schema, residual_df: float) -> list[dict[str, Any]]:
    """The plain terms', in the units of the data, and against each factor's first level."""
    size = len(model.coefficients)
    contrasts = {"(Intercept)": np.eye(1, size)[0]}
    for term, columns in zip(model.terms, column_ranges(model.terms), strict=True):
        if term.kind == "linear":
            contrasts[term.label] = np.eye(1, size, columns.start)[0] / np.ptp(term.knots[0])
            contrasts["(Intercept)"] -= term.knots[0][0] * contrasts[term.label]
        elif term.kind == "factor":
            for column, level in enumerate(levels_of(term, schema)[1:], columns.start):
                contrasts[f"{term.label}: {level}"] = np.eye(1, size, column)[0]
    freedom = None if model.family in ("binomial", "poisson") else residual_df
    rows = []
    for name, contrast in contrasts.items():
        used = np.flatnonzero(contrast)
        variance = contrast[used] @ model.covariance[np.ix_(used, used)] @ contrast[used]
        estimate, error = float(contrast @ model.coefficients), float(np.sqrt(max(variance, 0)))
        chance = upper_tail(estimate / error * (estimate / error), 1, freedom) if error else None
        rows.append({"name": name, "estimate": estimate, "se": error or None, "p_value": chance})
    return rows


def levels_of(term: Term, schema: Schema) -> tuple[str, ...]:
    return schema.features[schema.position(term.variables[0].text)].levels or ()


def _notes(model: Model) -> list[str]:
    notes, pairs = [], list(zip(model.terms, model.findings, strict=True))
    if separating := ", ".join(term.label for term, finding in pairs if finding.separates):
        notes.append(
            f"Separation: {separating} can predict some responses perfectly, so the best estimates would be infinite. "
            f"A weak prior (standard deviation {PRIOR_DEVIATION:g}) keeps them finite; "
            "trust their signs, not their sizes or p-values."
        )
    if aliased := ", ".join(term.label for term, finding in pairs if finding.aliased):
        notes.append(f"Aliased: other terms already determine all or part of {aliased}, so that part is held at zero.")
    if model.overdispersed:
        remedy = "--family quasipoisson allows for it" if model.family == "poisson" else "quasipoisson allows for it"
        harm = ", so the p-values and bands are too small" if model.family == "poisson" else ""
        notes.append(
            f"Overdispersion: the counts vary {model.dispersion:.3g} times as much as Poisson counts{harm}; {remedy}."
        )
    return notes
