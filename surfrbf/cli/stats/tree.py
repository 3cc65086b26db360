"""`surfrbf stats tree`."""

from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.fitting import Job, fitting_options, run_job, task_option

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator


@click.command("tree")
@fitting_options
@task_option
@click.option("--complexity", type=float, help="The share of the error that a leaf must remove.  [default: by CV]")
@click.option("--min-leaf", type=int, help="The fewest rows in a leaf.  [default: 5 for numbers, 1 for classes]")
@click.option("--max-depth", type=int, default=30, help="The most splits from the root to a leaf.  [default: 30]")
@click.option("--folds", type=int, help="Of the cross-validation.  [default: 10]")
def command(job: Job, task: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit a regression or classification tree (CART).

    It grows a full tree, prunes it by cross-validation, and prints its rules.

    \b
      surfrbf stats tree data.csv --plot tree.png -o model.json
      surfrbf stats tree data.csv --max-depth 3
    """

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.tree.estimators import TreeClassifier, TreeRegressor

        return (TreeClassifier if classify else TreeRegressor)(**options)

    run_job(job, make, task)
