"""Panels of effects, one for each predictor or term."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surfrbf.core.arrays import Floats
from surfrbf.io.figures import make_figure, set_plain_title
from surfrbf.stats.data.schema import Dataset, Feature, Schema

MOST_PANELS = 64
GRID_POINTS = 200
COLOR = "#1f5fa8"
_PANEL = (360, 280)  # Pixels.
_MOST_TICKS, _LONGEST_TICK = 20, 16


def make_panels(titles: Sequence[str]) -> tuple[Figure, list[Axes]]:
    """A grid with a panel for each of the first MOST_PANELS titles. A lone panel is twice the size."""
    shown = titles[:MOST_PANELS]
    across = math.ceil(math.sqrt(len(shown)))
    down, zoom = math.ceil(len(shown) / across), 2 if len(shown) == 1 else 1
    figure = make_figure(zoom * across * _PANEL[0], zoom * down * _PANEL[1], "constrained")
    panels = [figure.add_subplot(down, across, index + 1) for index in range(len(shown))]
    for axes, title in zip(panels, shown, strict=True):
        set_plain_title(axes, title)
        axes.spines[["top", "right"]].set_visible(False)
    if len(titles) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(titles)}")
    return figure, panels


def label_axes(axes: Axes, across: str = "", up: str = "") -> None:
    """With a user's text, in which dollar signs are not mathematics."""
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(up, parse_math=False)


def grid_of(feature: Feature) -> Floats:
    if feature.levels is not None:
        return np.arange(len(feature.levels), dtype=np.float64)
    return np.linspace(feature.low, feature.high, GRID_POINTS)


def draw_effect(
    axes: Axes, feature: Feature, effect: Floats, band: tuple[Floats, Floats] | None = None, rug: Floats | None = None
) -> None:
    """`effect` and `band` are on `grid_of(feature)`: a curve for a number, and marks for a factor."""
    grid = grid_of(feature)
    if feature.levels is not None:
        axes.plot(grid, effect, "o", color=COLOR)
        if band:
            axes.vlines(grid, *band, color=COLOR)
        _name_levels(axes, feature.levels)
        return
    axes.plot(grid, effect, color=COLOR)
    if band:
        axes.fill_between(grid, *band, color=COLOR, alpha=0.2, linewidth=0)
    if rug is not None:
        axes.vlines(rug, 0, 0.03, "black", linewidth=0.5, alpha=0.4, transform=axes.get_xaxis_transform())


def plot_profiles(schema: Schema, predict: Callable[[Floats], Floats], sample: Dataset | None) -> Figure:
    """The prediction along each predictor, with the others at their medians or commonest levels."""
    figure, panels = make_panels(schema.names)
    typical = [
        _typical(feature, sample.values[:, index] if sample else None) for index, feature in enumerate(schema.features)
    ]
    for index, (axes, feature) in enumerate(zip(panels, schema.features, strict=False)):
        grid = grid_of(feature)
        values = np.tile(np.array(typical), (len(grid), 1))
        values[:, index] = grid
        predicted, rug = predict(values), sample.values[:, index] if sample else None
        if schema.classes and len(schema.classes) > 2:
            draw_classes(axes, feature, predicted, schema.classes if index == 0 else ())
            continue
        if sample and len(panels) == 1:
            axes.plot(sample.values[:, 0], sample.response, ".", color="gray", markersize=3)
        draw_effect(axes, feature, predicted[:, 1] if schema.classes else predicted, rug=rug)
        label_axes(axes, up=f"P({schema.classes[1]})" if schema.classes else schema.target)
        if index:
            axes.sharey(panels[0])
            axes.autoscale(axis="y")
    return figure


def draw_classes(axes: Axes, feature: Feature, shares: Floats, legend: Sequence[str]) -> None:
    lines = axes.plot(grid_of(feature), shares, "o" if feature.levels else "-")
    label_axes(axes, up="probability")
    if feature.levels:
        _name_levels(axes, feature.levels)
    if 0 < len(legend) <= _MOST_TICKS:
        for text in axes.legend(lines, [f" {label}" for label in legend], fontsize=7, ncols=2).get_texts():
            text.set_parse_math(False)


def _name_levels(axes: Axes, levels: Sequence[str]) -> None:
    places = range(0, len(levels), math.ceil(len(levels) / _MOST_TICKS))
    names = [levels[place][:_LONGEST_TICK] for place in places]
    axes.set_xticks(places, names, parse_math=False, rotation=30, ha="right", fontsize=8)
    axes.set_xlim(-0.5, len(levels) - 0.5)


def _typical(feature: Feature, values: Floats | None) -> float:
    if feature.levels is not None:
        return 0.0 if values is None else float(np.bincount(values.astype(np.int64)).argmax())
    return feature.mean if values is None else float(np.median(values))
