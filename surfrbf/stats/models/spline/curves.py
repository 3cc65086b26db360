"""B-spline, Bézier and Lagrange curves of one variable, as an estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import BSpline

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError, OptionError
from surfrbf.stats.core.checks import check_choice, check_number
from surfrbf.stats.core.estimator import Regressor
from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.core.validation import Validation
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.spline import lagrange
from surfrbf.stats.models.spline.predictor import only_predictor
from surfrbf.stats.models.spline.regression import fit_bspline, spread_knots, straight_beyond

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASES = ("bspline", "bezier", "lagrange")
_MOST_DEGREE = 20  # Past this, Bernstein's polynomials are too alike for least squares.
_MOST_KNOTS = 2000
_KNOT_COUNTS = (*range(12), 14, 17, 20, 25, 30, 40, 50, 70, 100, 140, 200, 300)
_PIECE_DEGREES = (1, 3, 5)
_ROUNDING = 1e-20  # Of the response's variance: errors below it tie, and the simplest curve wins.


@dataclass(frozen=True)
class Curve:
    degree: int
    knots: Floats  # A B-spline's, with the ends repeated; or Lagrange's nodes.
    coefficients: Floats  # The heights of the control points, or the values at the nodes.
    gcv: float | None
    validation: Validation | None  # None if no row can be spared.

    def __post_init__(self) -> None:
        if not 0 <= self.degree < len(self.coefficients) <= len(self.knots):
            raise ValueError("the degree does not go with the knots")


class CurveRegressor(Regressor):
    """A least-squares "bspline" or "bezier" curve near the points, or "lagrange" polynomials through them.

    `knots` is the number of a B-spline's interior knots, or their positions. Leave-one-out chooses what is None.
    """

    state_type = Curve
    state_: Curve

    def __init__(
        self, basis: str = "bspline", degree: int | None = None, knots: int | Sequence[float] | None = None
    ) -> None:
        self.basis, self.degree, self.knots = basis, degree, knots

    def _fit(self, data: Dataset) -> Curve:
        check_choice("basis", self.basis, BASES)
        if self.knots is not None and self.basis != "bspline":
            raise OptionError("knots are for the bspline basis")
        x, y = only_predictor(data), data.response
        distinct, place = np.unique(x, return_inverse=True)
        most = lagrange.MOST_DEGREE if self.basis == "lagrange" else _MOST_DEGREE
        check_number("degree", self.degree, 1, min(most, len(distinct) - 1), whole=True)
        if self.basis == "lagrange":
            return self._interpolate(distinct, np.bincount(place, y) / np.bincount(place))
        with using_threads():
            fits = [fit for shape in self._shapes(distinct) if (fit := fit_bspline(x, y, *shape))]
        if not fits:
            raise InputError("too few points lie between some knots, or the degree is too high for them")
        best = min(fits, key=lambda fit: max(fit.left_out, _ROUNDING * y.var()))
        free = 1 - len(best.spline.c) / len(y)
        validation = Validation("leave-one-out", len(y), best.left_out, None) if best.left_out < np.inf else None
        gcv = best.squared_error / free**2 if free else None
        return Curve(best.spline.k, best.spline.t, best.spline.c, gcv, validation)

    def _shapes(self, distinct: Floats) -> list[tuple[int, Floats]]:
        """The degrees and interior knots to try, simplest first."""
        if self.basis == "bezier":
            degrees = [self.degree] if self.degree else range(1, min(_MOST_DEGREE + 1, len(distinct)))
            return [(degree, np.empty(0)) for degree in degrees]
        degree = self.degree or min(3, len(distinct) - 1)
        most = min(len(distinct) - degree - 1, _MOST_KNOTS)
        if self.knots is None:
            return [(degree, spread_knots(distinct, degree, count)) for count in _KNOT_COUNTS if count <= most]
        if not np.ndim(self.knots):
            check_number("the number of knots", self.knots, 0, most, whole=True)
            return [(degree, spread_knots(distinct, degree, int(np.asarray(self.knots))))]
        for knot in np.ravel(self.knots).tolist():
            check_number("a knot", knot, np.nextafter(distinct[0], np.inf), np.nextafter(distinct[-1], -np.inf))
        check_number("the number of knots", np.size(self.knots), 0, most)
        return [(degree, np.sort(np.ravel(self.knots)))]

    def _interpolate(self, nodes: Floats, values: Floats) -> Curve:
        degrees = [degree for degree in _PIECE_DEGREES if degree < len(nodes) - 1]
        if self.degree or lagrange.is_tame(nodes):
            degrees = [self.degree or len(nodes) - 1]
        errors = {degree: lagrange.left_out_errors(nodes, values, degree) for degree in degrees}
        best = min(errors, key=lambda degree: np.square(errors[degree]).mean())
        validation = Validation("leave-one-out", len(errors[best]), float(np.square(errors[best]).mean()), None)
        return Curve(int(best), nodes, values, None, validation)

    def _predict(self, values: Floats) -> Floats:
        curve = self.state_
        if self.basis == "lagrange":
            return lagrange.interpolate(curve.knots, curve.coefficients, curve.degree, values[:, 0])
        return straight_beyond(BSpline(curve.knots, curve.coefficients, curve.degree), values[:, 0])

    def _control_points(self) -> Floats:
        """(count, 2), at Greville's abscissas."""
        curve = self.state_
        across = np.convolve(curve.knots[1:-1], np.full(curve.degree, 1 / curve.degree), "valid")
        return np.column_stack([across, curve.coefficients])

    def _summary(self) -> Summary:
        curve, name, count = self.state_, self.schema_.names[0], len(self.state_.coefficients)
        facts = {"basis": self.basis, "degree": curve.degree, "edf_total": count, "gcv": curve.gcv}
        lines = [] if curve.gcv is None else [f"Degrees of freedom {count}, GCV {curve.gcv:.4g}"]
        degree = f"Degree: {curve.degree}" + (", as given" if self.degree else " (--degree sets it)")
        if self.basis == "lagrange":
            kind = "one Lagrange polynomial" if curve.degree == count - 1 else "Lagrange polynomials, piece by piece,"
            means = f"; tied {name} take their mean response" if count < self.schema_.rows_used else ""
            choices = [f"Model: {kind} through {count:,} points{means}", degree]
        else:
            interior, controls = curve.knots[curve.degree + 1 : -curve.degree - 1], self._control_points()
            facts |= {"knots": interior, "control_points": controls}
            kind = "B-spline" if self.basis == "bspline" else "Bézier curve"
            choices = [f"Model: least-squares {kind} of {name}", degree]
            if self.basis == "bspline":
                source = "by leave-one-out (--knots sets them)" if self.knots is None else "as given"
                choices.append(f"Interior knots: {len(interior):,}, {source}")
            else:
                rows = [[index, *point] for index, point in enumerate(controls.tolist())]
                lines = [*aligned(["Control point", name, self.schema_.target], rows), "", *lines]
        if curve.validation:
            facts, lines = facts | curve.validation.facts(), [*lines, str(curve.validation)]
        return Summary(facts, lines, choices)

    def _plot(self) -> "Figure":
        figure = super()._plot()
        if self.basis == "bspline":
            knots = self.state_.knots
            figure.axes[0].plot(knots, self._predict(knots[:, None]), "o", color="darkorange", fillstyle="none")
        return figure
