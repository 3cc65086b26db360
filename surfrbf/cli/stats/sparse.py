"""`surfrbf stats sparse`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


@click.command("sparse")
@fitting_options
@task_option
@click.option(
    "--method",
    type=click.Choice(["group-lasso", "spam"], case_sensitive=False),
    default="group-lasso",
    help="Penalize each term's size and roughness, or as SpAM does, its size alone.  [default: group-lasso]",
)
@click.option("--lambda", "penalty", type=float, help="More keeps fewer terms.  [default: chosen along a path]")
@click.option("--interactions", is_flag=True, help="Also try terms of two predictors.")
@click.option("--knots", type=int, help="Of each spline; 2 is a straight line.  [default: 10 to 20, by the width]")
@click.option("--refit/--no-refit", default=True, help="Refit the terms without the lasso's bias.  [default: refit]")
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit an additive model that selects its predictors.

    Each column is a candidate for a smooth term, and there may be more columns than rows. It reports the terms kept
    and dropped. For classes the model is logistic.

    \b
      surfrbf stats sparse wide.csv --plot terms.png -o model.json
      surfrbf stats sparse data.csv --interactions --json
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.sparse.estimators import SparseClassifier, SparseRegressor

        return (SparseClassifier if classify else SparseRegressor)(**options)

    run_job(job, make, task)
