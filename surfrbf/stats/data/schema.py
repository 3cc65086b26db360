"""What a model knows about its columns, and how it turns a table into numbers."""

import logging
from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.tables.cells import MISSING_NUMBER, to_number
from surfrbf.stats.data.table import Column, Table, find_name, listed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Feature:
    """A predictor as it was in training. A factor's values are positions in `levels`."""

    name: str
    levels: tuple[str, ...] | None
    low: float
    high: float
    mean: float
    deviation: float  # Standard, and never 0.

    def read(self, column: Column) -> Floats:
        """A new column's values: NaN where missing, or of a level that training did not have."""
        if self.levels is None:
            return self._numbers(column)
        column = column.labeled()
        codes = [level_position(level, self.levels) for level in column.levels or ()]
        if unseen := [level for level, code in zip(column.levels or (), codes, strict=True) if np.isnan(code)]:
            log.warning(
                "column %r: the model has not seen %s, so such rows get no prediction", self.name, listed(unseen)
            )
        return column.recoded(codes)

    def _numbers(self, column: Column) -> Floats:
        if column.levels is None:
            return column.values
        numbers = [to_number(level) for level in column.levels]
        words = [
            level
            for level, number in zip(column.levels, numbers, strict=True)
            if number is None and level.lower() not in MISSING_NUMBER
        ]
        if words:
            raise InputError(f"column {self.name!r} must hold numbers, but {column.typo or f'holds {words[0]!r}'}")
        return column.recoded([np.nan if number is None else number for number in numbers])


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...] | None  # None in regression.
    inputs: tuple[str, ...]  # Every column of X, in order: an array's columns are matched by position.
    named: bool
    rows_used: int
    rows_dropped: int
    set_aside: dict[str, str]  # Column: reason.

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def position(self, name: str) -> int:
        """Of a feature, under any spelling that a table accepts."""
        return self.names.index(find_name(name, self.names))

    def read(self, table: Table) -> Floats:
        """(n, features) from a new table, with NaN in the rows that cannot be predicted."""
        if not table.named:
            if len(table.columns) != len(self.inputs):
                raise InputError(f"X has {len(table.columns)} features, but the model expects {len(self.inputs)}")
            table = Table(dict(zip(self.inputs, table.columns.values(), strict=True)), table.rows)
        values = np.empty((table.rows, len(self.features)), order="F")
        for index, feature in enumerate(self.features):
            values[:, index] = feature.read(table.columns[table.find(feature.name)])
        return values

    def encode(self, values: Floats, standardize: bool = True) -> Floats:
        """A C-ordered matrix with one column for each numeric feature, and one indicator for each level."""
        blocks = []
        for feature, column in zip(self.features, values.T, strict=True):
            if feature.levels is not None:
                blocks.append(column[:, None] == np.arange(len(feature.levels)))
            else:
                blocks.append(((column - feature.mean) / feature.deviation if standardize else column)[:, None])
        return np.ascontiguousarray(np.hstack(blocks, dtype=np.float64))

    def encoded_columns(self) -> list[tuple[int, str | None]]:
        """For each column of `encode`: its feature's position, and its level or None."""
        return [(index, level) for index, feature in enumerate(self.features) for level in feature.levels or (None,)]


@dataclass(frozen=True)
class Dataset:
    """Complete rows, ready to fit."""

    schema: Schema
    values: Floats  # (n, features), in Fortran order.
    response: Floats  # (n,): numbers, or positions in `schema.classes`.


def level_position(label: str, levels: tuple[str, ...]) -> float:
    """Among the levels: exactly, or else as the only one that differs just in letter case or a number's spelling."""
    if label in levels:
        return levels.index(label)
    alike = [index for index, level in enumerate(levels) if _canonical(level) == _canonical(label)]
    return alike[0] if len(alike) == 1 else np.nan


def _canonical(label: str) -> float | str:
    number = to_number(label)
    return {"true": 1.0, "false": 0.0}.get(label.casefold(), label.casefold()) if number is None else number
