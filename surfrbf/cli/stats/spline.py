"""`surfrbf stats spline`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option
from surfrbf.errors import OptionError

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


def _read_knots(text: str) -> int | list[float]:
    """A whole number is a count. Anything else is positions."""
    try:
        return int(text) if text.isdigit() else [float(word) for word in text.rstrip(",").split(",")]
    except ValueError as error:
        raise OptionError(f"--knots takes a count, or positions such as 1.5,4,9, not {text!r}") from error


@click.command("spline")
@fitting_options
@task_option
@click.option("--df", type=float, help="Degrees of freedom; 2 is a straight line.  [default: chosen by --method]")
@click.option("--lambda", "penalty", type=float, help="Weight of the integral of f''², in the units of the data.")
@click.option(
    "--method",
    type=click.Choice(["reml", "gcv"], case_sensitive=False),
    help="How smoothness is chosen without --df or --lambda.  [default: reml]",
)
@click.option(
    "--basis",
    type=click.Choice(["smoothing", "bspline", "bezier", "lagrange"], case_sensitive=False),
    default="smoothing",
    help="bspline and bezier pass near the points, and lagrange through them.  [default: smoothing]",
)
@click.option("--degree", type=int, help="With --basis.  [default: 3 for bspline, or else chosen from the data]")
@click.option("--knots", metavar="N|A,B", help="A bspline's interior knots: a count or positions.  [default: chosen]")
def command(job: Job, task: str | None, basis: str, degree: int | None, knots: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit a smoothing spline, or another curve, of one variable.

    The smoothing spline has a knot at every distinct x, and is logistic for a response of two classes. In a wider
    table, name x with --predictors.

    \b
      surfrbf stats spline curve.csv --plot curve.png
      surfrbf stats spline pima.csv --predictors age --target type --df 5
      surfrbf stats spline curve.csv --basis bspline --degree 2 --knots 10,20,35
    """
    options = {name: value for name, value in options.items() if value is not None}
    if basis == "smoothing" and (degree, knots) != (None, None):
        raise OptionError("the smoothing spline has no --degree or --knots; add --basis bspline")
    if basis != "smoothing" and (options or task == "classification"):
        raise OptionError("--df, --lambda, --method and classification are for --basis smoothing")

    def make(classify: bool) -> "Estimator":
        if basis != "smoothing":
            from surfrbf.stats.models.spline.curves import CurveRegressor

            return CurveRegressor(basis, degree, None if knots is None else _read_knots(knots))
        from surfrbf.stats.models.spline.estimators import SplineClassifier, SplineRegressor

        return (SplineClassifier if classify else SplineRegressor)(**options)

    run_job(job, make, task)
