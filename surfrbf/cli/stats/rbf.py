"""`surfrbf stats rbf`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.distance import scaling_option
from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


def _choice(*words: str) -> click.Choice:
    return click.Choice(words, case_sensitive=False)


@click.command("rbf")
@fitting_options
@task_option
@click.option(
    "--kernel",
    type=_choice("gaussian", "multiquadric", "inverse-multiquadric", "linear"),
    help="linear is ridge regression.  [default: gaussian; with --solver exact, multiquadric]",
)
@click.option("--normalize", is_flag=True, help="Renormalize the bases, so that they sum to 1 everywhere.")
@click.option(
    "--centers",
    type=_choice("all", "random", "kmeans", "greedy"),
    help="Where they go.  [default: all up to 1,000 points, then random]",
)
@click.option("--n-centers", type=int, metavar="N", help="[default: up to 1,000; with --train, up to 40]")
@click.option(
    "--width",
    type=float,
    help="In standard deviations, or the units of the data with --scaling none.  [default: chosen from the data]",
)
@click.option(
    "--solver",
    type=_choice("regularized", "ridge", "svd", "exact"),
    help="For the weights: penalized by the kernel matrix of the centers, or by their squares; by a truncated SVD; or "
    "through every point.  [default: regularized]",
)
@click.option("--lambda", "penalty", type=float, help="Weight of the penalty.  [default: by GCV]")
@click.option("--rank", type=int, help="Where the SVD is truncated.  [default: by GCV]")
@click.option(
    "--train",
    type=_choice("weights", "centers", "widths", "covariances"),
    help="Refine by gradient: this, and what stands before it in the list.",
)
@click.option("--steps", type=int, default=300, help="The most steps of --train.  [default: 300]")
@click.option("--seed", type=int, default=0, help="For the centers.  [default: 0]")
@scaling_option
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit a network of radial basis functions, for regression or classification.

    \b
      surfrbf stats rbf data.csv -o model.json
      surfrbf stats rbf samples.csv --solver exact --kernel multiquadric
      surfrbf stats rbf data.csv --n-centers 12 --train covariances
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.rbf.estimators import RBFClassifier, RBFRegressor

        return (RBFClassifier if classify else RBFRegressor)(**options)

    run_job(job, make, task)
