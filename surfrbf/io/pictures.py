"""Figures to PNG files."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure

from surfrbf.io.output import replacing

_COMPRESSION = 3  # Of 9: quick to write, and nearly as small.


def write_picture(figure: Figure, path: str | Path) -> None:
    """Whole or not at all. Raises OutputError."""
    with replacing(path) as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A file's name may be in any script.
        figure.savefig(stream, format="png", dpi="figure", pil_kwargs={"compress_level": _COMPRESSION})
