"""The coordinate system in a LAS file's variable-length records."""

import struct
from collections.abc import Iterator
from pathlib import Path

import laspy

from surfrbf.core.crs import CoordinateSystem
from surfrbf.io.records import LONGEST_HEADER

_OWNER = "LASF_Projection"
_WKT, _KEYS, _DOUBLES = 2112, 34735, 34736  # The numbers of its records.
_EXTENDED_HEADER = struct.Struct("<2x16sHQ32x")  # The owner, the number and the length.
_KEY, _DOUBLE = struct.Struct("<4H"), struct.Struct("<d")


def stated_system(header: laspy.LasHeader, path: Path) -> CoordinateSystem | None:
    """WKT goes before GeoTIFF keys, which may still add the unit of the heights."""
    records = {record.record_id: record.record_data_bytes() for record in header.vlrs if record.user_id == _OWNER}
    records |= _extended_records(header, path)
    if not records:
        return None
    from surfrbf.io.crs.parsing import from_keys, from_text, with_heights

    written = from_text(records.get(_WKT, b"").decode(errors="replace"))
    keyed = from_keys(_keys(records.get(_KEYS, b""), records.get(_DOUBLES, b"")))
    return with_heights(written, keyed) if written else keyed


def _extended_records(header: laspy.LasHeader, path: Path) -> Iterator[tuple[int, bytes]]:
    """laspy would load all of them, and waveforms among them can be larger than the points."""
    offset, end = header.start_of_first_evlr, path.stat().st_size
    with path.open("rb") as stream:
        for _ in range(header.number_of_evlrs):
            if offset + _EXTENDED_HEADER.size > end:
                return
            stream.seek(offset)
            owner, number, length = _EXTENDED_HEADER.unpack(stream.read(_EXTENDED_HEADER.size))
            if owner.startswith(_OWNER.encode()):
                yield number, stream.read(min(length, LONGEST_HEADER))
            offset += _EXTENDED_HEADER.size + length


def _keys(directory: bytes, doubles: bytes) -> dict[int, float]:
    """Each key that has a number for its value. The first entry describes the directory itself."""
    keys = {}
    for offset in range(_KEY.size, len(directory) - _KEY.size + 1, _KEY.size):
        key, place, _, value = _KEY.unpack_from(directory, offset)
        if place == 0:
            keys[key] = value
        elif place == _DOUBLES and (value + 1) * _DOUBLE.size <= len(doubles):
            (keys[key],) = _DOUBLE.unpack_from(doubles, value * _DOUBLE.size)
    return keys
