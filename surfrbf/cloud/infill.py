"""Adds points between stacked contours and over their ends, by shape-based interpolation (Raya and Udupa 1990).

Each slice becomes an image of the signed distance from its contours. Interpolating those between slices settles what
contours alone leave open: which of them join, where a body ends, and which way the surface faces.
"""

import numpy as np
from scipy import ndimage
from scipy.interpolate import PchipInterpolator

from surfrbf.arrays import Flags, Floats, Indices, Singles
from surfrbf.cloud.stack import Stack

_CELLS_PER_GAP = 3  # Of the lattice that the new points are taken from.
_PIXELS_PER_CELL = 2
_MOST_PIXELS = 600  # Along an image's side.
_MARGIN = 8  # Pixels around the contours.
_BLUR = 1.5  # Pixels: evens out the steps of the images.
_CLOSED = 0.7  # The share of the slices that must enclose something; parallel scan lines do not.


def fill_stack(stack: Stack, points: Floats, neighbors: Indices) -> tuple[Floats, Singles] | None:
    """The points followed by new ones, and the normals of all; None if the contours are not closed."""
    local, gap = points @ stack.axes.T, float(np.median(np.diff(stack.levels)))
    pixel = max(gap / (_CELLS_PER_GAP * _PIXELS_PER_CELL), np.ptp(local[:, :2], axis=0).max() / _MOST_PIXELS)
    corner = local[:, :2].min(axis=0) - _MARGIN * pixel
    traced = (local[:, :2] - corner) / pixel
    walls = _draw(traced, stack, neighbors, stack.step / pixel)
    members = np.split(traced[np.argsort(stack.slices, kind="stable")], np.cumsum(np.bincount(stack.slices))[:-1])
    images = [pixel * _through(_signed_distances(wall), spots) for wall, spots in zip(walls, members, strict=True)]
    if np.mean([image.min() < -2 * pixel for image in images]) < _CLOSED:
        return None
    cell = _PIXELS_PER_CELL * pixel
    levels, volume = _with_ends(stack.levels, np.array(images)[:, ::_PIXELS_PER_CELL, ::_PIXELS_PER_CELL], gap)
    heights = np.arange(levels[0] + cell / 2, levels[-1], cell)
    volume = np.moveaxis(PchipInterpolator(levels, volume)(heights), 0, -1)
    origin = np.r_[corner, heights[0]]
    spots = np.vstack([(local - origin) / cell, _crossings(volume)])
    normals = np.column_stack(
        [ndimage.map_coordinates(part, spots.T, order=1, mode="nearest") for part in np.gradient(volume)]
    )
    return np.vstack([points, (origin + cell * spots[len(points) :]) @ stack.axes]), (normals @ stack.axes).astype(
        np.float32
    )


def _draw(spots: Floats, stack: Stack, neighbors: Indices, step: float) -> Flags:
    """(s, width, height) the contours as lines from each point to its close neighbors in the same slice."""
    walls = np.zeros((len(stack.levels), *(spots.max(axis=0).astype(int) + _MARGIN)), bool)
    for others in neighbors[:, 1:5].T:
        linked = np.flatnonzero(stack.slices[others] == stack.slices)
        ways = spots[others[linked]] - spots[linked]
        for share in np.linspace(0, 1, 2 + int(6 * step)):
            walls[stack.slices[linked], *np.rint(spots[linked] + share * ways).astype(int).T] = True
    return walls


def _signed_distances(wall: Flags) -> Floats:
    """In pixels, negative within an odd number of contours."""
    regions, count = ndimage.label(~wall)
    lines, _ = ndimage.label(wall, np.ones((3, 3)))
    beside = ndimage.maximum_filter(lines, 3)
    pairs = np.unique((regions.astype(np.int64) << 32 | beside)[(regions > 0) & (beside > 0)])
    region, line = pairs >> 32, pairs & 0xFFFFFFFF
    sides, side = np.zeros(count + 1), 1.0
    sides[regions[0, 0]] = side
    while (fresh := region[np.isin(line, line[sides[region] != 0]) & (sides[region] == 0)]).size:
        sides[fresh] = side = -side
    return ndimage.gaussian_filter(sides[regions] * ndimage.distance_transform_edt(~wall), _BLUR)


def _through(image: Floats, spots: Floats) -> Floats:
    """The image shifted, smoothly, to be zero at the contours' points: pixels place them only to half their size."""
    pixels = np.ravel_multi_index(tuple(np.rint(spots).astype(int).T), image.shape)

    def spread(values: Floats | None) -> Floats:
        return ndimage.gaussian_filter(
            np.bincount(pixels, values, image.size).reshape(image.shape).astype(float), _BLUR
        )

    density = spread(None)
    for _ in range(2):
        image = image - spread(ndimage.map_coordinates(image, spots.T, order=1)) / (density + 1e-3 * density.max())
    return image


def _with_ends(levels: Floats, images: Floats, gap: float) -> tuple[Floats, Floats]:
    """Add an empty slice at each end and in each long break, and let what ends between two slices end halfway."""
    breaks = np.flatnonzero(np.diff(levels) > 1.9 * gap)
    added = np.r_[levels[0] - gap, levels[breaks] + gap, levels[-1] + gap]
    levels = np.insert(levels, np.r_[0, breaks + 1, len(levels)], added)
    images = np.insert(images, np.r_[0, breaks + 1, len(images)], np.inf, axis=0)
    ended = images.copy()
    for here, there in [(at + flip, at + 1 - flip) for at in range(len(levels) - 1) for flip in (0, 1)]:
        for side in (1, -1):  # A body ends, or a cavity does.
            shapes, _ = ndimage.label(side * images[here] < 0)
            lone = (shapes > 0) & ~np.isin(shapes, shapes[side * images[there] < 0])
            if lone.any():
                mirror = np.where(
                    lone, -side * images[here], ndimage.distance_transform_edt(~lone) * gap / _CELLS_PER_GAP
                )
                ended[there] = side * np.minimum(side * ended[there], mirror + gap / 2)
    return levels, np.minimum(ended, np.abs(images[np.isfinite(images)]).max())


def _crossings(volume: Floats) -> Floats:
    """(k, 3) where the lattice's edges pass through zero."""
    found = []
    for axis, unit in enumerate(np.eye(3, dtype=int)):
        low = np.argwhere(np.diff(volume < 0, axis=axis))
        a, b = volume[*low.T], volume[*(low + unit).T]
        found.append(low + (a / (a - b))[:, None] * unit)
    return np.vstack(found)
