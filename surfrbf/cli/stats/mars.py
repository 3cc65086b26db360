"""`surfrbf stats mars`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


@click.command("mars")
@fitting_options
@task_option
@click.option("--degree", type=int, default=2, help="The most predictors in one term; 1 is additive.  [default: 2]")
@click.option("--max-terms", type=int, help="Before pruning.  [default: 60 to 120, by the table's width]")
@click.option("--penalty", type=float, help="GCV's charge for each knot; more prunes more.  [default: automatic]")
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit multivariate adaptive regression splines.

    It finds a formula of hinges and their products, leaves out the columns that do not help, and prints it. For
    classes the formula is logistic.

    \b
      surfrbf stats mars data.csv --plot effects.png -o model.json
      surfrbf stats mars data.csv --degree 1 --max-terms 15
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.mars.estimators import MARSClassifier, MARSRegressor

        return (MARSClassifier if classify else MARSRegressor)(**options)

    run_job(job, make, task)
