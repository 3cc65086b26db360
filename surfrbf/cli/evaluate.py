"""`surfrbf evaluate`."""

from pathlib import Path

import click

from surfrbf.cli.common import FILE, model_argument, output_option, quiet_option, threads_option
from surfrbf.cli.console import progress
from surfrbf.core.options import Options


@click.command()
@model_argument
@click.argument("points", type=FILE)
@output_option("CSV", "The table to write: x, y, z, distance, nx, ny, nz.")
@threads_option
@quiet_option
def evaluate(model: Path, points: Path, output: Path, threads: int | None, quiet: bool) -> None:
    """Measure points' signed distances from a saved surface.

    POINTS is a cloud in any format. Each of its points gets a row, in order. Distances are in the scan's units and
    negative inside; normals point outward. A point that is not finite gets NaN.

    \b
      surfrbf evaluate statue.npz rescan.ply -o deviations.csv
    """
    Options(threads=threads)
    from surfrbf.io.clouds import read_every_point
    from surfrbf.io.destinations import check_destinations

    check_destinations([model, points], table=output)
    with progress(quiet):
        from surfrbf.io.distances import write_distances
        from surfrbf.model.surface import load_surface

        surface, positions = load_surface(model), read_every_point(points)
        write_distances(positions, *surface.evaluate(positions, threads), output)
    if not quiet:
        click.echo(f"{output}: {len(positions):,} {'row' if len(positions) == 1 else 'rows'}", err=True)
