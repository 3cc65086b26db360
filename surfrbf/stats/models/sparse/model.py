"""A fitted sparse additive model, and its report."""

from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.data.schema import Schema
from surfrbf.stats.models.sparse.terms import Term

_PIECE = 16384  # Rows.
_MOST_NAMED = 20


@dataclass(frozen=True)
class Kept:
    term: Term  # With a function for each output.
    size: float  # Its root mean square.
    edf: float | None  # Only a refit has one.


@dataclass(frozen=True)
class Path:
    penalties: Floats  # Falling.
    features: tuple[tuple[int, ...], ...]  # Of each term that ever entered,
    sizes: tuple[Floats, ...]  # and its root mean square at each penalty.


@dataclass(frozen=True)
class Model:
    intercept: Floats  # (outputs,)
    terms: tuple[Kept, ...]
    path: Path
    penalty: float
    admitted: int  # The terms that the lasso has at that penalty.
    refitted: bool
    edf: float
    gcv: float
    explained: float  # The share of the deviance.
    rows_searched: int
    rows_fitted: int

    def predictor(self, values: Floats) -> Floats:
        """(n, outputs), on the scale of the link."""

        def work(start: int, stop: int) -> Floats:
            level = np.tile(self.intercept, (stop - start, 1))
            return sum((kept.term.at(values[start:stop]) for kept in self.terms), level)

        return np.vstack(in_pieces(work, len(values), _PIECE))


def label(features: tuple[int, ...], schema: Schema) -> str:
    return ":".join(schema.features[index].name for index in features)


def selected(model: Model, schema: Schema) -> list[str]:
    return [schema.features[at].name for at in sorted({at for kept in model.terms for at in kept.term.features})]


def summarize(model: Model, schema: Schema, method: str, penalty_given: bool, refit: bool) -> Summary:
    path, chosen = model.path, selected(model, schema)
    entered = {label(features, schema): sizes for features, sizes in zip(path.features, path.sizes, strict=True)}
    entries = {name: float(path.penalties[np.argmax(sizes > 0)]) for name, sizes in entered.items()}
    rows = [
        (name := label(kept.term.features, schema), kept.size, kept.edf, entries.get(name, model.penalty))
        for kept in sorted(model.terms, key=lambda kept: -kept.size)
    ]
    dropped = [name for name in schema.names if name not in chosen]
    facts = {
        "method": method,
        "selected": chosen,
        "dropped": dropped,
        "terms": [dict(zip(("label", "size", "edf", "enters_at"), row, strict=True)) for row in rows],
        "lambda": model.penalty,
        "refit": model.refitted,
        "path": [
            {"lambda": penalty, "terms": [name for name, sizes in entered.items() if sizes[step]]}
            for step, penalty in enumerate(path.penalties)
        ],
        "validation": "GCV",
        "gcv": model.gcv,
        "edf_total": model.edf,
        "deviance_explained": model.explained,
        "rows_searched": model.rows_searched,
        "rows_fitted": model.rows_fitted,
    } | ({} if schema.classes else {"cv_rmse": np.sqrt(model.gcv)})
    more = f" and {len(dropped) - _MOST_NAMED:,} more" if len(dropped) > _MOST_NAMED else ""
    error = "of the deviance" if schema.classes else f"(RMSE {np.sqrt(model.gcv):.4g})"
    lines = [
        *([*aligned(("Term", "Size", "edf", "Enters at lambda"), rows), ""] if rows else []),
        f"Kept: {', '.join(chosen) or 'nothing'} ({len(chosen)} of {len(schema.features):,} predictors)",
        f"Dropped: {', '.join(dropped[:_MOST_NAMED]) or 'nothing'}{more}",
        f"Deviance explained {model.explained:.1%}, total edf {model.edf:.1f}, GCV {model.gcv:.4g} {error}",
    ]
    return Summary(facts, lines, _choices(model, schema, method, penalty_given, refit))


def _choices(model: Model, schema: Schema, method: str, penalty_given: bool, refit: bool) -> list[str]:
    def on(rows: int) -> str:
        return f", on {rows:,} of the rows" if rows < schema.rows_used else ""

    how = "as given" if penalty_given else f"by {'AIC' if schema.classes else 'GCV'} (--lambda sets it)"
    choices = [
        f"Method: {method}{on(model.rows_searched)} (--method picks another)",
        f"Lambda: {model.penalty:.4g} {how}; terms let in: {model.admitted}",
    ]
    if refit and not model.refitted:
        choices.append("Refit: skipped, as there are too many terms (fewer --knots or a larger --lambda allows it)")
    elif refit:
        choices.append(
            f"Refit: terms kept: {len(model.terms)}, smoothed by REML{on(model.rows_fitted)} (--no-refit skips it)"
        )
    return choices
