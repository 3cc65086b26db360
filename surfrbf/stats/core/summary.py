"""A fitted model's report, for people and for scripts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from surfrbf.stats.core.records import to_plain
from surfrbf.stats.data.schema import Schema


@dataclass(frozen=True)
class Summary:
    """`str` gives the lines. `facts` is what --json prints."""

    facts: dict[str, Any]
    lines: list[str]
    choices: list[str] = field(default_factory=list)  # What was chosen, and how to change it. These come first.

    def __str__(self) -> str:
        text = "\n".join([*self.choices, "", *self.lines]).strip("\n")
        return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def with_data(summary: Summary, model: str, schema: Schema) -> Summary:
    """A model's own summary, and what every model says about its data."""
    facts = {
        "model": model,
        "target": schema.target,
        "classes": schema.classes,
        "predictors": schema.names,
        "n_used": schema.rows_used,
        "n_dropped": schema.rows_dropped,
        "set_aside": schema.set_aside,
    }
    classes = f", with {len(schema.classes)} classes" if schema.classes else ""
    dropped = f", {schema.rows_dropped:,} dropped for missing values" if schema.rows_dropped else ""
    choices = [f"Response: {schema.target}{classes} (--target picks another)", *summary.choices]
    choices.append(f"Rows: {schema.rows_used:,} used{dropped}")
    if schema.set_aside:
        reasons = ", ".join(f"{name} ({reason})" for name, reason in schema.set_aside.items())
        choices.append(f"Set aside: {reasons} (--predictors names the columns to use)")
    return Summary(_finite(to_plain(facts | summary.facts)), summary.lines, choices)


def aligned(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """The lines of a table: its first column to the left, the others to the right, floats to four digits."""
    cells = [[_text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells]


def _text(cell: object) -> str:
    return "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def _finite(plain: Any) -> Any:  # noqa: ANN401
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(plain, dict):
        return {key: _finite(value) for key, value in plain.items()}
    if isinstance(plain, list):
        return [_finite(value) for value in plain]
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain
