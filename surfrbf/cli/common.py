"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

FILE = click.Path(path_type=Path, readable=False)  # The readers and writers check it, and name the cause.


def output_option(metavar: str, text: str) -> Callable:
    return click.option("-o", "--output", type=FILE, required=True, metavar=metavar, help=text)


def _classes(_: click.Context, __: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    words = [word.strip() for word in text.lower().replace("ground", "2").split(",")]
    if not all(word.isdecimal() and int(word) < 256 for word in words):
        raise click.BadParameter(f"expected LAS class numbers such as 2,6, or ground, not {text!r}")
    return [int(word) for word in words]


classes_option = click.option(
    "--classes", metavar="LIST", callback=_classes, help="Keep only these LAS classes, such as 2,6 or ground."
)
resolution_option = click.option(
    "--resolution", metavar="D", help="Side of the mesher's cells.  [default: follows the points' spacing]"
)
max_faces_option = click.option(
    "--max-faces", type=int, metavar="N", help="Simplify to at most N triangles, keeping the topology."
)
mesh_output_option = output_option("MESH", "The mesh to write: .ply, .obj, .stl, .off or .glb.")
model_argument = click.argument("model", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary.")
threads_option = click.option("--threads", type=int, metavar="N", help="Threads to use.  [default: every core]")
memory_limit_option = click.option(
    "--memory-limit", metavar="SIZE", help="Work in tiles to stay under it, as in 4GB.  [default: 75% of all]"
)
scratch_option = click.option(
    "--scratch", type=FILE, metavar="FOLDER", help="Where tiles are kept meanwhile.  [default: the mesh's]"
)


def needs_text_writer(mesh: Path) -> bool:
    """Whether the format may be written as text, whose library takes memory."""
    return mesh.suffix.lower() not in (".ply", ".glb")
