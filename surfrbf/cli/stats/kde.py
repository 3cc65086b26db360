"""`surfrbf stats kde`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.distance import bandwidth_option, scaling_option
from surfrbf.cli.stats.fitting import Job, fitting_options, run_job

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


@click.command("kde")
@fitting_options
@bandwidth_option
@click.option("--priors", metavar="A=1,B=3", help="Each class's weight, or equal.  [default: its share of the rows]")
@scaling_option
def command(job: Job, **options: Any) -> None:  # noqa: ANN401
    """Classify by a kernel density for each class.

    \b
      surfrbf stats kde pima.csv --plot densities.png
      surfrbf stats kde pima.csv --priors No=0.9,Yes=0.1 -o model.json
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.local.kde import KDEClassifier

        return KDEClassifier(**options)

    run_job(job, make, "classification")
