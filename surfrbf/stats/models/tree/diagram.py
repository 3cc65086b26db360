"""A picture of the top of a tree, growing from left to right."""

from textwrap import fill

from matplotlib.figure import Figure

from surfrbf.io.figures import make_figure, set_plain_title
from surfrbf.stats.core.plots import COLOR
from surfrbf.stats.data.schema import Schema
from surfrbf.stats.models.tree.model import Model
from surfrbf.stats.models.tree.report import outline

_MOST_ENDS = 20
_CELL = (250, 60)  # Pixels for each depth, and for each end.
_LINE_LETTERS = 32


def plot_tree(model: Model, schema: Schema) -> Figure:
    top = outline(model, schema, _MOST_ENDS)
    places: dict[int, tuple[int, float]] = {}
    ends: list[int] = []

    def place(index: int, depth: int) -> float:
        child = model.nodes[index].child
        if index in top.opened:
            places[index] = depth, (place(child, depth + 1) + place(child + 1, depth + 1)) / 2
        else:
            places[index] = depth, len(ends)
            ends.append(index)
        return places[index][1]

    place(0, 0)
    columns = max(depth for depth, _ in places.values()) + 1
    figure = make_figure(_CELL[0] * max(columns, 2), _CELL[1] * (len(ends) + 1), "constrained")
    axes = figure.add_subplot(xlim=(-0.5, columns - 0.5), ylim=(len(ends) - 0.5, -0.5))
    axes.set_axis_off()
    shown = f", the top {len(ends)} branches" if len(ends) < top.leaves[0] else ""
    set_plain_title(axes, f"{schema.target}: {top.leaves[0]:,} {'leaves' if top.opened else 'leaf'}{shown}")
    for index, (across, down) in places.items():
        node = model.nodes[index]
        for child in (node.child, node.child + 1) if index in top.opened else ():
            axes.plot([across, across, across + 1], [down, places[child][1], places[child][1]], color="gray", lw=1)
        more = f", {top.leaves[index]:,} leaves" if node.child and index in ends else ""
        condition = fill(top.conditions.get(index, "all"), _LINE_LETTERS, max_lines=2, placeholder="…")
        text = f"{condition}\n{top.verdict(index)} (n = {node.rows:,}{more})"
        box = {"boxstyle": "round", "facecolor": "#dbe7f5" if index in ends else "white", "edgecolor": COLOR}
        axes.text(across, down, text, ha="center", va="center", fontsize=9, bbox=box, parse_math=False, in_layout=False)
    return figure
