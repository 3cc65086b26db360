"""`surfrbf stats knn`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.distance import scaling_option
from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


@click.command("knn")
@fitting_options
@task_option
@click.option("-k", "--k", type=int, help="The number of neighbors.  [default: by leave-one-out]")
@click.option(
    "--weights",
    type=click.Choice(["uniform", "distance"], case_sensitive=False),
    default="uniform",
    help="Equal, or the inverse of the distance.  [default: uniform]",
)
@scaling_option
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Predict from the k nearest rows.

    \b
      surfrbf stats knn vowel.csv --ignore speaker -o model.json
      surfrbf stats knn houses.csv --target price -k 10 --weights distance
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.local.knn import KNNClassifier, KNNRegressor

        return (KNNClassifier if classify else KNNRegressor)(**options)

    run_job(job, make, task)
