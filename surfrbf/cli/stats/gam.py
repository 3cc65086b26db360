"""`surfrbf stats gam`, which is also `surfrbf fit-gam`."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.stats.fitting import Job, fitting_options, run_job
from surfrbf.errors import OptionError

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator

_LONG_FILE_BYTES = 20_000_000  # About here, a fit starts to use compiled kernels.


@click.command("gam")
@fitting_options
@click.option("--formula", metavar="F", help="In mgcv's notation.  [default: a term for each column]")
@click.option(
    "--family",
    type=click.Choice(["gaussian", "binomial", "poisson", "quasipoisson"], case_sensitive=False),
    help="[default: follows the response]",
)
@click.option(
    "--link",
    type=click.Choice(["identity", "logit", "probit", "log"], case_sensitive=False),
    help="[default: the family's usual one]",
)
@click.option("--offset", metavar="TERM", help="Add this to the linear predictor, such as 'log(exposure)'.")
@click.option(
    "--method",
    type=click.Choice(["reml", "gcv", "backfit"], case_sensitive=False),
    default="reml",
    help="How smoothness is chosen; backfit takes it from --df.  [default: reml]",
)
@click.option("--df", type=float, help="With backfit: each smooth's degrees of freedom; 1 is a line.  [default: 4]")
def command(job: Job, family: str | None, **options: Any) -> None:  # noqa: ANN401
    """Fit a generalized additive model to a table.

    With no options, numeric columns get smooths, text columns become factors, and the family follows the response.

    \b
      surfrbf fit-gam data.csv --plot effects.png -o model.json
      surfrbf fit-gam claims.csv --formula 'n ~ s(age) + region + offset(log(years))'
    """
    from surfrbf.stats.models.gam.formula import parse_formula

    if options["formula"] is not None:
        if job.predictors:
            raise OptionError("--formula names the predictors, so leave out --predictors")
        response = parse_formula(options["formula"]).response
        if response and job.target and job.target.casefold() != response.column.casefold():
            raise OptionError(f"--target is {job.target!r}, but the formula's response is {response.column!r}")
        job = replace(job, target=response.column if response else job.target)

    def make(classify: bool) -> "Estimator":
        from surfrbf.stats.models.gam.estimators import GAMClassifier, GAMRegressor

        if classify and family in (None, "binomial") and options["link"] in (None, "logit", "probit"):
            return GAMClassifier(**options)
        return GAMRegressor(family=family, **options)

    with suppress(OSError):
        if job.data.stat().st_size > _LONG_FILE_BYTES:
            _import_meanwhile()
    run_job(job, make)


def _import_meanwhile() -> None:
    """Load what a long table's fit needs while the table is parsed, which leaves the interpreter idle."""
    import_module("surfrbf.stats.data.reading")
    import_module("surfrbf.stats.models.gam.estimators")
    Thread(target=import_module, args=["surfrbf.stats.models.gam.sparse_design"]).start()
