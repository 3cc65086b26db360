"""A picture of the lasso's path, and of each term that was kept."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surfrbf.stats.core.components import draw_component, name_classes
from surfrbf.stats.core.plots import label_axes, make_panels
from surfrbf.stats.data.schema import Dataset, Schema
from surfrbf.stats.models.sparse.model import Model, label

_MOST_NAMED = 10  # The colors repeat after this.


def plot_effects(model: Model, schema: Schema, sample: Dataset | None) -> Figure:
    terms = [kept.term for kept in sorted(model.terms, key=lambda kept: -kept.size)]
    figure, panels = make_panels(["Path; gray terms were dropped", *(label(term.features, schema) for term in terms)])
    _draw_path(panels[0], model, schema, [term.features for term in terms])
    for axes, term in zip(panels[1:], terms, strict=False):
        draw_component(axes, schema, term.features, term.at, sample)
    if terms:
        name_classes(panels[1], schema)
    return figure


def _draw_path(axes: Axes, model: Model, schema: Schema, kept: list[tuple[int, ...]]) -> None:
    sizes = dict(zip(model.path.features, model.path.sizes, strict=True))
    for features in sorted(sizes.keys() - kept):
        axes.plot(model.path.penalties, sizes[features], color="lightgray", linewidth=0.8)
    named = [features for features in kept if features in sizes]
    lines = [axes.plot(model.path.penalties, sizes[features])[0] for features in named]
    if 0 < len(named) <= _MOST_NAMED:
        for text in axes.legend(lines, [f" {label(features, schema)}" for features in named], fontsize=7).get_texts():
            text.set_parse_math(False)
    if model.penalty:
        axes.axvline(model.penalty, color="black", linestyle=":")
        axes.set_xscale("log")
    axes.invert_xaxis()
    label_axes(axes, "λ", "size of term")
