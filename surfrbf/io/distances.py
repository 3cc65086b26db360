"""Points with their signed distances and normals, to a CSV file."""

from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.io.output import replacing
from surfrbf.io.text_output import write_rows

_COLUMNS = ("x", "y", "z", "distance", "nx", "ny", "nz")


def write_distances(points: Floats, distances: Floats, normals: Floats, path: str | Path) -> None:
    """Whole or not at all. Raises OutputError."""
    with replacing(path) as stream:
        stream.write(f"{','.join(_COLUMNS)}\n".encode())
        write_rows(stream, ",".join(["{}"] * len(_COLUMNS)), [points, distances[:, None], normals.astype(np.float32)])
