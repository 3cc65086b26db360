"""E57, through libE57Format as pye57 wraps it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pye57
from pye57 import libe57
from pye57.utils import convert_spherical_to_cartesian
from pyquaternion import Quaternion

from surfrbf.core.arrays import Bytes, Floats
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.columns import color_bytes, known_normals, stack
from surfrbf.io.formats.viewpoints import viewpoints_for
from surfrbf.io.merge import merge_clouds
from surfrbf.io.records import truncated

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_NORMALS = ("nor:normalX", "nor:normalY", "nor:normalZ")
_COLORS = ("colorRed", "colorGreen", "colorBlue")

# Points read at a time, so that a false count allocates nothing.
POINTS_PER_READ = 1 << 18
# Editors store their shift of survey coordinates as a pose: no rotation, and whole numbers at least this large.
SMALLEST_SHIFT = 1000


def read(path: Path) -> Cloud:
    """All scans, placed by their poses. Points that the file marks invalid become NaN rows."""
    try:
        with pye57.E57(str(path)) as file:
            return merge_clouds([_read_scan(file, file.get_header(index)) for index in range(file.scan_count)])
    except libe57.E57Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"not an E57 file, or a truncated or damaged one ({cause})") from error


def _read_scan(file: pye57.E57, scan: pye57.ScanHeader) -> Cloud:
    present = set(scan.point_fields)
    is_spherical = not present.issuperset(_CARTESIAN)
    coordinates = _SPHERICAL if is_spherical else _CARTESIAN
    invalid = ("sphericalInvalidState" if is_spherical else "cartesianInvalidState",)
    if not present.issuperset(coordinates):
        raise InputError("one of its scans has neither Cartesian nor spherical coordinates")
    groups = [group for group in (coordinates, invalid, _NORMALS, _COLORS) if present.issuperset(group)]
    values = _read_groups(file, scan, groups)
    rotation, translation = _pose(scan)
    local = convert_spherical_to_cartesian(values[coordinates]) if is_spherical else values[coordinates]
    points = np.ascontiguousarray(local @ rotation.T + translation)
    if invalid in values:
        points[values[invalid][:, 0] != 0] = np.nan
    in_sensor_frame = is_spherical or "rowIndex" in present
    is_placed = in_sensor_frame or not _is_shift(rotation, translation)
    return Cloud(
        points,
        known_normals(values[_NORMALS] @ rotation.T) if _NORMALS in values else None,
        _scaled_colors(values[_COLORS], scan) if _COLORS in values else None,
        viewpoints_for(points, translation, in_sensor_frame) if is_placed else None,
    )


def _read_groups(
    file: pye57.E57, scan: pye57.ScanHeader, groups: Sequence[tuple[str, ...]]
) -> dict[tuple[str, ...], Floats]:
    """Each group of k fields as (n, k). pye57's own readers know neither normals nor 16-bit colors."""
    arrays = {name: np.empty(POINTS_PER_READ) for group in groups for name in group}
    buffers = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(file.image_file, name, array, POINTS_PER_READ, True, True))
    pieces = {group: [np.empty((0, len(group)))] for group in groups}
    found = 0
    if scan.point_count:
        reader = scan.points.reader(buffers)
        try:
            while count := reader.read():
                found += count
                for group in groups:
                    pieces[group].append(stack([arrays[name][:count] for name in group], np.float64))
        finally:
            reader.close()
    if found < scan.point_count:
        raise truncated(scan.point_count, found)
    return {group: np.concatenate(pieces[group]) for group in groups}


def _pose(scan: pye57.ScanHeader) -> tuple[Floats, Floats]:
    """The (3, 3) rotation and (3,) translation. Components go by name, since writers order them differently."""
    quaternion = [_number(scan, f"pose/rotation/{name}", default=float(name == "w")) for name in "wxyz"]
    translation = [_number(scan, f"pose/translation/{name}", default=0) for name in "xyz"]
    rotation = Quaternion(quaternion).rotation_matrix if any(quaternion) else np.eye(3)
    return rotation, np.array(translation)


def _is_shift(rotation: Floats, translation: Floats) -> bool:
    is_round = (translation == np.rint(translation)).all() and np.abs(translation).max() >= SMALLEST_SHIFT
    return bool(is_round and (rotation == np.eye(3)).all())


def _scaled_colors(colors: Floats, scan: pye57.ScanHeader) -> Bytes:
    return color_bytes(colors, _number(scan, "colorLimits/colorRedMaximum", default=0) or None)


def _number(scan: pye57.ScanHeader, name: str, default: float) -> float:
    if not scan.node.isDefined(name):
        return float(default)
    node = scan.node[name]
    return float(node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value())
