"""Coordinate systems from WKT, EPSG codes and GeoTIFF keys, through pyproj. What it cannot read counts as unstated."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from pyproj import CRS
from pyproj.crs import is_wkt
from pyproj.database import get_units_map
from pyproj.exceptions import CRSError

from surfrbf.core.crs import CoordinateSystem

# The numbers of GeoTIFF's keys.
_MODEL, _GEOGRAPHIC, _PROJECTED, _UNIT, _VERTICAL, _HEIGHT_UNIT = 1024, 2048, 3072, 3076, 4096, 4099
_PARAMETERS = (3074, 3075, *range(3078, 3097))
_GEOGRAPHIC_MODEL = 2
# Such as EPSG:2154, EPSG:26910+5703, urn:ogc:def:crs:EPSG::2154, or the number alone.
_CODES = re.compile(r"(?:\bEPSG\W*|^(?=[\d+]+$))(\d{4,5})\b(?:\s*\+\s*(?:EPSG\W*)?(\d{4,5})\b)?", re.IGNORECASE)
_LONGEST_NAME = 120  # Characters: two names must fit in one message.


def from_text(text: str) -> CoordinateSystem | None:
    """From WKT, a PROJ string or EPSG codes. Other text is not passed on, since PROJ would search for a like name."""
    text = text.partition("\0")[0].strip("\ufeff \t\r\n")
    if not is_wkt(text) and not text.startswith("+proj="):
        codes = _CODES.search(text)
        text = "EPSG:" + "+".join(filter(None, codes.groups())) if codes else ""
    return _described(text)


def from_keys(keys: Mapping[int, float]) -> CoordinateSystem | None:
    """A key for a unit overrides the unit of a code, as in NAVD88 heights (EPSG:5703, in meters) given in feet."""
    system = _of_code(keys.get(_PROJECTED))
    if system is None and (parameters := tuple((key, keys[key]) for key in _PARAMETERS if key in keys)):
        system = CoordinateSystem("a user-defined projection", parameters=parameters)
    is_geographic = keys[_MODEL] == _GEOGRAPHIC_MODEL if _MODEL in keys else _GEOGRAPHIC in keys and _UNIT not in keys
    if system is None and is_geographic and not keys.get(_PROJECTED):
        return _of_code(keys.get(_GEOGRAPHIC)) or CoordinateSystem("an unnamed geographic system", is_geographic=True)
    unit, height_unit = (_unit(keys.get(key)) for key in (_UNIT, _HEIGHT_UNIT))
    if system is None and unit is None and height_unit is None:
        return None
    system = with_heights(system or CoordinateSystem("an unnamed system"), _of_code(keys.get(_VERTICAL)))
    if unit and unit[1] != system.unit:
        system = replace(system, name=f"{system.name} in {unit[0]}", unit=unit[1])
    if height_unit and height_unit[1] != system.height_unit:
        system = replace(system, name=f"{system.name}, heights in {height_unit[0]}", height_unit=height_unit[1])
    if not height_unit and system.height_unit == 1:  # The code in meters is often meant to name the datum alone.
        system = replace(system, height_unit=system.unit or 1.0)
    return system


def with_heights(system: CoordinateSystem, other: CoordinateSystem | None) -> CoordinateSystem:
    """The system, with the heights of the other if it states none itself."""
    if other is None or other.height_unit is None or system.height_unit is not None:
        return system
    name = f"{system.name} + {other.name}" if other.unit is None else other.name
    return replace(system, name=name, vertical=other.vertical, height_unit=other.height_unit)


def _of_code(code: float | None) -> CoordinateSystem | None:
    return _described(f"EPSG:{code:.0f}") if code else None


def _unit(code: float | None) -> tuple[str, float] | None:
    """The name of a unit of length, and its meters."""
    units = get_units_map("EPSG", "linear").values() if code else ()
    return next(((unit.name, unit.conv_factor) for unit in units if int(unit.code) == code), None)


@lru_cache  # A file's header is consulted before it is read and again as it is, and a survey's files share one system.
def _described(text: str) -> CoordinateSystem | None:
    try:
        whole = _unbound(CRS(text))
        parts = [_unbound(part) for part in whole.sub_crs_list or [whole]]
        horizontal = next((part for part in parts if not part.is_vertical), None)
        vertical = next((part for part in parts if part.is_vertical), None)
        flat = None if horizontal is None else horizontal.to_2d()
    except CRSError:
        return None
    axes = [axis for part in parts for axis in part.axis_info]
    units = [axis.unit_conversion_factor for axis in axes]
    if not units or min(units) <= 0:
        return None
    is_geographic, code = flat is not None and flat.is_geographic, stated_code(whole)
    return CoordinateSystem(
        name=" ".join(whole.name.split())[:_LONGEST_NAME] + (f" ({code})" if code else ""),
        horizontal=None if flat is None else flat.to_wkt(),
        vertical=None if vertical is None else vertical.to_wkt(),
        unit=None if flat is None or is_geographic else units[0],
        height_unit=units[-1] if len(axes) != 2 else None,
        is_geographic=is_geographic,
    )


def stated_code(system: CRS) -> str | None:
    """The code that the system carries itself, such as EPSG:2154."""
    identifier = system.to_json_dict().get("id")
    return f"{identifier['authority']}:{identifier['code']}" if identifier else None


def _unbound(system: CRS) -> CRS:
    """Without the way to WGS 84 or the geoid that some writers attach, which does not change the coordinates."""
    return system.source_crs if system.is_bound and system.source_crs else system
