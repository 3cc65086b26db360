"""Draws the skin of foliage back to its points. No normals hold it there, so it billows, and the trim would open it."""

import numpy as np

from surfrbf.cloud.normals import SURE
from surfrbf.cloud.samples import GAP_RADIUS, NEAR, Samples
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.gaps.finding import Gaps

_ROUGH = 0.05  # In spacings. Doubtful normals among smoother points are those of a line, such as a pole or a wire.
_LEAFY = 0.3  # The leafiness from which a surface is a skin: that of a triangle with one corner in foliage.
_PIN_VALUE = 0.5  # A pin's value and allowed error, over its distance from the samples: foliage has a shallow field.


def _roughness(samples: Samples, rows: Indices | slice) -> Singles:
    """From 0 to 1."""
    return np.minimum(samples.roughness[rows] / (np.float32(_ROUGH) * samples.spacings[rows]), 1)


def _leafiness(samples: Samples, rows: Indices | slice) -> Singles:
    """From 0 on a sheet to 2 deep in foliage: the region's clutter, plus an unthinned sample's doubt, as in a bush."""
    doubt = (1 - samples.confidence[rows]) * (samples.strides[rows] == 1)
    return samples.clutter[rows] + doubt * _roughness(samples, rows)


def supported_spacings(samples: Samples, rows: Indices | slice, has_rays: bool) -> Singles:
    """The spacings to trim by. Foliage counts as sparser, by spacings of its points, so that its skin can close.

    Where rays give the sides, a doubtful sample among smooth ones is on a silhouette, and counts as denser: few
    neighbors are on its face, which inflates its spacing.
    """
    slack = _leafiness(samples, rows) / np.sqrt(samples.strides[rows])
    doubt = np.maximum(1 - samples.confidence[rows] / SURE, 0) * (1 - _roughness(samples, rows))
    return (samples.spacings[rows] * (1 + slack - has_rays * doubt / 2)).astype(np.float32)


def skin_pins(gaps: Gaps, samples: Samples) -> Floats:
    """(k, 5) where the skin is a few spacings away from foliage, with values outside and allowed errors."""
    depths = gaps.depths / samples.spacings[gaps.triangles].mean(axis=1)
    loose = (depths > NEAR) & (depths < 2 * GAP_RADIUS)
    loose[loose] = _leafiness(samples, gaps.triangles[loose]).clip(max=1).mean(axis=1) > _LEAFY
    values = _PIN_VALUE * gaps.depths[loose]
    return np.column_stack([gaps.spots[loose], values, values])
