"""Refuses coordinates in degrees, in which a landscape is a needle."""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.core.crs import CoordinateSystem
from surfrbf.errors import InputError

_ADVICE = "project them to meters first, for example to a UTM zone with PDAL's filters.reprojection"
_LARGEST_ANGLES = (90, 360)  # A latitude and a longitude, in either order.
# Ground that slopes by 0.3% is this many times as high, in meters, as it is wide in degrees. No pole or pipe is.
_NEEDLE = 300
# A thin object would stand near its origin. A place on Earth is at least a degree, and so many widths, away from it.
_WIDTHS_AWAY = 5
_FEWEST_POINTS = 50  # Fewer may line up by chance.
_MOST_RELIEF = 30_000  # Mount Everest, in feet.


def could_be_degrees(box: Floats) -> bool:
    """Whether x and y are small enough, in the (2, 3) lowest and highest corner. Some files state degrees wrongly."""
    return bool((np.sort(np.abs(box[:, :2]).max(axis=0)) <= _LARGEST_ANGLES).all())


def refuse_stated_degrees(system: CoordinateSystem | None) -> None:
    if system and system.is_geographic:
        raise InputError(f"its coordinates are degrees of longitude and latitude, in {system.name}; {_ADVICE}")


def refuse_needle(box: Floats, count: int) -> None:
    """Refuse so many points in a (2, 3) box if they can only be degrees with heights in meters or feet."""
    if count < _FEWEST_POINTS or not could_be_degrees(box):
        return
    sides = box[1] - box[0]
    width, height = sides[:2].max(), sides[2]
    is_away = np.abs(box[:, :2]).min(axis=0).max() >= max(_WIDTHS_AWAY * width, 1)
    if sides.all() and is_away and _NEEDLE * width < height < _MOST_RELIEF:
        raise InputError(
            f"x and y span only {width:.2g} while z spans {height:.4g}, so they seem to be degrees of longitude and "
            f"latitude; {_ADVICE}"
        )
