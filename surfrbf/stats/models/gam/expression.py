"""Arithmetic on columns, such as log(x + 1), as a tree that is saved with the model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.stats.data.table import LARGEST, Table

FUNCTIONS: dict[str, Callable] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "I": np.positive,
}
_OPERATORS: dict[str, Callable] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}


@dataclass(frozen=True)
class Expression:
    operation: str  # "column", "number", an operator or a function.
    text: str  # A column's name, or else how the formula spells it.
    operands: tuple["Expression", ...] = ()

    @property
    def columns(self) -> list[str]:
        return [self.text] if self.operation == "column" else [name for part in self.operands for name in part.columns]

    @property
    def column(self) -> str:
        return self.columns[0]

    def levels(self, table: Table) -> tuple[str, ...] | None:
        return table.columns[table.find(self.text)].levels if self.operation == "column" else None

    def evaluate(self, table: Table) -> Floats:
        """(n,), and not finite where a function is undefined."""
        if self.operation == "column":
            return table.columns[table.find(self.text)].values
        if self.operation == "number":
            return np.full(table.rows, float(self.text))
        if factors := [part.text for part in self.operands if part.levels(table)]:
            raise InputError(f"{self.text} needs numbers, but column {factors[0]!r} is a factor")
        with np.errstate(all="ignore"):
            return (FUNCTIONS | _OPERATORS)[self.operation](*(part.evaluate(table) for part in self.operands))

    def finite_numbers(self, table: Table) -> Floats:
        if self.levels(table):
            raise InputError(f"column {self.text!r} is a factor, where the formula needs numbers")
        values = self.evaluate(table)
        if self.operation != "column" and not (usable := np.abs(values) <= LARGEST).all():
            row = usable.argmin()
            cause = ", ".join(f"{name} is {table.columns[table.find(name)].values[row]:g}" for name in self.columns)
            raise InputError(f"{self.text} is undefined or too large where {cause}")
        return values
