"""`surfrbf stats kernel`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.distance import bandwidth_option, scaling_option
from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


@click.command("kernel")
@fitting_options
@task_option
@bandwidth_option
@scaling_option
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit a Nadaraya–Watson kernel regression.

    A prediction is the mean response, weighted by a Gaussian of the distance to each row.

    \b
      surfrbf stats kernel curve.csv --plot curve.png
      surfrbf stats kernel curve.csv --bandwidth 2.5 --scaling none
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.local.kernel import KernelClassifier, KernelRegressor

        return (KernelClassifier if classify else KernelRegressor)(**options)

    run_job(job, make, task)
