"""The signed distance on a plane across one axis."""

from typing import NamedTuple

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.core.heights import scaled_heights
from surfrbf.errors import OptionError
from surfrbf.model.surface import Surface

AXES = "xyz"
_MARGIN = 0.1  # Around the scan, as a share of its longest side.
_STEPS = 700  # Along the longer side: about a pixel and a half each in the picture.


class Section(NamedTuple):
    """`distances` (len(ups), len(rights)) on the plane where coordinate `axis` is `at`, all in the scan's units.

    `rights` and `ups` are the other two coordinates, in order, `step` apart.
    """

    axis: int
    at: float
    rights: Floats
    ups: Floats
    distances: Floats
    step: float

    @property
    def label(self) -> str:
        digits = max(0, 1 - int(np.floor(np.log10(self.step))))
        return f"{AXES[self.axis]} = {round(self.at, digits) + 0:.15g}"


def choose_plane(surface: Surface, name: str | None, at: float | None, is_share: bool) -> tuple[int, float]:
    """An axis and a coordinate. By default an object shows its largest outline, and a scene its longest profile."""
    low, high = _box(surface)
    axis = AXES.index(name) if name else int(np.argsort(high - low, kind="stable")[int(surface.outline is not None)])
    if at is None:  # Unlike the middle of the box, a point of the surface is never between two bodies.
        median = np.quantile(surface.sizing.tree.points[:, axis], 0.5, method="lower")
        return axis, float(_placed(surface, np.full((1, 3), median))[0, axis])
    position = float(low[axis] + at * (high - low)[axis]) if is_share else at
    if not low[axis] - surface.diagonal <= position <= high[axis] + surface.diagonal:
        raise OptionError(
            f"{AXES[axis]} = {position:.10g} is far from the scan, which spans {low[axis]:.10g} to {high[axis]:.10g}"
        )
    return axis, position


def take_section(surface: Surface, axis: int, at: float, threads: int | None = None) -> Section:
    low, high = _box(surface)
    margin = _MARGIN * surface.frame.side
    step = float(np.delete(high - low, axis).max() + 2 * margin) / _STEPS
    rights, ups = (np.arange(low[other] - margin, high[other] + margin, step) for other in range(3) if other != axis)
    points = np.insert(np.stack(np.meshgrid(rights, ups), axis=-1).reshape(-1, 2), axis, at, axis=1)
    return Section(axis, at, rights, ups, surface.evaluate(points, threads)[0].reshape(len(ups), -1), step)


def _box(surface: Surface) -> Floats:
    """(2, 3) the scan's lowest and highest corner, nearly."""
    return _placed(surface, surface.sizing.tree.boxes[0].reshape(2, 3))


def _placed(surface: Surface, spots: Floats) -> Floats:
    """From the unit cube to the scan's own coordinates."""
    return scaled_heights(surface.frame.from_unit(spots), 1 / surface.height_scale)
