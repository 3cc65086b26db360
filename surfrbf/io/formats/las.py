"""LAS and LAZ, through laspy."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import laspy
import lazrs
import numpy as np

from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.columns import NORMAL_NAMES, SHORT_MAX, color_bytes, find_triple, full_color, known_normals, stack
from surfrbf.io.records import truncated

# Points read at a time: many LAZ chunks for the decompressor's threads, and no huge allocation for a false header.
POINTS_PER_READ = 1_000_000
_CHANNELS = "red", "green", "blue"


def read(path: Path, classes: Collection[int] | None = None) -> Cloud:
    """The points that are not withheld, of the `classes` if any are given. Normals come from extra bytes."""
    with _opened(path) as reader:
        points = _as_points(reader.header, list(_records(reader, classes, POINTS_PER_READ)))
    return _as_cloud(points, _full_color(points))


def count(path: Path) -> int:
    """The points that the header promises."""
    with _opened(path) as reader:
        return reader.header.point_count


def chunks(path: Path, size: int, classes: Collection[int] | None = None) -> Iterator[Cloud]:
    """What `read` gives, so many points at a time."""
    full = 0
    with _opened(path) as reader:
        for records in _records(reader, classes, size) if _has_colors(reader.header) else ():
            if (full := max(full, _full_color(_as_points(reader.header, [records])))) == SHORT_MAX:
                break
    with _opened(path) as reader:
        for records in _records(reader, classes, size):
            yield _as_cloud(_as_points(reader.header, [records]), full)


@contextmanager
def _opened(path: Path) -> Iterator[laspy.LasReader]:
    try:
        with laspy.open(path, read_evlrs=False) as reader:
            _check_size(reader.header, path.stat().st_size)
            yield reader
    except InputError:
        raise
    except (laspy.LaspyException, lazrs.LazrsError, ValueError) as error:
        raise InputError(f"not a LAS or LAZ file, or a truncated or damaged one ({error})") from error


def _as_cloud(points: laspy.ScaleAwarePointRecord, full: int) -> Cloud:
    cloud = Cloud(stack([np.asarray(points[axis]) for axis in "xyz"], np.float64))
    names = list(points.point_format.dimension_names)
    if normals := [np.asarray(points[names[index]]) for index in find_triple(names, NORMAL_NAMES)]:
        cloud = replace(cloud, normals=known_normals(stack(normals, np.float32)))
    if full:
        cloud = replace(cloud, colors=color_bytes(stack([points[name] for name in _CHANNELS], np.uint16), full))
    return cloud


def _has_colors(described: laspy.LasHeader | laspy.ScaleAwarePointRecord) -> bool:
    return "red" in described.point_format.dimension_names


def _full_color(points: laspy.ScaleAwarePointRecord) -> int:
    """0 without colors. Many files have the fields and never fill them."""
    brightest = np.array([points[name].max(initial=0) for name in _CHANNELS if _has_colors(points)])
    return full_color(brightest) if brightest.any() else 0


def _check_size(header: laspy.LasHeader, file_size: int) -> None:
    room = max(file_size - header.offset_to_point_data, 0) // header.point_format.size
    if not header.are_points_compressed and header.point_count > room:
        raise truncated(header.point_count, room)


def _records(reader: laspy.LasReader, classes: Collection[int] | None, size: int) -> Iterator[np.ndarray]:
    for piece in reader.chunk_iterator(size):
        keep = np.asarray(piece.withheld) == 0
        if classes:
            keep &= np.isin(piece.classification, list(classes))
        records = piece.array.view(f"V{piece.array.itemsize}")  # NumPy copies these far faster than named fields.
        yield records if keep.all() else records[keep]


def _as_points(header: laspy.LasHeader, pieces: list[np.ndarray]) -> laspy.ScaleAwarePointRecord:
    dtype = header.point_format.dtype()
    array = np.concatenate(pieces).view(dtype) if pieces else np.empty(0, dtype)
    return laspy.ScaleAwarePointRecord(array, header.point_format, header.scales, header.offsets)
