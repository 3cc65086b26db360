"""LAS and LAZ, through laspy."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import laspy
import lazrs
import numpy as np

from surfrbf.errors import InputError
from surfrbf.geometry import Cloud
from surfrbf.io.columns import NORMAL_NAMES, color_bytes, find_triple, known_normals, stack
from surfrbf.io.records import truncated

# Points read at a time: many LAZ chunks for the decompressor's threads, and no huge allocation for a false header.
POINTS_PER_READ = 1_000_000


def read(path: Path, classes: Collection[int] | None = None) -> Cloud:
    """The points that are not withheld, of the `classes` if any are given. Normals come from extra bytes."""
    try:
        with laspy.open(path, read_evlrs=False) as reader:
            _check_size(reader.header, path.stat().st_size)
            points = _read_points(reader, classes)
    except InputError:
        raise
    except (laspy.LaspyException, lazrs.LazrsError, ValueError) as error:
        raise InputError(f"not a LAS or LAZ file, or a truncated or damaged one ({error})") from error
    cloud = Cloud(stack([np.asarray(points[axis]) for axis in "xyz"], np.float64))
    names = list(points.point_format.dimension_names)
    if normals := [np.asarray(points[names[index]]) for index in find_triple(names, NORMAL_NAMES)]:
        cloud = replace(cloud, normals=known_normals(stack(normals, np.float32)))
    if "red" in names:
        colors = stack([points[name] for name in ("red", "green", "blue")], np.uint16)
        if colors.any():  # Many files have the fields and never fill them.
            cloud = replace(cloud, colors=color_bytes(colors))
    return cloud


def _check_size(header: laspy.LasHeader, file_size: int) -> None:
    room = max(file_size - header.offset_to_point_data, 0) // header.point_format.size
    if not header.are_points_compressed and header.point_count > room:
        raise truncated(header.point_count, room)


def _read_points(reader: laspy.LasReader, classes: Collection[int] | None) -> laspy.ScaleAwarePointRecord:
    header = reader.header
    pieces = []
    for piece in reader.chunk_iterator(POINTS_PER_READ):
        keep = np.asarray(piece.withheld) == 0
        if classes:
            keep &= np.isin(piece.classification, list(classes))
        records = piece.array.view(f"V{piece.array.itemsize}")  # NumPy copies these far faster than named fields.
        pieces.append(records if keep.all() else records[keep])
    dtype = header.point_format.dtype()
    array = np.concatenate(pieces).view(dtype) if pieces else np.empty(0, dtype)
    return laspy.ScaleAwarePointRecord(array, header.point_format, header.scales, header.offsets)
