"""A fitted tree's summary: its rules as an outline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from surfrbf.stats.core.summary import Summary, aligned
from surfrbf.stats.data.schema import Schema
from surfrbf.stats.models.tree.model import Model, Node

_MOST_PRINTED_LEAVES = 64
_MOST_NAMED_LEVELS = 8


@dataclass(frozen=True)
class Outline:
    """The top of a tree: its most valuable splits, up to so many ends."""

    model: Model
    schema: Schema
    opened: set[int]
    leaves: list[int]  # Under each node.
    conditions: dict[int, str]  # What leads from its parent to each node shown.

    def verdict(self, index: int) -> str:
        node, classes = self.model.nodes[index], self.schema.classes
        if classes:
            return f"{classes[node.prediction.argmax()]} {node.prediction.max():.0%}"
        spread = np.ptp([self.model.nodes[at].prediction[0] for at in (0, *self.conditions)])
        extra = int(np.log10(max(abs(node.prediction[0]) / spread, 1))) if spread else 0
        return f"{node.prediction[0]:.{min(5 + extra, 15)}g}"

    def lines(self, index: int = 0, stem: str = "", indent: str = "") -> Iterator[str]:
        node, hidden = self.model.nodes[index], index not in self.opened and self.leaves[index] > 1
        size = f"{node.rows:,} {'row' if node.rows == 1 else 'rows'}"
        size += f", in {self.leaves[index]:,} leaves" if hidden else ""
        yield f"{stem}{self.conditions.get(index, 'all')}: {self.verdict(index)} ({size})"
        if index in self.opened:
            yield from self.lines(node.child, indent + "|- ", indent + "|  ")
            yield from self.lines(node.child + 1, indent + "`- ", indent + "   ")


def outline(model: Model, schema: Schema, most_ends: int) -> Outline:
    nodes = model.nodes
    leaves, worth = [1] * len(nodes), [node.gain for node in nodes]
    for index, node in reversed(list(enumerate(nodes))):
        if node.child:
            leaves[index] = leaves[node.child] + leaves[node.child + 1]
            worth[index] += worth[node.child] + worth[node.child + 1]
    opened = sorted(
        sorted((at for at, node in enumerate(nodes) if node.child), key=lambda at: -worth[at])[: most_ends - 1]
    )
    conditions = {}
    possible: dict[int, dict[int, set[int]]] = {0: {}}  # At each node, the levels that earlier splits let through.
    for index in opened:
        node, feature = nodes[index], schema.features[nodes[index].feature]
        levels = possible[index].get(node.feature, set(range(len(feature.levels or ()))))
        for child, sign, own in (
            (node.child, "<=", levels & {*node.levels}),
            (node.child + 1, ">", levels - {*node.levels}),
        ):
            possible[child] = possible[index] | {node.feature: own}
            test = (
                _among([feature.levels[at] for at in sorted(own)])
                if feature.levels
                else f"{sign} {node.threshold:.15g}"
            )
            conditions[child] = f"{feature.name} {test}"
    return Outline(model, schema, set(opened), leaves, conditions)


def _among(levels: list[str]) -> str:
    more = f" and {len(levels) - _MOST_NAMED_LEVELS} more" if len(levels) > _MOST_NAMED_LEVELS else ""
    return f"= {levels[0]}" if len(levels) == 1 else f"in {{{', '.join(levels[:_MOST_NAMED_LEVELS])}{more}}}"


def selected(model: Model, schema: Schema) -> list[str]:
    return [schema.names[index] for index in sorted({node.feature for node in model.nodes if node.child})]


def summarize(model: Model, schema: Schema, complexity_given: bool) -> Summary:
    top, kept = outline(model, schema, _MOST_PRINTED_LEAVES), selected(model, schema)
    shares = dict(zip(schema.names, model.importances(len(schema.names)).tolist(), strict=True))
    importance = {name: shares[name] for name in sorted(kept, key=lambda name: -shares[name])}
    validation = f"{model.folds}-fold" + (f", {model.folds_tried} tried" if model.folds_tried < model.folds else "")
    facts: dict[str, Any] = {
        "leaves": top.leaves[0],
        "complexity": model.complexity,
        "min_leaf": model.min_leaf,
        "selected": kept,
        "importance": importance,
        "validation": validation,
        "nodes": [_described(node, schema) for node in model.nodes],
    }
    if schema.classes:
        facts |= {"cv_accuracy": model.accuracy, "cv_brier": model.squared_error}
        error = f"accuracy {model.accuracy:.1%}, Brier score {model.squared_error:.4g}"
    else:
        facts["cv_rmse"] = np.sqrt(model.squared_error)
        error = f"RMSE {facts['cv_rmse']:.4g}"
    lines = list(top.lines())
    if top.leaves[0] > _MOST_PRINTED_LEAVES:
        lines.append("These are the splits that matter most; --json has them all.")
    if kept:
        lines += [
            "",
            *aligned(("Predictor", "Error removed"), [(name, f"{share:.1%}") for name, share in importance.items()]),
        ]
    how = "as given" if complexity_given else "by cross-validation (--complexity sets it)"
    choice = f"Leaves: {top.leaves[0]:,}, pruned at complexity {model.complexity:.3g} {how}"
    return Summary(facts, [*lines, "", f"Cross-validated ({validation}): {error}"], [choice])


def _described(node: Node, schema: Schema) -> dict[str, Any]:
    facts = {"rows": node.rows, "prediction": node.prediction if schema.classes else node.prediction[0]}
    if not node.child:
        return facts
    feature = schema.features[node.feature]
    test = {"levels": [feature.levels[at] for at in node.levels]} if feature.levels else {"threshold": node.threshold}
    return facts | {"column": feature.name, **test, "left": node.child, "right": node.child + 1}
