"""`surfrbf mesh`."""

from pathlib import Path

import click

from surfrbf.cli.common import max_faces_option, mesh_output_option, model_argument, quiet_option, threads_option
from surfrbf.cli.console import progress
from surfrbf.core.options import Options


@click.command()
@model_argument
@mesh_output_option
@click.option("--resolution", metavar="D", help="Side of the mesher's cells.  [default: as it was reconstructed]")
@max_faces_option
@threads_option
@quiet_option
def mesh(
    model: Path, output: Path, resolution: str | None, max_faces: int | None, threads: int | None, quiet: bool
) -> None:
    """Mesh a saved surface again, with no refit.

    Without options it gives the mesh that reconstruct wrote. A length D is in the scan's units, or a share of its
    diagonal if it ends in %.

    \b
      surfrbf mesh statue.npz --resolution 0.05% -o fine.ply
      surfrbf mesh statue.npz --max-faces 20000 -o light.glb
    """
    Options(resolution=resolution, max_faces=max_faces, threads=threads)
    from surfrbf.io import write_mesh
    from surfrbf.io.destinations import check_destinations

    check_destinations([model], mesh=output)
    with progress(quiet):
        from surfrbf.model.file import load_surface

        made = load_surface(model).mesh(resolution, max_faces, threads)
        write_mesh(made, output)
    if not quiet:
        click.echo(f"{output}: {len(made.faces):,} triangles", err=True)
