"""A cut through the distance field, with the surface's outline."""

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from surfrbf.io.figures import make_figure, set_plain_title
from surfrbf.model.section import AXES, Section

_SIDE, _BORDER = 900, 240  # Pixels: the longer side of the cut, and the room for its labels and its scale.
_LEVELS = 12  # Lines of equal distance: enough to show that they are evenly spaced.
_JUMP = 3.0  # In steps. Past an open scene's border the sign changes far from zero, and that is no surface.
_PLAIN_POWERS = (-4, 9)  # Survey coordinates are written out in full.


def draw_section(section: Section, name: str) -> Figure:
    rights, ups, distances, step = section.rights, section.ups, section.distances, section.step
    width, height = (_BORDER + _SIDE * len(ticks) // max(distances.shape) for ticks in (rights, ups))
    figure = make_figure(max(width, _SIDE // 2), height, "compressed")
    axes = figure.add_subplot()
    low, high = min(distances.min(), -step), max(distances.max(), step)
    extent = rights[0] - step / 2, rights[-1] + step / 2, ups[0] - step / 2, ups[-1] + step / 2
    image = axes.imshow(distances, "RdBu_r", TwoSlopeNorm(0, low, high), origin="lower", extent=extent)
    levels = np.asarray(MaxNLocator(_LEVELS).tick_values(0, max(-low, high)))[1:]
    axes.contour(rights, ups, np.abs(distances), levels, colors="black", linewidths=0.5, alpha=0.25)
    if distances.min() < 0 < distances.max():
        near = np.ma.masked_outside(distances, -_JUMP * step, _JUMP * step)
        axes.contour(rights, ups, near, [0], colors="black", linewidths=1.3)
    right, up = (letter for letter in AXES if letter != AXES[section.axis])
    axes.set(xlabel=right, ylabel=up)
    axes.ticklabel_format(useOffset=False, scilimits=_PLAIN_POWERS)
    set_plain_title(axes, f"{name} at {section.label}")
    figure.colorbar(image, label="signed distance").ax.set_yscale("linear")
    return figure
