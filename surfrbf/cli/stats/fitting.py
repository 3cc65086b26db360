"""The options and the steps that every fitting command shares."""

import functools
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.common import FILE, json_option, quiet_option, threads_option
from surfrbf.cli.console import progress
from surfrbf.core.options import Options
from surfrbf.errors import InputError

if TYPE_CHECKING:
    from surfrbf.stats.core.estimator import Estimator
    from surfrbf.stats.data.table import Table

READING_OPTIONS = (
    click.option("--separator", metavar="CHAR", help="Between cells: a character, tab or space.  [default: detected]"),
    click.option("--decimal", metavar="CHAR", help="The decimal mark: . or ,  [default: detected]"),
    click.option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16.  [default: UTF-8]"),
)
_OPTIONS = (
    click.argument("data", type=FILE),
    click.option("--target", metavar="COLUMN", help="The response.  [default: y, target, response, or the last]"),
    click.option("--predictors", metavar="A,B", multiple=True, help="Use just these columns."),
    click.option("--ignore", metavar="A,B", multiple=True, help="Leave these columns out."),
    click.option("--factors", metavar="A,B", multiple=True, help="Take these columns as categories, even if numbers."),
    click.option("-o", "--output", type=FILE, metavar="MODEL", help="Save the model as JSON, for `stats predict`."),
    click.option("--plot", type=FILE, metavar="PNG", help="Draw the fit."),
    json_option,
    *READING_OPTIONS,
    threads_option,
    quiet_option,
)
task_option = click.option(
    "--task",
    type=click.Choice(["regression", "classification"]),
    help="[default: classification if the response is text or has two values]",
)


@dataclass(frozen=True)
class Job:
    """The shared options' values."""

    data: Path
    target: str | None
    predictors: tuple[str, ...]
    ignore: tuple[str, ...]
    factors: tuple[str, ...]
    output: Path | None
    plot: Path | None
    as_json: bool
    separator: str | None
    decimal: str | None
    encoding: str | None
    threads: int | None
    quiet: bool


def with_options(*options: Callable) -> Callable:
    return lambda function: functools.reduce(lambda done, option: option(done), reversed(options), function)


def fitting_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add DATA and the shared options to a command, which gets them as a Job in its first argument."""

    @functools.wraps(function)
    def command(**given: Any) -> None:  # noqa: ANN401
        function(Job(**{field.name: given.pop(field.name) for field in fields(Job)}), **given)

    return with_options(*_OPTIONS)(command)


def run_job(job: Job, make: Callable[[bool], "Estimator"], task: str | None = None) -> None:
    """Read, fit `make(classify)`, write the files and print the summary."""
    Options(threads=job.threads)
    from surfrbf.compute.threads import using_threads
    from surfrbf.io.destinations import check_destinations
    from surfrbf.stats.data.reading import read_table
    from surfrbf.stats.data.selection import choose_target, holds_classes

    check_destinations([job.data], picture=job.plot, other=job.output)
    with progress(job.quiet), using_threads(job.threads):
        table = read_table(job.data, job.separator, job.decimal, job.encoding)
        with naming(job.data):
            table = _as_asked(table, job)
            target = choose_target(table, job.target)
            model = make(holds_classes(table.columns[target]) if task is None else task == "classification")
            model.fit(table, target, predictors=_named(table, job.predictors) or None)
        summary = model.summary()
        if job.output:
            model.save(job.output)
        if job.plot:
            model.plot(job.plot)
    if job.as_json or not job.quiet:
        click.echo(json.dumps(summary.facts) if job.as_json else str(summary))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _as_asked(table: "Table", job: Job) -> "Table":
    from surfrbf.stats.data.table import Table

    ignored, factors = _named(table, job.ignore), _named(table, job.factors)
    kept = {name: column for name, column in table.columns.items() if name not in ignored}
    if not kept:
        raise InputError("--ignore leaves no column")
    return Table({name: column.labeled() if name in factors else column for name, column in kept.items()}, table.rows)


def _named(table: "Table", lists: tuple[str, ...]) -> list[str]:
    """The columns in lists with commas. A name may itself hold one."""
    return [table.find(name) for text in lists for name in ([text] if text in table.columns else text.split(","))]
