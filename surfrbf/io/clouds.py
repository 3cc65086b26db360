"""Choose the reader for a file, and put the file's name on whatever goes wrong."""

import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from surfrbf.core.arrays import slices
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.merge import merge_clouds

# Suffix to the module of `formats` whose `read` takes it.
_READERS = {
    **{f".{name}": name for name in ("ply", "pcd", "ptx", "las", "e57", "obj", "off", "stl")},
    ".laz": "las",
    **dict.fromkeys((".xyz", ".csv", ".asc", ".txt", ".pts", ".tsv", ".xyzn", ".xyzrgb", ".pwn"), "xyz"),
}
CLOUD_SUFFIXES = tuple(sorted(_READERS))
_LEAST_POINT_BYTES = 12  # Three single-precision numbers. Compressed files come close, and text takes more.


def read_cloud(path: str | Path, classes: Collection[int] | None = None) -> Cloud:
    """Read the points of a file, non-finite ones included. `classes` keeps only those classes of a LAS or LAZ file.

    Raises InputError with the one line "<file>: <cause>".
    """
    return read_clouds([path], classes)


def read_clouds(paths: Iterable[str | Path], classes: Collection[int] | None = None) -> Cloud:
    """Read several files as one cloud, in their order. It is enough that one of them has points of the `classes`."""
    names = list(paths)
    if not names:
        raise InputError("no input file was given")
    cloud = merge_clouds([_read_named(name, classes) for name in names])
    _require_class(len(cloud.points), names, classes)
    return cloud


def read_chunks(paths: Sequence[Path], classes: Collection[int] | None, size: int) -> Iterator[Cloud]:
    """What `read_clouds` gives, at most `size` points at a time. Only binary PLY, LAS and LAZ are never held whole."""
    total = 0
    for path in paths:
        count, finite = 0, False
        with _naming(path):
            reader, options = _reader(path, classes), [classes] if classes else []
            for cloud in reader.chunks(path, size, *options) if hasattr(reader, "chunks") else [reader.read(path)]:
                count, finite = count + len(cloud.points), finite or _any_finite(cloud)
                yield from map(cloud.rows, slices(len(cloud.points), size))
            if not classes:
                _check_points(count, finite)
        total += count
    _require_class(total, paths, classes)


def expected_points(paths: Iterable[Path], classes: Collection[int] | None) -> int:
    """How many points the files hold: by their headers for PLY, LAS and LAZ, and otherwise roughly, by their size."""
    total = 0
    for path in paths:
        with _naming(path):
            reader = _reader(path, classes)
            total += reader.count(path) if hasattr(reader, "count") else path.stat().st_size // _LEAST_POINT_BYTES
    return total


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    try:
        with np.errstate(invalid="ignore", over="ignore"):  # NaNs are ordinary data here.
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except MemoryError as error:
        raise InputError(f"{path}: its points do not fit in memory") from error


def _read_named(path: str | Path, classes: Collection[int] | None) -> Cloud:
    with _naming(path):
        read = _reader(Path(path), classes).read
        if classes:
            return read(Path(path), classes)
        cloud = read(Path(path))
        _check_points(len(cloud.points), _any_finite(cloud))
        return cloud


def _reader(path: Path, classes: Collection[int] | None) -> ModuleType:
    check_file(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"not a known type of point cloud; the name must end in one of {' '.join(CLOUD_SUFFIXES)}")
    if classes and reader != "las":
        raise InputError("only LAS and LAZ files have classes to choose from")
    return import_module(f"surfrbf.io.formats.{reader}")


def check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is a folder, not a file" if path.is_dir() else "is not a regular file")
    if status.st_size == 0:
        raise InputError("the file is empty")


def _check_points(count: int, any_finite: bool) -> None:
    if not count:
        raise InputError("the file holds no points")
    if not any_finite:
        raise InputError(f"none of its {count:,} points has finite coordinates")


def _any_finite(cloud: Cloud) -> bool:
    """The first point nearly always settles it, which spares a pass over the rest."""
    return any(np.isfinite(points).all(axis=1).any() for points in (cloud.points[:1], cloud.points))


def _require_class(count: int, names: Sequence[str | Path], classes: Collection[int] | None) -> None:
    if classes and not count:
        raise InputError(f"{', '.join(map(str, names))}: no point has class {' or '.join(map(str, sorted(classes)))}")
