"""Pictures of the parts of a model that is a sum of functions of one or two predictors."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.plots import draw_effect, grid_of, label_axes
from surfrbf.stats.data.schema import Dataset, Schema

_MOST_LABELS = 20
_SURFACE_POINTS = 50  # Along each side.


def draw_component(
    axes: Axes, schema: Schema, features: Sequence[int], effect: Callable[[Floats], Floats], sample: Dataset | None
) -> None:
    """`effect` takes rows of all features, reads only these, and gives (n, outputs) on the scale of the link."""
    grids = [grid_of(schema.features[index]) for index in features]
    if len(features) == 2:
        grids = [
            grid if schema.features[index].levels else np.linspace(grid[0], grid[-1], _SURFACE_POINTS)
            for index, grid in zip(features, grids, strict=True)
        ]
    values = np.zeros((np.prod([len(grid) for grid in grids]), len(schema.features)), order="F")
    values[:, features] = np.column_stack([each.ravel() for each in np.meshgrid(*grids)])
    effects, seen = effect(values), sample.values[:, features] if sample else None
    if len(features) == 2:
        _draw_surface(axes, schema, features, grids, effects, seen)
        return
    feature = schema.features[features[0]]
    for output, curve in enumerate(effects.T):
        draw_effect(axes, feature, curve, rug=seen[:, 0] if seen is not None and not output else None)
        if effects.shape[1] > 1:
            axes.lines[-1].set_color(f"C{output}" if output < 10 else str(output % 7 / 8))
    label_axes(axes, feature.name, f"effect on {_scale(schema)}")


def name_classes(axes: Axes, schema: Schema) -> None:
    """A legend for a panel with a curve for each class."""
    classes = schema.classes or ()
    if 2 < len(classes) == len(axes.lines) <= _MOST_LABELS:
        for text in axes.legend(axes.lines, [f" {label}" for label in classes], fontsize=7, ncols=3).get_texts():
            text.set_parse_math(False)


def _draw_surface(
    axes: Axes, schema: Schema, features: Sequence[int], grids: list[Floats], effects: Floats, seen: Floats | None
) -> None:
    """Of the output that varies most. The colors span the effects near the data, which empty corners would swamp."""
    output = int(effects.std(axis=0).argmax())
    surface = near = effects[:, output].reshape(len(grids[1]), len(grids[0]))
    if seen is not None:
        across, up = (np.abs(column[:, None] - grid).argmin(axis=1) for column, grid in zip(seen.T, grids, strict=True))
        near = surface[up, across]
        axes.plot(*seen.T, ".", color="black", markersize=1, alpha=0.3)
    reach = np.abs(near).max() or 1
    colors = axes.pcolormesh(*grids, surface, cmap="RdBu_r", vmin=-reach, vmax=reach, shading="nearest")
    label = f"class {schema.classes[output]}" if schema.classes and effects.shape[1] > 1 else _scale(schema)
    axes.figure.colorbar(colors, ax=axes).set_label(f"effect on {label}", parse_math=False)
    label_axes(axes, *(schema.names[index] for index in features))
    for axis, index in zip((axes.xaxis, axes.yaxis), features, strict=True):
        if (levels := schema.features[index].levels) and len(levels) <= _MOST_LABELS:
            axis.set_ticks(range(len(levels)), [level[:_MOST_LABELS] for level in levels], parse_math=False, fontsize=7)


def _scale(schema: Schema) -> str:
    if not schema.classes:
        return schema.target
    return f"log odds of {schema.classes[1]}" if len(schema.classes) == 2 else "log odds"
