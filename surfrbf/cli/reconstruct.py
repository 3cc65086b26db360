"""`surfrbf reconstruct`."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surfrbf.cli.common import (
    FILE,
    classes_option,
    json_option,
    max_faces_option,
    memory_limit_option,
    mesh_output_option,
    needs_text_writer,
    quiet_option,
    resolution_option,
    scratch_option,
    threads_option,
)
from surfrbf.cli.console import progress
from surfrbf.core.options import Options
from surfrbf.errors import AccuracyError

if TYPE_CHECKING:
    from surfrbf.compute.tiling import Tiling
    from surfrbf.pipeline.report import Report
    from surfrbf.pipeline.stages import Reconstruction


@click.command()
@click.argument("scans", metavar="SCAN...", type=FILE, nargs=-1, required=True)
@mesh_output_option
@click.option("--accuracy", metavar="D", help="How far a point may be from the surface.  [default: the noise]")
@resolution_option
@max_faces_option
@click.option(
    "--smoothing", type=float, default=1.0, metavar="S", help="Times the automatic strength; 0 follows every point."
)
@click.option("--closed/--open", default=None, help="Force a solid, or a surface that ends with the data.")
@click.option("--fill", metavar="D", help="The widest gap to bridge in a scene.  [default: 12 spacings]")
@click.option("--viewpoint", type=float, nargs=3, metavar="X Y Z", help="Where the scanner stood; a scene faces it.")
@classes_option
@click.option("--save-model", type=FILE, metavar="MODEL", help="Keep the surface, for mesh, evaluate and slice.")
@click.option("--preview", type=FILE, metavar="PNG", help="Draw the mesh, its bridged surface, and a section.")
@memory_limit_option
@scratch_option
@click.option("--scheduler", metavar="ADDRESS", help="Run the tiles on the Dask cluster of this scheduler.")
@json_option
@threads_option
@quiet_option
def reconstruct(
    scans: tuple[Path, ...],
    output: Path,
    classes: list[int] | None,
    save_model: Path | None,
    preview: Path | None,
    scratch: Path | None,
    as_json: bool,
    quiet: bool,
    **settings: Any,  # noqa: ANN401
) -> None:
    """Turn point clouds into one mesh. No option is needed.

    A length D is in the scan's units, or a share of its diagonal if it ends in %.

    \b
      surfrbf reconstruct scan.ply -o mesh.ply
      surfrbf reconstruct tile*.laz --classes ground --resolution 0.5 -o terrain.ply
    """
    started = time.perf_counter()
    options = Options(**settings, scratch=scratch or output.resolve().parent)
    from surfrbf.compute.resources import Resources
    from surfrbf.io.destinations import check_destinations
    from surfrbf.pipeline.files import reconstruct_files

    resources = Resources(options, with_extras=bool(preview) or needs_text_writer(output))
    check_destinations(scans, mesh=output, picture=preview, other=save_model, folder=scratch)
    with progress(quiet), resources:
        result, tiling = reconstruct_files(resources, scans, classes)
        _write(result, tiling, output, save_model, preview, options.threads)
        report = result.report
        del result  # This unmaps the scratch files, before they are deleted.
    seconds = time.perf_counter() - started
    if not quiet:
        click.echo(_summary(report, output, seconds), err=True)
    if as_json:
        click.echo(json.dumps(asdict(report) | {"seconds": round(seconds, 3)}))
    if report.accuracy_met is False:
        raise AccuracyError(f"{output}: written, but accuracy {report.accuracy:.3g} is not met: {_shortfall(report)}")


def _shortfall(report: "Report") -> str:
    from_mesh = f"99.9% are within {report.p999_error:.3g} of the mesh"
    if not report.points_missed:
        return f"0 points miss the surface, but the triangles are too coarse: {from_mesh}"
    return (
        f"{report.points_missed:,} of {report.points_used:,} points are farther from the surface "
        f"(up to {report.max_residual:.3g}), and {from_mesh}"
    )


def _write(
    result: "Reconstruction",
    tiling: "Tiling",
    mesh: Path,
    model: Path | None,
    preview: Path | None,
    threads: int | None,
) -> None:
    from surfrbf.io import write_mesh

    write_mesh(result, mesh)
    if model:
        from surfrbf.model.file import save_parts

        save_parts(result.surface, model, tiling)
    if preview:
        from surfrbf.draw.preview import draw_preview
        from surfrbf.io.pictures import write_picture

        write_picture(draw_preview(result, mesh.name, threads), preview)


def _summary(report: "Report", output: Path, seconds: float) -> str:
    counts = {"not finite": report.invalid, "duplicate": report.duplicates, "stray": report.strays}
    dropped = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    shape = "closed object" if report.closed else "open scene"
    size = f"area {report.area:.6g}" if report.volume is None else f"watertight, volume {report.volume:.6g}"
    parts = f"{report.parts:,} part{'' if report.parts == 1 else 's'}"
    cavities = f"{report.cavities:,} cavit{'y' if report.cavities == 1 else 'ies'}"
    rounded = f"\n  coordinates: rounded to single precision, in steps of {report.rounding or 0:.3g}; taken as noise"
    return (
        f"{output}: {shape}, {report.triangles:,} triangles, {size}, in {seconds:.1f} s\n"
        f"  surface: {parts}, {cavities}, genus {report.genus:,}; {report.bridged:.1%} of the area is bridged\n"
        f"  points: {report.points_used:,} used" + (f"; dropped {dropped}" if dropped else "") + "\n"
        f"  distance from the mesh: mean {report.mean_error:.3g}, 99.9% within {report.p999_error:.3g}"
    ) + (rounded if report.rounding else "")
