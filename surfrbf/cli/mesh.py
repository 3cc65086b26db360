"""`surfrbf mesh`."""

from pathlib import Path
from typing import Any

import click

from surfrbf.cli.common import (
    max_faces_option,
    memory_limit_option,
    mesh_output_option,
    model_argument,
    needs_text_writer,
    quiet_option,
    scratch_option,
    threads_option,
)
from surfrbf.cli.console import progress
from surfrbf.core.options import Options


@click.command()
@model_argument
@mesh_output_option
@click.option("--resolution", metavar="D", help="Side of the mesher's cells.  [default: as it was reconstructed]")
@max_faces_option
@memory_limit_option
@scratch_option
@threads_option
@quiet_option
def mesh(model: Path, output: Path, scratch: Path | None, quiet: bool, **settings: Any) -> None:  # noqa: ANN401
    """Mesh a saved surface again, with no refit.

    Without options it gives the mesh that reconstruct wrote. A length D is in the scan's units, or a share of its
    diagonal if it ends in %.

    \b
      surfrbf mesh statue.npz --resolution 0.05% -o fine.ply
      surfrbf mesh statue.npz --max-faces 20000 -o light.glb
    """
    options = Options(**settings, scratch=scratch or output.resolve().parent)
    from surfrbf.compute.resources import Resources
    from surfrbf.io import write_mesh
    from surfrbf.io.destinations import check_destinations

    resources = Resources(options, with_extras=needs_text_writer(output))
    check_destinations([model], mesh=output, folder=scratch)
    with progress(quiet), resources:
        from surfrbf.model.surface import mesh_model

        made = mesh_model(resources, model)
        write_mesh(made, output)
        triangles = len(made.faces)
        del made  # This unmaps the scratch files, before they are deleted.
    if not quiet:
        click.echo(f"{output}: {triangles:,} triangles", err=True)
