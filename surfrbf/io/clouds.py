"""Choose the reader for a file, and put the file's name on whatever goes wrong."""

import stat
from collections.abc import Collection, Iterable
from importlib import import_module
from pathlib import Path

import numpy as np

from surfrbf.errors import InputError
from surfrbf.geometry import Cloud
from surfrbf.io.merge import merge_clouds

# Suffix to the module of this package whose `read` takes it.
_READERS = {
    **{f".{name}": name for name in ("ply", "pcd", "ptx", "las", "e57", "obj", "off", "stl")},
    ".laz": "las",
    **dict.fromkeys((".xyz", ".csv", ".asc", ".txt", ".pts", ".tsv", ".xyzn", ".xyzrgb", ".pwn"), "table"),
}
CLOUD_SUFFIXES = tuple(sorted(_READERS))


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
    if classes and not len(cloud.points):
        raise InputError(f"{', '.join(map(str, names))}: no point has class {' or '.join(map(str, sorted(classes)))}")
    return cloud


def _read_named(path: str | Path, classes: Collection[int] | None) -> Cloud:
    try:
        with np.errstate(invalid="ignore", over="ignore"):  # NaNs are ordinary data here.
            return _read(Path(path), classes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except MemoryError as error:
        raise InputError(f"{path}: its points do not fit in memory") from error


def _read(path: Path, classes: Collection[int] | None) -> Cloud:
    _check_file(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"not a known type of point cloud; the name must end in one of {' '.join(CLOUD_SUFFIXES)}")
    if classes and reader != "las":
        raise InputError("only LAS and LAZ files have classes to choose from")
    read = import_module(f"surfrbf.io.{reader}").read
    if classes:
        return read(path, classes)
    cloud = read(path)
    _check_points(cloud)
    return cloud


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is a folder, not a file" if path.is_dir() else "is not a regular file")
    if status.st_size == 0:
        raise InputError("the file is empty")


def _check_points(cloud: Cloud) -> None:
    if not len(cloud.points):
        raise InputError("the file holds no points")
    # The first point nearly always settles it, which spares a pass over the rest.
    if not any(np.isfinite(points).all(axis=1).any() for points in (cloud.points[:1], cloud.points)):
        raise InputError(f"none of its {len(cloud.points):,} points has finite coordinates")
