"""`surfrbf stats predict`."""

from pathlib import Path

import click

from surfrbf.cli.common import FILE, model_argument, output_option, quiet_option, threads_option
from surfrbf.cli.console import progress
from surfrbf.cli.stats.fitting import READING_OPTIONS, naming, with_options
from surfrbf.core.options import Options


@click.command("predict")
@model_argument
@click.argument("data", type=FILE)
@output_option("CSV", "The table to write.")
@with_options(*READING_OPTIONS, threads_option, quiet_option)
def command(model: Path, data: Path, output: Path, threads: int | None, quiet: bool, **reading: str | None) -> None:
    """Predict new rows from a saved model.

    Columns are matched by name. Each row of DATA gets a row, in order, which is empty if a predictor is missing or has
    a level that the model has not seen. Classifiers add each class's probability; a GAM adds se_link and a 95% band.

    \b
      surfrbf stats predict model.json new.csv -o predictions.csv
    """
    Options(threads=threads)
    from surfrbf.compute.threads import using_threads
    from surfrbf.io.destinations import check_destinations
    from surfrbf.stats.data.predictions import count_empty, write_predictions
    from surfrbf.stats.data.reading import read_table
    from surfrbf.stats.loading import blaming_model, load_model

    check_destinations([model, data], table=output)
    with progress(quiet), using_threads(threads):
        estimator, table = load_model(model), read_table(data, **reading, every_row=True)
        with blaming_model(model), naming(data):
            columns = estimator.predict_columns(table)
        write_predictions(columns, output)
    if not quiet:
        empty = count_empty(columns["prediction"])
        gaps = f", {empty:,} without a prediction" if empty else ""
        click.echo(f"{output}: {table.rows:,} {'row' if table.rows == 1 else 'rows'}{gaps}", err=True)
