"""Names for the array types, and the check on arrays from outside. Element types are part of a kernel's signature."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from surfrbf.compute.threads import in_pieces
from surfrbf.errors import InputError

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

_TAKEN = 1 << 16  # Rows: a few tenths of a millisecond.


def as_rows(values: ArrayLike, name: str, kind: DTypeLike | None, count: int | None = None) -> np.ndarray:
    """A caller's values as a C-contiguous (n, 3) array of numbers, with `count` rows if that is given."""
    try:
        rows = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must have shape (n, 3), and their rows differ in length") from error
    if rows.dtype.kind not in "iuf":
        raise InputError(f"{name} must be numbers, not {rows.dtype}")
    if rows.ndim != 2 or rows.shape[1] != 3 or count not in (None, len(rows)):
        raise InputError(f"{name} must have shape ({'n' if count is None else count}, 3), not {rows.shape}")
    return np.ascontiguousarray(rows, kind)


def slices(count: int, step: int) -> list[slice]:
    """Consecutive ranges of `count` rows, each of `step` but the last."""
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def take_rows(array: np.ndarray, chosen: slice | np.ndarray) -> np.ndarray:
    """`array[chosen]`, on all threads. NumPy's own indexing is several times slower for rows of three."""
    if isinstance(chosen, slice):
        return array[chosen]
    taken = np.empty((len(chosen), *array.shape[1:]), array.dtype)
    in_pieces(lambda a, b: array.take(chosen[a:b], 0, taken[a:b], "clip"), len(chosen), _TAKEN)
    return taken
