"""Checks all of a command's outputs before its work starts."""

import os
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from surfrbf.errors import OutputError
from surfrbf.io.meshes import check_mesh_output
from surfrbf.io.output import check_output


def check_destinations(
    inputs: Sequence[Path],
    *,
    mesh: Path | None = None,
    picture: Path | None = None,
    table: Path | None = None,
    other: Path | None = None,
    folder: Path | None = None,
) -> None:
    """Raise OutputError unless each can be written, has the suffix of its kind, and is no input or other output."""
    outputs = [path for path in (mesh, picture, table, other) if path]
    for path in outputs:
        (check_mesh_output if path is mesh else check_output)(path, inputs)
    for first, second in combinations(outputs, 2):
        if _identity(first) == _identity(second):
            raise OutputError(f"{second}: would overwrite the other output, {first}")
    if folder and not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise OutputError(f"{folder}: is not a folder that can be written")
    for named, suffix in ((picture, ".png"), (table, ".csv")):
        if named and named.suffix.lower() != suffix:
            raise OutputError(f"{named}: the name must end in {suffix}")


def _identity(path: Path) -> str:
    """Letter case is ignored, as some file systems do."""
    return os.path.realpath(path).casefold()
