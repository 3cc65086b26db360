"""A picture of each term of a GAM."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.plots import draw_effect, grid_of, label_axes, make_panels
from surfrbf.stats.data.schema import Feature, Schema
from surfrbf.stats.data.table import Table
from surfrbf.stats.models.gam.model import Model

_SURFACE_POINTS = 40  # Along each side.


def plot_effects(model: Model, schema: Schema, sample: Table | None) -> Figure:
    """Each term on the link's scale, with its 95% band and a rug."""
    titles = [
        term.label + (f", edf {finding.edf:.1f}" if term.kind == "smooth" else "")
        for term, finding in zip(model.terms, model.findings, strict=True)
    ]
    figure, panels = make_panels(titles[1:] or titles)
    for index, axes in enumerate(panels[: len(titles) - 1], 1):
        term = model.terms[index]
        rows = term.factors(sample) != 0 if sample and term.by else slice(None)
        rugs = [variable.evaluate(sample)[rows] for variable in term.variables] if sample else []
        spans = [span_of(model, index, place, schema) for place in range(len(term.variables))]
        if len(spans) == 2:
            _draw_surface(axes, model, index, spans, rugs)
            continue
        effect, *band = model.effect(index, [grid_of(spans[0])])
        draw_effect(axes, spans[0], effect, (band[0], band[1]), rugs[0] if rugs else None)
        axes.axhline(0, color="gray", linewidth=0.5)
        label_axes(axes, term.variables[0].text, f"effect on {_scale(model)}")
    return figure


def span_of(model: Model, index: int, place: int, schema: Schema) -> Feature:
    """The range of one variable of a term."""
    term = model.terms[index]
    feature = schema.features[schema.position(term.variables[place].column)]
    if term.kind == "smooth":
        return replace(feature, low=term.knots[place][0], high=term.knots[place][-1])
    if term.variables[place].operation == "column":
        return feature
    mean, above = term.knots[0]
    return replace(feature, low=mean - 2 * (above - mean), high=mean + 2 * (above - mean))


def _draw_surface(axes: Axes, model: Model, index: int, spans: list[Feature], rugs: list[Floats]) -> None:
    """Colors show the effect, and hatching where its band includes zero."""
    across, up = np.meshgrid(*(np.linspace(span.low, span.high, _SURFACE_POINTS) for span in spans))
    effect, lower, upper = (
        values.reshape(across.shape) for values in model.effect(index, [across.ravel(), up.ravel()])
    )
    reach = np.abs(effect).max() or 1
    colors = axes.contourf(across, up, effect, 14, cmap="RdBu_r", vmin=-reach, vmax=reach)
    uncertain = axes.contourf(across, up, np.sign(lower) * np.sign(upper), [-2, 0], colors="none", hatches=["//"])
    uncertain.set(edgecolor="gray", linewidth=0)
    axes.figure.colorbar(colors, ax=axes)
    if rugs:
        axes.plot(*rugs, ".", color="black", markersize=1.5, alpha=0.5)
    label_axes(axes, *(variable.text for variable in model.terms[index].variables))


def _scale(model: Model) -> str:
    return model.response if model.link == "identity" else f"{model.link} of {model.response}"
