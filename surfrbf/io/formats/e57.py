"""E57, through libE57Format as pye57 wraps it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats, Singles
from surfrbf.core.crs import CoordinateSystem
from surfrbf.errors import InputError
from surfrbf.io.columns import SHORT_MAX, known_normals, stack
from surfrbf.io.formats.pieces import Piece
from surfrbf.io.formats.viewpoints import Scanner
from surfrbf.io.records import truncated

try:
    import pye57
    from pye57 import libe57
    from pye57.utils import convert_spherical_to_cartesian
    from pyquaternion import Quaternion
except ImportError as error:
    raise InputError(
        "reading E57 needs pye57; install it with: pip install pye57 "
        "(on Linux Arm and Intel Macs that builds it, which takes a C++ compiler and Xerces-C)"
    ) from error

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_NORMALS = ("nor:normalX", "nor:normalY", "nor:normalZ")
_COLORS = ("colorRed", "colorGreen", "colorBlue")
_ENDS = ("Minimum", "Maximum")
_NO_COLOR = ("isColorInvalid",)

# Points read at a time, so that a false count allocates nothing.
POINTS_PER_READ = 1 << 18
# Editors store their shift of survey coordinates as a pose: no rotation, and whole numbers at least this large.
SMALLEST_SHIFT = 1000


def pieces(path: Path, size: int) -> Iterator[Piece]:
    """All scans, placed by their poses. Points that the file marks invalid become NaN rows."""
    with _opened(path) as file:
        for index in range(file.scan_count):
            yield from _scan_pieces(file, index, min(size, POINTS_PER_READ))


def count(path: Path) -> int:
    """The points that the headers of the scans promise."""
    with _opened(path) as file:
        return sum(file.get_header(index).point_count for index in range(file.scan_count))


def system(path: Path) -> CoordinateSystem | None:
    with _opened(path) as file:
        node = file.root["coordinateMetadata"] if file.root.isDefined("coordinateMetadata") else None
        text = node.value() if isinstance(node, libe57.StringNode) else ""
    if not text.strip():
        return None
    from surfrbf.io.crs.parsing import from_text

    return from_text(text)


@contextmanager
def _opened(path: Path) -> Iterator[pye57.E57]:
    try:
        with pye57.E57(os.fsencode(path)) as file:
            yield file
    except libe57.E57Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"not an E57 file, or a truncated or damaged one ({cause})") from error
    except UnicodeDecodeError as error:  # The library's own message holds the file's name, which need not be text.
        raise InputError("not an E57 file, or a truncated or damaged one") from error


def _scan_pieces(file: pye57.E57, index: int, size: int) -> Iterator[Piece]:
    scan = file.get_header(index)
    present = set(scan.point_fields)
    is_spherical = not present.issuperset(_CARTESIAN)
    coordinates = _SPHERICAL if is_spherical else _CARTESIAN
    invalid = ("sphericalInvalidState" if is_spherical else "cartesianInvalidState",)
    if not present.issuperset(coordinates):
        raise InputError("one of its scans has neither Cartesian nor spherical coordinates")
    groups = [group for group in (coordinates, invalid, _NORMALS, _COLORS, _NO_COLOR) if present.issuperset(group)]
    rotation, translation = _pose(scan)
    in_own_frame = is_spherical or "rowIndex" in present
    scanner = Scanner(translation, in_own_frame) if in_own_frame or not _is_shift(rotation, translation) else None
    limits = _color_limits(scan) if _COLORS in groups else None
    for values in _read_groups(file, scan, groups, size):
        local = convert_spherical_to_cartesian(values[coordinates]) if is_spherical else values[coordinates]
        points = np.ascontiguousarray(local @ rotation.T + translation)
        if invalid in values:
            points[values[invalid][:, 0] != 0] = np.nan
        normals = known_normals(values[_NORMALS] @ rotation.T) if _NORMALS in values else None
        colors = _colors(values[_COLORS], values.get(_NO_COLOR), limits) if _COLORS in values else None
        yield Piece(points, normals, colors, None if limits is None else 1, scanner=scanner, scan=index)


def _read_groups(
    file: pye57.E57, scan: pye57.ScanHeader, groups: Sequence[tuple[str, ...]], size: int
) -> Iterator[dict[tuple[str, ...], Floats]]:
    """Each group of k fields as (n, k), with n up to `size`. pye57's readers know neither normals nor 16-bit colors."""
    arrays = {name: np.empty(size) for group in groups for name in group}
    buffers = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(file.image_file, name, array, size, True, True))
    found = 0
    if scan.point_count:
        reader = scan.points.reader(buffers)
        try:
            while count := reader.read():
                found += count
                yield {group: stack([arrays[name][:count] for name in group], np.float64) for group in groups}
        finally:
            reader.close()
    if found < scan.point_count:
        raise truncated(scan.point_count, found)


def _pose(scan: pye57.ScanHeader) -> tuple[Floats, Floats]:
    """The (3, 3) rotation and (3,) translation. Components go by name, since writers order them differently."""
    quaternion = [_number(scan, f"pose/rotation/{name}", default=float(name == "w")) for name in "wxyz"]
    translation = [_number(scan, f"pose/translation/{name}", default=0) for name in "xyz"]
    rotation = Quaternion(quaternion).rotation_matrix if any(quaternion) else np.eye(3)
    return rotation, np.array(translation)


def _is_shift(rotation: Floats, translation: Floats) -> bool:
    is_round = (translation == np.rint(translation)).all() and np.abs(translation).max() >= SMALLEST_SHIFT
    return bool(is_round and (rotation == np.eye(3)).all())


def _color_limits(scan: pye57.ScanHeader) -> Floats | None:
    """(2, 3) the values of black and white: the scan's limits, or else its fields' own, unless those are the type's."""
    stated = [[_number(scan, f"colorLimits/{name}{end}", default=0) for name in _COLORS] for end in _ENDS]
    if np.less(stated[0], stated[1]).all():
        return np.array(stated)
    prototype = libe57.StructureNode(scan.points.prototype())
    low, high = own = np.transpose([_field_range(prototype[name]) for name in _COLORS])
    return own if ((low >= 0) & (low < high) & (high <= SHORT_MAX)).all() else None


def _field_range(node: libe57.Node) -> tuple[float, float]:
    if isinstance(node, libe57.ScaledIntegerNode):
        return node.scaledMinimum(), node.scaledMaximum()
    return float(node.minimum()), float(node.maximum())


def _colors(values: Floats, invalid: Floats | None, limits: Floats | None) -> Singles | None:
    """As fractions if the limits are known, with NaN where invalid. None if all are."""
    colors = (values if limits is None else (values - limits[0]) / (limits[1] - limits[0])).astype(np.float32)
    if invalid is not None:
        colors[invalid[:, 0] != 0] = np.nan
    return None if invalid is not None and invalid.all() else colors


def _number(scan: pye57.ScanHeader, name: str, default: float) -> float:
    if not scan.node.isDefined(name):
        return float(default)
    node = scan.node[name]
    return float(node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value())
