"""The arrays of a model file, and the values that each may hold. docs/models.md says what they mean."""

from typing import NamedTuple

import numpy as np

from surfrbf.core.options import FEWEST_FACES, MOST_FACES
from surfrbf.errors import InputError

VERSION_KEY, VERSION = "surfrbf_surface", 3
_HUGE = 1e300  # Sums of a few such lengths stay finite.
_NEAR = 1e3  # In the unit cube's coordinates: nothing of a surface lies farther out.
_WEIGHTY = 1e25  # A sum of such coefficients stays finite in single precision.
_SMALL = 1e-30  # Positive in single precision.
_TINY_CELL = 1e-12  # A cell's area, too, stays positive in single precision.
_FEWEST_TRIANGLES = 1000  # The mesher would never get under a budget of nothing.
_UNIT_RATIO = 1e9  # No two units of length that surveys use differ by more.
_MOST = 2**31 - 1  # Indices are 32-bit.


class Entry(NamedTuple):
    """A name in `shape` is a length that arrays share. The arrays of an optional `group` come all or none."""

    kind: str
    shape: tuple[int | str, ...]
    low: float
    high: float
    group: str | None = None


LAYOUT = {
    VERSION_KEY: Entry("<i8", (), 1, VERSION),
    "corner": Entry("<f8", (3,), -_HUGE, _HUGE),
    "side": Entry("<f8", (), 1 / _HUGE, _HUGE),
    "diagonal": Entry("<f8", (), 1 / _HUGE, _HUGE),
    "support": Entry("<f8", (), 1, 2),
    "root": Entry("<f8", (4,), -_NEAR, _NEAR),
    "splits": Entry("u1", ("nodes",), 0, 1),
    "block_middles": Entry("<f8", ("blocks", 3), -_NEAR, _NEAR),
    "block_linear": Entry("<f4", ("blocks", 4), -_WEIGHTY, _WEIGHTY),
    "block_counts": Entry("<u2", ("blocks",), 0, _MOST),
    "centers": Entry("<f4", ("centers", 4), -_WEIGHTY, _WEIGHTY),
    "guide_points": Entry("<f4", ("guides", 3), -_NEAR, _NEAR),
    "guide_remainders": Entry("<f8", ("guides", 3), -1, 1, "guide_remainders"),
    "guide_areas": Entry("<f4", ("guides",), 0, _NEAR**2),
    "guide_sizes": Entry("<f4", ("guides",), _TINY_CELL, _NEAR),
    "guide_stride": Entry("<i8", (), 1, _MOST),
    "guide_budget": Entry("<i8", (), _FEWEST_TRIANGLES, 2**53),
    "resolution": Entry("<f8", (), 1 / _HUGE, _HUGE, "resolution"),
    "max_faces": Entry("<i8", (), FEWEST_FACES, MOST_FACES, "max_faces"),
    "height_scale": Entry("<f8", (), 1 / _UNIT_RATIO, _UNIT_RATIO, "height_scale"),
    "outline_points": Entry("<f8", ("samples", 3), -_NEAR, _NEAR, "outline"),
    "outline_spacings": Entry("<f4", ("samples",), _SMALL, _NEAR, "outline"),
    "outline_fill": Entry("<f8", (), 0, np.inf, "outline_fill"),
    "outline_openings": Entry("<f8", ("openings", 3), -_NEAR, _NEAR, "outline_openings"),
    "outline_sag": Entry("<f8", (), _SMALL, _NEAR, "outline_sag"),
    "palette_points": Entry("<f8", ("colors", 3), -_NEAR, _NEAR, "palette"),
    "palette_colors": Entry("u1", ("colors", 3), 0, 255, "palette"),
}


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: {complaint}")


def check_layout(arrays: dict[str, np.ndarray]) -> None:
    """Raise InputError unless these are the arrays of a model, each of its type and shape and within its range."""
    version = arrays.get(VERSION_KEY)
    if version is None:
        raise InputError("not a surface model; make one with `surfrbf reconstruct --save-model`")
    if version.shape == () and version.dtype.kind == "i" and version > VERSION:
        raise InputError(f"the model has version {version}, and this surfrbf reads up to {VERSION}; upgrade surfrbf")
    groups, lengths = {None, *(LAYOUT[name].group for name in arrays)}, dict[str, int]()
    for name, entry in LAYOUT.items():
        if entry.group in groups:
            require(name in arrays, f"{name} is missing")
            _check_array(name, arrays[name], entry, lengths)


def _check_array(name: str, array: np.ndarray, entry: Entry, lengths: dict[str, int]) -> None:
    require(array.dtype == entry.kind and array.ndim == len(entry.shape), f"{name} has the wrong type")
    for wanted, found in zip(entry.shape, array.shape, strict=True):
        length = lengths.setdefault(wanted, found) if isinstance(wanted, str) else wanted
        require(found == length <= _MOST, f"{name} has the wrong shape")
    in_range = not array.size or entry.low <= float(array.min()) <= float(array.max()) <= entry.high
    require(in_range, f"{name} holds an impossible value")
