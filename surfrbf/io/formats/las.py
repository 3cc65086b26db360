"""LAS and LAZ, through laspy."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import laspy
import lazrs
import numpy as np

from surfrbf.core.crs import CoordinateSystem
from surfrbf.errors import InputError
from surfrbf.io.choice import Choice
from surfrbf.io.columns import NORMAL_NAMES, find_triple, known_normals, stack
from surfrbf.io.formats.las_crs import stated_system
from surfrbf.io.formats.laz_chunks import prepare_chunks
from surfrbf.io.formats.panics import PanicError, catching_panics
from surfrbf.io.formats.pieces import Piece
from surfrbf.io.records import truncated

# Points read at a time: many LAZ chunks for the decompressor's threads, and no huge allocation for a false header.
POINTS_PER_READ = 1_000_000
NOISE_CLASSES = (7, 18)  # Low noise and high noise.
_CHANNELS = "red", "green", "blue"


def pieces(path: Path, size: int, choice: Choice) -> Iterator[Piece]:
    """The chosen points, of at most `size` at a time. Normals come from extra bytes."""
    with _opened(path) as reader:
        prepare_chunks(reader, path)
        while True:
            with catching_panics():
                points = reader.read_points(min(size, POINTS_PER_READ))
            if not len(points):
                return
            yield _as_piece(_chosen(points, choice))


def count(path: Path) -> int:
    """The points that the header promises."""
    with _opened(path) as reader:
        return reader.header.point_count


def system(path: Path) -> CoordinateSystem | None:
    with _opened(path) as reader:
        return stated_system(reader.header, path)


@contextmanager
def _opened(path: Path) -> Iterator[laspy.LasReader]:
    try:
        with laspy.open(path, read_evlrs=False) as reader:
            _check_size(reader.header, path.stat().st_size)
            yield reader
    except InputError:
        raise
    except (laspy.LaspyException, lazrs.LazrsError, PanicError, ValueError, OverflowError, struct.error) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"not a LAS or LAZ file, or a truncated or damaged one ({cause})") from error


def _check_size(header: laspy.LasHeader, file_size: int) -> None:
    room = max(file_size - header.offset_to_point_data, 0) // header.point_format.size
    if not header.are_points_compressed and header.point_count > room:
        raise truncated(header.point_count, room)


def _chosen(points: laspy.ScaleAwarePointRecord, choice: Choice) -> laspy.ScaleAwarePointRecord:
    keep = (np.asarray(points.withheld) == 0) | choice.with_withheld
    if choice.classes:
        keep &= np.isin(points.classification, list(choice.classes))
    elif not choice.with_noise:
        keep &= ~np.isin(points.classification, NOISE_CLASSES)
    if keep.all():
        return points
    records = points.array.view(f"V{points.array.itemsize}")[keep]  # NumPy copies these far faster than named fields.
    return laspy.ScaleAwarePointRecord(
        records.view(points.array.dtype), points.point_format, points.scales, points.offsets
    )


def _as_piece(points: laspy.ScaleAwarePointRecord) -> Piece:
    names = list(points.point_format.dimension_names)
    normals = [np.asarray(points[names[index]]) for index in find_triple(names, NORMAL_NAMES)]
    return Piece(
        stack([np.asarray(points[axis]) for axis in "xyz"], np.float64),
        known_normals(stack(normals, np.float32)) if normals else None,
        stack([points[name] for name in _CHANNELS], np.uint16) if "red" in names else None,
        may_be_blank=True,
    )
