"""Converts between a scan's own unit of height and the unit of its x and y, in which all geometry is done."""

import logging
from dataclasses import replace

import numpy as np

from surfrbf.core.arrays import Floats, Singles
from surfrbf.core.crs import CoordinateSystem
from surfrbf.core.geometry import Cloud

log = logging.getLogger(__name__)


def height_scale(system: CoordinateSystem | None) -> float:
    """The system's, or 1 without one. The user is told of any other, since it settles the unit of every figure."""
    if system is None or system.height_scale == 1:
        return 1.0
    log.warning(
        "in %s, a unit of z is %.6g units of x and y; lengths, areas and volumes are in the unit of x and y",
        system.name,
        system.height_scale,
    )
    return system.height_scale


def scaled_heights(points: Floats, scale: float) -> Floats:
    """The (n, 3) points with z multiplied by `scale`."""
    return points if scale == 1 else points * (1, 1, scale)


def scaled_normals(normals: Singles, scale: float) -> Singles:
    """The (n, 3) normals of a surface whose z is multiplied by `scale`. They have unit length, or stay zero."""
    tilted = normals / np.array([1, 1, scale], np.float32)
    lengths = np.linalg.norm(tilted, axis=1, keepdims=True)
    return np.divide(tilted, lengths, out=tilted, where=lengths > 0)


def isotropic(cloud: Cloud, scale: float) -> Cloud:
    """The cloud with z multiplied by `scale`. Its file's coordinate system then no longer describes it."""
    if scale == 1:
        return cloud
    return replace(
        cloud,
        points=scaled_heights(cloud.points, scale),
        normals=None if cloud.normals is None else scaled_normals(cloud.normals, scale),
        viewpoints=None if cloud.viewpoints is None else scaled_heights(cloud.viewpoints, scale),
        crs=None,
    )
