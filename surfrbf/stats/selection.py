"""Chooses the response and the usable predictors of a table, and drops its incomplete rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surfrbf.arrays import Flags, Floats
from surfrbf.errors import InputError
from surfrbf.stats.cells import DATE
from surfrbf.stats.schema import Dataset, Feature, Schema
from surfrbf.stats.table import Column, Table, listed

TARGET_NAMES = ("y", "target", "response")
MOST_LEVELS = 500  # Each is a column of a dense matrix.
FEWEST_ROWS = 3
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|key)|id[\W_].*|index|idx|row.?(names?|n.*)?|unnamed: 0|column 1)|.*[a-z]I[dD]"
)
# A column that counts 1, 2, 3 under one of these names is a position in time or space.
_AXIS = re.compile(
    r"(?i)[xtz]\d*|.*(time|second|minute|hour|day|doy|week|month|quarter|year|period|step|age|dose|depth).*"
)


@dataclass(frozen=True)
class Wanted:
    """The columns that a model's options name."""

    target: str | None = None
    required: Sequence[str] = ()  # Never set aside.
    others: bool = True  # Whether every other usable column is a predictor too,
    excluded: Sequence[str] = ()  # except these.
    factors: Sequence[str] = ()


def choose_target(table: Table, name: str | None) -> str:
    if name is not None:
        return table.find(name)
    named = (own for wanted in TARGET_NAMES for own in table.columns if own.lower() == wanted)
    return next(named, list(table.columns)[-1])


def holds_classes(column: Column) -> bool:
    """Whether a response is labels, or numbers of two values."""
    if column.levels is not None:
        return True
    known = _known(column)
    return bool(len(known)) and bool(np.all((known == known.min()) | (known == known.max())))


def prepare(table: Table, target: str, response: Column, classify: bool, wanted: Wanted) -> Dataset:
    """The complete rows of the wanted predictors. `table` lacks the response."""
    if len(response.values) != table.rows:
        raise InputError(f"X has {table.rows:,} rows, and y has {len(response.values):,}")
    _refuse_slip(target, response)
    if response.levels is not None and not classify:
        raise InputError(f"the response {target!r} holds text, such as {response.levels[0]!r}, and not numbers")
    columns, reasons = _candidates(table, wanted)
    complete = _complete_rows({target: response} | columns)
    columns = {name: _on_rows(column, complete) for name, column in columns.items()}
    reasons |= {name: "constant" for name, column in columns.items() if name in reasons and not np.ptp(column.values)}
    columns = {name: column for name, column in columns.items() if not reasons.get(name)}
    set_aside = {name: reason for name, reason in reasons.items() if reason}
    if not columns:
        causes = "".join(f"; {name!r} is {reason}" for name, reason in list(set_aside.items())[:5])
        raise InputError(f"there is no column to predict {target!r} from{causes}")
    response = _on_rows(response.labeled() if classify else response, complete)
    _check_response(target, response)
    features = tuple(_feature(name, column) for name, column in columns.items())
    used = len(response.values)
    schema = Schema(
        features, target, response.levels, tuple(table.columns), table.named, used, table.rows - used, set_aside
    )
    return Dataset(schema, np.array([column.values for column in columns.values()]).T, response.values)


def _known(column: Column) -> Floats:
    missing = np.isnan(column.values)
    return column.values[~missing] if missing.any() else column.values


def _candidates(table: Table, wanted: Wanted) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns to use; and for each that was not required, what speaks against it or nothing."""
    required, excluded, factors = (
        [table.find(name) for name in names] for names in (wanted.required, wanted.excluded, wanted.factors)
    )
    optional = [name for name in table.columns if wanted.others and name not in required + excluded]
    names = [name for name in table.columns if name in required + optional] if wanted.others else required
    columns = {name: table.columns[name].labeled() if name in factors else table.columns[name] for name in names}
    for name, column in columns.items():
        _refuse_slip(name, column)
    reasons = {name: _objection(name, table) for name in optional}
    return {name: column for name, column in columns.items() if not reasons.get(name)}, reasons


def _refuse_slip(name: str, column: Column) -> None:
    if column.slip:
        raise InputError(
            f"column {name!r} holds numbers, but {column.slip}; fix it, or name the column in --factors or --ignore"
        )


def _objection(name: str, table: Table) -> str:
    """Why a column is no predictor, or nothing."""
    column = table.columns[name]
    known = _known(column)
    if 2 * len(known) < table.rows or not len(known):
        return "mostly missing"
    if column.levels is None:
        return "an identifier" if table.named and _is_identifier(name, known, len(table.columns) == 1) else ""
    if len(column.levels) > 1 and all(map(DATE.fullmatch, column.levels)):
        return "dates"
    if len(column.levels) > max(2, len(known) / 2):
        return "an identifier"
    return f"text of over {MOST_LEVELS} kinds" if len(column.levels) > MOST_LEVELS else ""


def _is_identifier(name: str, known: Floats, alone: bool) -> bool:
    if alone:
        return False
    if _IDENTIFIER.fullmatch(name):
        return bool(np.all(known == np.rint(known))) and len(np.unique(known)) > len(known) / 2
    counts_rows = known[-1] - known[0] == len(known) - 1 and bool(np.all(np.diff(known) == 1))
    return counts_rows and not _AXIS.fullmatch(name)


def _complete_rows(columns: dict[str, Column]) -> Flags:
    gaps = {name: np.isnan(column.values) for name, column in columns.items()}
    complete = ~np.any(list(gaps.values()), axis=0)
    if complete.sum() < FEWEST_ROWS:
        gappy = [name for name, gap in gaps.items() if gap.any()]
        cause = f"; values are missing in {listed(gappy)}" if gappy else ""
        raise InputError(f"a model needs {FEWEST_ROWS} complete rows, and there are {complete.sum()}{cause}")
    return complete


def _on_rows(column: Column, rows: Flags) -> Column:
    """With only the levels that occur there."""
    values = column.values if rows.all() else column.values[rows]
    if column.levels is None:
        return Column(values)
    present = np.bincount(values.astype(np.int64), minlength=len(column.levels)) > 0
    levels = tuple(level for level, occurs in zip(column.levels, present, strict=True) if occurs)
    return Column((np.cumsum(present, dtype=np.float64) - 1)[values.astype(np.int64)], levels)


def _check_response(target: str, response: Column) -> None:
    if not np.ptp(response.values):
        raise InputError(f"the response {target!r} is constant: it has one class or value; --target picks another")
    if response.levels and len(response.levels) > min(MOST_LEVELS, max(2, len(response.values) / 2)):
        raise InputError(
            f"the response {target!r} has too many classes, {len(response.levels):,}; --target picks another"
        )


def _feature(name: str, column: Column) -> Feature:
    if column.levels and len(column.levels) > MOST_LEVELS:
        raise InputError(f"column {name!r} has {len(column.levels):,} levels, and the limit is {MOST_LEVELS}")
    values = column.values
    low, high, mean, deviation = map(float, (values.min(), values.max(), values.mean(), values.std()))
    return Feature(name, column.levels, low, high, mean, deviation or 1.0)
