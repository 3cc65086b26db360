"""Find and convert a file's coordinates, normals and colors, whatever the tool that wrote it calls them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike, NDArray

from surfrbf.core.arrays import Bytes, Floats
from surfrbf.errors import InputError
from surfrbf.io.records import ROWS_IN_CACHE

# Spellings after `plain_name`. The first triple that a file has in full is the one read.
POINT_NAMES = (
    ("x", "y", "z"),
    *(tuple(form.format(axis) for axis in "xyz") for form in ("p{}", "pos{}", "position{}", "point{}", "{}coord")),
    ("points0", "points1", "points2"),
    *(("easting", "northing", up) for up in ("elevation", "height", "z")),
    *(("x", "y", up) for up in ("elevation", "height")),
)
NORMAL_NAMES = (("nx", "ny", "nz"), ("normalx", "normaly", "normalz"), ("normals0", "normals1", "normals2"))
COLOR_NAMES = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffusered", "diffusegreen", "diffuseblue"),
    ("rf", "gf", "bf"),
)

# A unit after a name, as in "X (m)", "X[mm]" or "x_m".
UNIT = re.compile(r" *\([^)]*\)| *\[[^]]*\]|_(?:[mc]?m|ft)\b")

BYTE_MAX = 255
SHORT_MAX = 65535


def plain_name(name: str) -> str:
    """A column's name without its case, unit and punctuation: "Normal_X" and "normal x" are the same."""
    return re.sub(r"[\W_]", "", UNIT.sub("", name.lower()))


def find_triple(names: Sequence[str], spellings: Sequence[Sequence[str]]) -> list[int]:
    """The positions in `names` of the first of the `spellings` that is all there, or an empty list."""
    plain = [plain_name(name) for name in names]
    triple = next((triple for triple in spellings if all(name in plain for name in triple)), ())
    for name in triple:
        if plain.count(name) > 1:
            raise InputError(f"more than one column is named {name}")
    return [plain.index(name) for name in triple]


def useful_columns(names: Sequence[str]) -> list[int]:
    """The positions in `names` of the coordinates, normals and colors."""
    points = find_triple(names, POINT_NAMES)
    if not points:
        raise InputError(f"it has no columns x, y and z, only: {', '.join(names) or 'none'}")
    return points + find_triple(names, NORMAL_NAMES) + find_triple(names, COLOR_NAMES)


def box_of(points: Floats, earlier: Floats | None = None) -> Floats:
    """(2, 3) the lowest and highest corner around (n, 3) points and an earlier box, whatever NaNs they have."""
    low = np.array([np.fmin.reduce(axis, initial=np.inf) for axis in points.T])
    high = np.array([np.fmax.reduce(axis, initial=-np.inf) for axis in points.T])
    return np.array([low, high] if earlier is None else [np.fmin(low, earlier[0]), np.fmax(high, earlier[1])])


def stack(columns: Sequence[NDArray], dtype: DTypeLike) -> NDArray:
    """(n,) columns as one C-contiguous (n, k) array, converted in the same pass."""
    table = np.empty((len(columns[0]), len(columns)), dtype)
    for start in range(0, len(table), ROWS_IN_CACHE):
        rows = slice(start, start + ROWS_IN_CACHE)
        for index, column in enumerate(columns):
            table[rows, index] = column[rows]
    return table


def known_normals(normals: NDArray) -> NDArray[np.float32]:
    """(n, 3) normals with each non-finite row zeroed, which is how a cloud says "unknown"."""
    normals = np.ascontiguousarray(normals, np.float32)
    finite = np.isfinite(normals)
    return normals if finite.all() else np.where(finite.all(axis=1, keepdims=True), normals, np.float32(0))


def color_bytes(colors: NDArray, full: float | None = None) -> Bytes:
    """(n, 3) colors scaled so that `full` becomes 255.

    Without `full`, the brightest value tells: formats do not say, and 16-bit fields often hold 8-bit colors.
    """
    if colors.dtype == np.uint8 and full in (None, BYTE_MAX):
        return np.ascontiguousarray(colors)
    values = np.nan_to_num(colors.astype(np.float32, order="C"), copy=False, posinf=0, neginf=0)
    values *= BYTE_MAX / (full or full_color(colors))
    return np.rint(values.clip(0, BYTE_MAX, out=values), out=values).astype(np.uint8)


def full_color(colors: NDArray) -> int:
    """The value that stands for full brightness, as far as these colors tell."""
    brightest = colors.max(initial=0, where=np.isfinite(colors) if colors.dtype.kind == "f" else True)
    is_fraction = colors.dtype.kind == "f" and brightest <= 1
    return 1 if is_fraction else BYTE_MAX if brightest <= BYTE_MAX else SHORT_MAX
