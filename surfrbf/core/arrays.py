"""Names for the array types, and the check on arrays from outside. Element types are part of a kernel's signature."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from surfrbf.errors import InputError

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

SUBSAMPLE = 20_000  # Rows enough for a mean or a median that is good to a percent.
PROBES = 2000  # Rows enough for a share that is good to a percent, where each takes a search.
NEWTON_STEPS = 5  # Enough to settle on a level set from a few spacings away.


def as_rows(values: ArrayLike, name: str, kind: DTypeLike | None, count: int | None = None) -> np.ndarray:
    """A caller's values as a C-contiguous (n, 3) array of numbers, with `count` rows if that is given.

    Masked values become NaN.
    """
    try:
        rows = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must have shape (n, 3), and their rows differ in length") from error
    if rows.dtype.kind not in "iuf":
        raise InputError(f"{name} must be numbers, not {rows.dtype}")
    if rows.ndim != 2 or rows.shape[1] != 3 or count not in (None, len(rows)):
        raise InputError(f"{name} must have shape ({'n' if count is None else count}, 3), not {rows.shape}")
    if type(values) is not np.ndarray and np.ma.is_masked(values):  # The first test spares most runs an import.
        rows = np.where(np.ma.asarray(values).mask, np.nan, rows)
    with np.errstate(over="ignore"):  # A number too large for the type is as unknown as infinity.
        return np.require(rows, kind, ["C_CONTIGUOUS", "ALIGNED"])


def slices(count: int, step: int) -> list[slice]:
    """Consecutive ranges of `count` rows, each of `step` but the last."""
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def subsample(array: np.ndarray, count: int = SUBSAMPLE) -> np.ndarray:
    """A view of up to so many rows, evenly spread."""
    return array[:: 1 + len(array) // count]


def subsample_runs(array: np.ndarray, count: int, run: int = 16) -> np.ndarray:
    """A copy of up to so many rows, in evenly spread runs. In Morton order, a run is as quick to query as one point."""
    if len(array) <= count:
        return array.copy()
    return array[(np.linspace(0, len(array) - run, count // run).astype(int)[:, None] + np.arange(run)).ravel()]
