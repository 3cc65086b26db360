"""What a user may ask for, checked before any work starts."""

import math
import re
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path

from surfrbf.errors import OptionError

Length = float | str  # In the scan's units, or text such as "0.1%": a share of the scan's diagonal.
TRIANGLES_PER_POINT = 4  # The most by default.
FEWEST_TRIANGLES = 200_000  # Small clouds get this budget: their surface is smoother than their spacing.
MOST_THREADS = 1024
MOST_SMOOTHING = 1e6
FEWEST_FACES, MOST_FACES = 4, 10**12  # A tetrahedron, and more than any memory holds.


@dataclass(frozen=True)
class Options:
    """None leaves a choice to the data. The fields are those of `surfrbf.reconstruct`."""

    accuracy: Length | None = None
    resolution: Length | None = None
    smoothing: float = 1.0
    closed: bool | None = None
    viewpoint: tuple[float, float, float] | None = None
    threads: int | None = None
    max_faces: int | None = None
    memory_limit: str | int | None = None
    scratch: str | Path | None = None
    scheduler: str | None = None
    fill: Length | None = None

    def __post_init__(self) -> None:
        in_units(self.accuracy, 1.0, "accuracy")
        in_units(self.resolution, 1.0, "resolution")
        in_units(self.fill, 1.0, "fill")
        if not (isinstance(self.smoothing, Real) and 0 <= float(self.smoothing) <= MOST_SMOOTHING):
            raise OptionError(f"smoothing must be from 0 to {MOST_SMOOTHING:,.0f}, not {self.smoothing}")
        if self.closed not in (None, True, False):
            raise OptionError(f"closed must be True, False or None, not {self.closed!r}")
        if self.threads is not None and self.threads not in range(1, MOST_THREADS + 1):
            raise OptionError(f"threads must be from 1 to {MOST_THREADS}, not {self.threads}")
        if self.viewpoint is not None and (len(self.viewpoint) != 3 or not all(map(math.isfinite, self.viewpoint))):
            raise OptionError(f"viewpoint must be three finite numbers, not {self.viewpoint}")
        faces = self.max_faces
        if faces is not None and not (isinstance(faces, Integral) and FEWEST_FACES <= int(faces) <= MOST_FACES):
            raise OptionError(f"max faces must be a whole number from {FEWEST_FACES} to {MOST_FACES:,}, not {faces!r}")
        if not isinstance(self.scratch, str | PathLike | None):
            raise OptionError(f"scratch must be the path of a folder, not {self.scratch!r}")


def in_units(length: Length | None, diagonal: float, name: str) -> float | None:
    """A length in the scan's units."""
    if length is None:
        return None
    text = str(length).strip()
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise OptionError(f"{name} must be a positive length, such as 0.002 or 0.1%, not {length!r}")
    return value * diagonal / 100 if text.endswith("%") else value


def in_bytes(size: str) -> int:
    """A size such as 4GB or 1.5 GiB."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d*)?|\.\d+) *(?:([kmgt])(i?))?b?", size.strip().lower())
    if found is None:
        raise OptionError(f"memory limit must be a size such as 4GB or 800MiB, not {size!r}")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))
