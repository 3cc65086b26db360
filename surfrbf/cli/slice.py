"""`surfrbf slice`."""

import math
from pathlib import Path

import click

from surfrbf.cli.common import model_argument, output_option, quiet_option, threads_option
from surfrbf.cli.console import progress
from surfrbf.core.options import Options
from surfrbf.errors import OptionError


@click.command("slice")
@model_argument
@output_option("PNG", "The picture to write.")
@click.option(
    "--axis",
    type=click.Choice(["x", "y", "z"], case_sensitive=False),
    help="The axis that the cut crosses.  [default: an object's shortest, a scene's second longest]",
)
@click.option(
    "--at",
    "position",
    metavar="P",
    help="Where: a coordinate, or a share of the scan's extent such as 25%.  [default: its median point]",
)
@threads_option
@quiet_option
def slice_command(
    model: Path, output: Path, axis: str | None, position: str | None, threads: int | None, quiet: bool
) -> None:
    """Draw a cut through a saved surface's distance field.

    \b
      surfrbf slice statue.npz -o cut.png
      surfrbf slice statue.npz --axis z --at 1.25 -o waist.png
    """
    Options(threads=threads)
    at, is_share = _parse(position)
    from surfrbf.io.destinations import check_destinations

    check_destinations([model], picture=output)
    with progress(quiet):
        from surfrbf.draw.section import draw_section
        from surfrbf.io.pictures import write_picture
        from surfrbf.model.section import choose_plane, take_section
        from surfrbf.model.surface import load_surface

        surface = load_surface(model)
        section = take_section(surface, *choose_plane(surface, axis, at, is_share), threads)
        write_picture(draw_section(section, model.name), output)
    if not quiet:
        click.echo(f"{output}: the cut at {section.label}", err=True)


def _parse(position: str | None) -> tuple[float | None, bool]:
    """The number, and whether it is a share."""
    if position is None:
        return None, False
    try:
        if math.isfinite(number := float(position.removesuffix("%"))):
            return (number / 100, True) if position.endswith("%") else (number, False)
    except ValueError:
        pass
    raise OptionError(f"--at must be a coordinate or a share, such as -1.5 or 25%, not {position!r}")
