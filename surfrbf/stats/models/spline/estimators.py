"""Smoothing splines of one variable, as estimators."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats
from surfrbf.errors import OptionError
from surfrbf.stats.core.checks import check_choice, check_number
from surfrbf.stats.core.estimator import Classifier, Estimator, Regressor
from surfrbf.stats.core.families import BY_NAME, Link, band_columns
from surfrbf.stats.core.summary import Summary
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.spline.fitting import SplineProblem
from surfrbf.stats.models.spline.predictor import FEWEST_KNOTS, only_predictor
from surfrbf.stats.models.spline.smoother import smooth

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Spline:
    """A cubic between knots, fixed by its values and slopes there, and straight outside them."""

    knots: Floats
    values: Floats
    slopes: Floats
    weights: Floats  # Of IRLS; they give the standard errors.
    strength: float  # λ, with x scaled to span 1.
    df: float
    deviance: float
    null_deviance: float
    scale: float
    separated: bool

    def __post_init__(self) -> None:
        shapes = {array.shape for array in (self.knots, self.values, self.slopes, self.weights)}
        if shapes != {(len(self.knots),)} or len(self.knots) < FEWEST_KNOTS or np.diff(self.knots).min() <= 0:
            raise ValueError("the spline has no valid knots")

    def at(self, x: Floats) -> Floats:
        inside = np.clip(x, self.knots[0], self.knots[-1])
        left = np.minimum(np.searchsorted(self.knots, inside, "right"), len(self.knots) - 1) - 1
        gap, rise = self.knots[left + 1] - self.knots[left], self.values[left + 1] - self.values[left]
        u = (inside - self.knots[left]) / gap
        bulge = (1 - u) * (gap * self.slopes[left] - rise) - u * (gap * self.slopes[left + 1] - rise)
        beyond = (x - inside) * np.where(x < inside, self.slopes[0], self.slopes[-1])
        return self.values[left] + u * (rise + (1 - u) * bulge) + beyond

    def errors(self, x: Floats) -> Floats:
        """Posterior standard deviations, found by adding each x as a knot without weight."""
        inside, span = np.clip(x, self.knots[0], self.knots[-1]), np.ptp(self.knots)
        knots, places = np.unique(np.append(self.knots, inside), return_inverse=True)
        weights = np.bincount(places[: len(self.knots)], self.weights, len(knots)).astype(np.float64)
        posterior = smooth(np.diff(knots) / span, weights, np.zeros(len(knots)), self.strength)
        places, beyond = places[len(self.knots) :], (x - inside) / span
        growth = beyond * (2 * posterior.covariances[places] + beyond * posterior.slope_variances[places])
        return np.sqrt(self.scale * (posterior.variances[places] + growth))


class _SmoothingSpline(Estimator):
    """Minimizes the deviance plus `penalty` · ∫f''². Without that or `df`, "reml" or "gcv" chooses it."""

    state_type = Spline
    state_: Spline
    link: Link

    def __init__(self, df: float | None = None, penalty: float | None = None, method: str = "reml") -> None:
        self.df, self.penalty, self.method = df, penalty, method

    def _fit(self, data: Dataset) -> Spline:
        check_choice("method", self.method, ("reml", "gcv"))
        check_number("lambda", self.penalty, 0)
        if self.df is not None and self.penalty is not None:
            raise OptionError("give df or lambda, not both")
        problem = SplineProblem(only_predictor(data), data.response, isinstance(self, Classifier))
        check_number("df", self.df, 2, len(problem.knots))
        span, rows = float(np.ptp(problem.knots)), len(data.response)
        with using_threads():
            if self.penalty is not None:
                logarithm = math.log(self.penalty) - 3 * math.log(span) if self.penalty else -math.inf
                fit = problem.fit(problem.within_reach(logarithm))
            else:
                fit = problem.fit(problem.best(self.method) if self.df is None else problem.for_df(self.df))
        values, y = fit.posterior.values + problem.center, data.response
        deviance = (
            self.link.deviance(y, values[np.searchsorted(problem.knots, data.values[:, 0])])
            if problem.separated
            else fit.deviance
        )
        return Spline(
            knots=problem.knots,
            values=values,
            slopes=fit.posterior.slopes / span,
            weights=fit.weights,
            strength=fit.strength,
            df=fit.df,
            deviance=deviance,
            null_deviance=self.link.deviance(y, np.full(rows, self.link.start(y, np.zeros(1)))),
            scale=1.0 if problem.logistic else deviance / max(rows - fit.df, 1e-9),
            separated=problem.separated,
        )

    def _band(self, values: Floats) -> dict[str, np.ndarray]:
        return band_columns(self.link, self.state_.at(values[:, 0]), self.state_.errors(values[:, 0]))

    def _summary(self) -> Summary:
        spline, rows = self.state_, self.schema_.rows_used
        facts = {
            "knots": len(spline.knots),
            "df": spline.df,
            "edf_total": spline.df,
            "lambda": spline.strength * np.ptp(spline.knots) ** 3,
            "deviance": spline.deviance,
            "deviance_explained": 1 - spline.deviance / spline.null_deviance,
            "gcv": rows * spline.deviance / max(rows - spline.df, 1e-9) ** 2,
            "scale": spline.scale,
        }
        kind = (
            f"logistic smoothing spline, for {self.schema_.classes[1]!r},"
            if self.schema_.classes
            else "smoothing spline"
        )
        given = self.df is not None or self.penalty is not None
        choices = [
            f"Model: {kind} of {self.schema_.names[0]}, with {len(spline.knots):,} knots",
            "Smoothness: as given" if given else f"Smoothness: by {self.method.upper()} (--df or --lambda sets it)",
        ]
        lines = [
            f"Degrees of freedom {spline.df:.2f}, lambda {facts['lambda']:.6g}",
            f"Deviance explained {facts['deviance_explained']:.1%}, deviance {spline.deviance:.6g}, "
            f"GCV {facts['gcv']:.4g}",
        ]
        if spline.separated:
            lines.append(
                "Separation: one threshold parts the classes, so the best slope would be infinite. It is kept finite."
            )
        return Summary(facts, lines, choices)

    def _plot(self) -> "Figure":
        from surfrbf.stats.core.plots import draw_effect, grid_of, label_axes, make_panels

        (feature,), classes = self.schema_.features, self.schema_.classes
        figure, (axes,) = make_panels([f"s({feature.name}), df {self.state_.df:.1f}"])
        band, x = self._band(grid_of(feature)[:, None]), self.sample_.values[:, 0] if self.sample_ else None
        if self.sample_:
            axes.plot(self.sample_.values[:, 0], self.sample_.response, ".", color="gray", markersize=3)
        draw_effect(axes, feature, band["prediction"], (band["lower"], band["upper"]), x)
        label_axes(axes, feature.name, f"P({classes[1]})" if classes else self.schema_.target)
        return figure


class SplineRegressor(_SmoothingSpline, Regressor):
    """The cubic smoothing spline, with a knot at every distinct x."""

    link = BY_NAME["identity"]

    def _predict(self, values: Floats) -> Floats:
        return self.state_.at(values[:, 0])

    def _columns(self, values: Floats) -> dict[str, np.ndarray]:
        return self._band(values)


class SplineClassifier(_SmoothingSpline, Classifier):
    """The logistic smoothing spline, with a knot at every distinct x."""

    link = BY_NAME["logit"]
    two_classes_only = True

    def _predict(self, values: Floats) -> Floats:
        share = self.link.mean(self.state_.at(values[:, 0]))
        return np.column_stack([1 - share, share])

    def _columns(self, values: Floats) -> dict[str, np.ndarray]:
        return self._with_classes(self._band(values))
