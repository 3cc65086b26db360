"""`surfrbf stats spline`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.estimator import Estimator


@click.command("spline")
@fitting_options
@task_option
@click.option("--df", type=float, help="Degrees of freedom; 2 is a straight line.  [default: chosen by --method]")
@click.option("--lambda", "penalty", type=float, help="Weight of the integral of f''², in the units of the data.")
@click.option(
    "--method",
    type=click.Choice(["reml", "gcv"], case_sensitive=False),
    default="reml",
    help="How smoothness is chosen without --df or --lambda.  [default: reml]",
)
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit a smoothing spline of one variable.

    It has a knot at every distinct x, and is logistic for a response of two classes. In a wider table, name x with
    --predictors.

    \b
      surfrbf stats spline curve.csv --plot curve.png
      surfrbf stats spline pima.csv --predictors age --target type --df 5
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.spline.estimators import SplineClassifier, SplineRegressor

        return (SplineClassifier if classify else SplineRegressor)(**options)

    run_job(job, make, task)
