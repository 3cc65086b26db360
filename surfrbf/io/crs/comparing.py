"""Whether two coordinate systems are the same, however each is spelled."""

import math
from collections.abc import Callable
from typing import TypeVar

from pyproj import CRS

from surfrbf.core.crs import CoordinateSystem
from surfrbf.io.crs.parsing import stated_code

Part = TypeVar("Part")

# Writers round units and parameters. This forgives them, and still tells the two feet apart, at two millionths.
_ROUNDING = 2e-7


def can_merge(first: CoordinateSystem, second: CoordinateSystem) -> bool:
    """Whether they agree in every part that both state."""
    return (
        _agree(first.unit, second.unit, _are_close)
        and _agree(first.height_unit, second.height_unit, _are_close)
        and _agree(first.parameters, second.parameters, _same_keys)
        and _agree(first.horizontal, second.horizontal, _same_horizontal)
        and _agree(first.vertical, second.vertical, _same_vertical)
    )


def _agree(first: Part | None, second: Part | None, same: Callable[[Part, Part], bool]) -> bool:
    return first is None or second is None or first == second or same(first, second)


def _are_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ROUNDING)


def _same_keys(first: tuple[tuple[int, float], ...], second: tuple[tuple[int, float], ...]) -> bool:
    others = dict(second)
    return all(_agree(value, others.get(key), _are_close) for key, value in first)


def _same_horizontal(first: str, second: str) -> bool:
    one, other = CRS(first), CRS(second)
    if one.equals(other, ignore_axis_order=True) or (stated_code(one) and stated_code(one) == stated_code(other)):
        return True
    if one.is_engineering and other.is_engineering:  # Writers name a local system as they like.
        return True
    return _same_projection(one, other) and _agree(_datum(one), _datum(other), str.__eq__)


def _same_projection(first: CRS, second: CRS) -> bool:
    """The same method on the same ellipsoid, with the same parameters."""
    one, other = first.coordinate_operation, second.coordinate_operation
    if not (one and other and first.ellipsoid and second.ellipsoid) or one.method_name != other.method_name:
        return False
    values, others = (
        sorted(float(item.value) * item.unit_conversion_factor for item in each.params) for each in (one, other)
    )
    is_same_size = _are_close(first.ellipsoid.semi_minor_metre, second.ellipsoid.semi_minor_metre)
    return is_same_size and len(values) == len(others) and all(map(_are_close, values, others))


def _same_vertical(first: str, second: str) -> bool:
    return _agree(_datum(CRS(first)), _datum(CRS(second)), str.__eq__)


def _datum(system: CRS) -> str | None:
    """Its name in the EPSG register, or None if it is not found there."""
    code = (system.geodetic_crs or system).to_epsg()
    datum = CRS.from_epsg(code).datum if code else None
    return datum.name if datum else None
