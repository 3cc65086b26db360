"""Choose the reader for a file, and put the file's name on whatever goes wrong."""

import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from surfrbf.core.arrays import Floats, subsample
from surfrbf.core.crs import CoordinateSystem
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.choice import Choice
from surfrbf.io.columns import box_of
from surfrbf.io.crs.degrees import could_be_degrees, refuse_needle, refuse_stated_degrees
from surfrbf.io.crs.merging import common_system
from surfrbf.io.formats.pieces import as_clouds
from surfrbf.io.merge import merge_clouds
from surfrbf.io.records import WHOLE

# Suffix to the module of `formats` whose `pieces` reads it. Some also tell a `count` and a coordinate `system`.
_READERS = {
    **{f".{name}": name for name in ("ply", "pcd", "ptx", "las", "e57", "obj", "off", "stl")},
    ".laz": "las",
    **dict.fromkeys((".xyz", ".csv", ".asc", ".txt", ".pts", ".tsv", ".xyzn", ".xyzrgb", ".pwn"), "xyz"),
}
CLOUD_SUFFIXES = tuple(sorted(_READERS))
_LEAST_POINT_BYTES = 12  # Three single-precision numbers. Text nearly always takes more.


def read_cloud(path: str | Path, classes: Collection[int] | None = None) -> Cloud:
    """Read the points of a file, non-finite ones included. `classes` keeps only those classes of a LAS or LAZ file.

    Without them, points that are classed as noise are left out. Raises InputError with the one line "<file>: <cause>".
    """
    return read_clouds([path], classes)


def read_clouds(paths: Iterable[str | Path], classes: Collection[int] | None = None) -> Cloud:
    """Read several files as one cloud, in their order. It is enough that one of them has points of the `classes`."""
    names = list(paths)
    if not names:
        raise InputError("no input file was given")
    return merge_clouds(list(read_chunks(names, classes, WHOLE)))


def read_chunks(paths: Sequence[str | Path], classes: Collection[int] | None, size: int) -> Iterator[Cloud]:
    """What `read_clouds` gives, at most `size` points at a time. No file is held whole."""
    system, total = files_system(paths), 0
    for path in paths:
        box, count = None, 0
        with _naming(path):
            for cloud in _file_chunks(Path(path), Choice(classes), size):
                refuse_stated_degrees(cloud.crs)
                box, count = box_of(subsample(cloud.points), box), count + len(cloud.points)
                yield replace(cloud, crs=system)
            if box is not None:
                refuse_needle(box, count)
        total += count
    _require_class(total, paths, classes)


def read_as_stored(path: str | Path, choice: Choice) -> Cloud:
    """The chosen points of a file, even if they are in degrees."""
    with _naming(path):
        cloud = merge_clouds(list(_file_chunks(Path(path), choice, WHOLE)))
    _require_class(len(cloud.points), [path], choice.classes)
    return cloud


def read_every_point(path: str | Path) -> Floats:
    """(n, 3) with a row for each of the file's, noise and withheld points included."""
    cloud = read_as_stored(path, Choice(with_noise=True, with_withheld=True))
    with _naming(path):
        refuse_stated_degrees(cloud.crs)
    return cloud.points


def files_system(paths: Iterable[str | Path]) -> CoordinateSystem | None:
    """The coordinate system in the files' headers. Raises InputError if two of them differ."""
    stated = []
    for path in paths:
        with _naming(path):
            stated.append((path, _stated_system(Path(path))))
    return common_system(stated)


def expected_points(paths: Iterable[Path], classes: Collection[int] | None) -> int:
    """How many points the files hold: by their headers where those tell, and otherwise roughly, by their size."""
    total = 0
    for path in paths:
        with _naming(path):
            reader = _reader(path, classes)
            total += reader.count(path) if hasattr(reader, "count") else path.stat().st_size // _LEAST_POINT_BYTES
    return total


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    """Whatever goes wrong with the file in this block raises InputError, with its name first."""
    try:
        with np.errstate(invalid="ignore", over="ignore"):  # NaNs are ordinary data here.
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except MemoryError as error:
        raise InputError(f"{path}: its points do not fit in memory") from error


def _file_chunks(path: Path, choice: Choice, size: int) -> Iterator[Cloud]:
    """None is empty. Each has the file's own coordinate system."""
    reader, system = _reader(path, choice.classes), _stated_system(path)
    is_classed = _READERS[path.suffix.lower()] == "las"
    count, finite = 0, False
    for cloud in as_clouds(partial(reader.pieces, path, size, *[choice] * is_classed), size):
        if len(cloud.points):
            if system and system.is_geographic and not could_be_degrees(box_of(cloud.points)):
                system = None
            count, finite = count + len(cloud.points), finite or _any_finite(cloud)
            yield replace(cloud, crs=system)
    if choice.classes:
        return
    if is_classed and not count and reader.count(path):
        raise InputError("all its points are withheld or classed as noise; to use noise, ask for classes 7 and 18")
    _check_points(count, finite)


def _stated_system(path: Path) -> CoordinateSystem | None:
    reader = _reader(path, None)
    return reader.system(path) if hasattr(reader, "system") else None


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
