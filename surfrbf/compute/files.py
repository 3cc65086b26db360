"""An array store in the files of a scratch folder. They are mapped, so the kernels take them like any array."""

import itertools
import mmap
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from surfrbf.compute.maps import FOLIO, FileMap, once_unmapped
from surfrbf.compute.store import Column, Store
from surfrbf.core.arrays import slices
from surfrbf.errors import OutputError

_TRIANGLE_BYTES = 100  # In the patches, the stitched mesh and the output.
_MOST_TRIANGLES = 3.9e9  # Their vertices' indices are 32-bit.


class _FileColumn(Column):
    def __init__(self, path: Path, like: np.ndarray, count: int = 0) -> None:
        super().__init__(like, count)
        self.path, self.shape = path, like.shape[1:]

    def array(self) -> np.ndarray:
        return map_array(str(self.path), self.kind, (self.count, *self.shape))

    def _write(self, rows: np.ndarray) -> None:
        with _explained(self.path.parent.parent), self.path.open("ab") as stream:
            data = np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data
            stream.writelines(data[part] for part in slices(len(data), FOLIO))


class FileStore(Store):
    name = "the scratch folder"

    def __init__(self, folder: Path) -> None:
        self.folder, self._names = folder, itertools.count()

    def reserve(self, points: int) -> None:
        """Files never overflow."""

    def expect(self, triangles: float) -> None:
        """Files never overflow."""

    def triangle_room(self) -> float:
        return min(shutil.disk_usage(self.folder).free / _TRIANGLE_BYTES, _MOST_TRIANGLES)

    def column(self, like: np.ndarray) -> Column:
        return _FileColumn(self.folder / str(next(self._names)), like)

    def extended(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if (mapped := map_of(array)) is None:
            return super().extended(array, rows)
        column = _FileColumn(Path(mapped.path), array, len(array))
        column.add(rows)
        return column.array()

    def discard(self, *arrays: np.ndarray | None) -> None:
        for array in arrays:
            if array is not None and (mapped := map_of(array)) is not None and Path(mapped.path).parent == self.folder:
                once_unmapped(Path(mapped.path), partial(_delete, Path(mapped.path)))


@contextmanager
def scratch_store(parent: Path) -> Iterator[FileStore]:
    """A private folder in `parent`, which is removed however the block ends.

    Arrays that outlive the block stay valid. Windows refuses to delete their files, and NFS the folder that held them,
    so there the rest goes with the last of those arrays.
    """
    with _explained(parent):
        folder = Path(tempfile.mkdtemp(prefix=".surfrbf-scratch-", dir=parent)).resolve()
    remove = partial(shutil.rmtree, folder, ignore_errors=True)
    try:
        yield FileStore(folder)
    finally:
        try:
            once_unmapped(folder, remove)
            remove()
        finally:  # A second Ctrl-C must not leave half of it.
            remove()


def map_array(path: str, kind: np.dtype, shape: tuple[int, ...], offset: int = 0) -> np.ndarray:
    """Writable, since numba would compile every kernel again for a read-only array."""
    if 0 in shape:
        return np.empty(shape, kind)
    with Path(path).open("r+b") as stream:
        return np.ndarray(shape, kind, FileMap(stream, mmap.ACCESS_WRITE), offset)


def map_of(array: np.ndarray) -> FileMap | None:
    """The file that an array is a view of."""
    owner = array.base
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, FileMap) else None


def _delete(path: Path) -> None:
    with suppress(OSError):  # It may have gone with its folder. If a worker still maps it, it will.
        path.unlink()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise OutputError(f"{folder}: cannot write scratch files: {cause}; --scratch names another folder") from error
