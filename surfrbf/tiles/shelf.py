"""Arrays in the files of a scratch folder. They are mapped, so the kernels take them like any others."""

import itertools
import mmap
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from surfrbf.compute.maps import FileMap
from surfrbf.errors import OutputError


class Column:
    """A file that rows are added to."""

    def __init__(self, path: Path, like: np.ndarray, count: int = 0) -> None:
        self.path, self.kind, self.shape, self.count = path, like.dtype, like.shape[1:], count

    def add(self, rows: np.ndarray) -> slice:
        """Returns where they now stand."""
        with _explained(self.path.parent.parent), self.path.open("ab") as stream:
            stream.write(np.ascontiguousarray(rows, self.kind).reshape(-1).view(np.uint8).data)
        self.count += len(rows)
        return slice(self.count - len(rows), self.count)

    def mapped(self) -> np.ndarray:
        return map_array(str(self.path), self.kind, (self.count, *self.shape))


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder, self._names = folder, itertools.count()

    def column(self, like: np.ndarray) -> Column:
        """An empty column for such rows."""
        return Column(self.folder / str(next(self._names)), like)


class Table:
    """Named columns, each made by its first rows."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf, self.columns = shelf, dict[str, Column]()

    def add(self, **arrays: np.ndarray | None) -> dict[str, slice]:
        for name, rows in arrays.items():
            if rows is not None and name not in self.columns:
                self.columns[name] = self.shelf.column(rows)
        return {name: self.columns[name].add(rows) for name, rows in arrays.items() if rows is not None}

    def count(self, name: str) -> int:
        return self.columns[name].count if name in self.columns else 0

    def mapped(self) -> dict[str, Any]:
        return {name: column.mapped() for name, column in self.columns.items()}


@contextmanager
def scratch_shelf(parent: Path) -> Iterator[Shelf]:
    """A private folder in `parent`, which is removed however the block ends."""
    with _explained(parent):
        folder = Path(tempfile.mkdtemp(prefix=".surfrbf-scratch-", dir=parent)).resolve()
    try:
        yield Shelf(folder)
    finally:
        try:
            shutil.rmtree(folder, ignore_errors=True)
        finally:  # A second Ctrl-C must not leave half of it.
            shutil.rmtree(folder, ignore_errors=True)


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


def discard(*arrays: np.ndarray | None) -> None:
    """Delete these arrays' files. Their space is free once the last view of them is gone."""
    for array in arrays:
        if array is not None and (mapped := map_of(array)) is not None:
            Path(mapped.path).unlink(missing_ok=True)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise OutputError(f"{folder}: cannot write scratch files: {cause}; --scratch names another folder") from error
