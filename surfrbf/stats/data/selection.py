"""Chooses the response and the usable predictors of a table, and drops its incomplete rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Flags, Floats
from surfrbf.errors import InputError
from surfrbf.stats.data.roles import MOST_LEVELS, exclusion_reason, holds_codes
from surfrbf.stats.data.schema import Dataset, Feature, Schema
from surfrbf.stats.data.table import LARGEST, Column, Table, listed

TARGET_NAMES = ("y", "target", "response")
FEWEST_ROWS = 3
_PIECE_CELLS = 500_000  # Worth a thread's while.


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
    filled = (own for own, column in reversed(table.columns.items()) if len(column.known()))
    return next(named, None) or next(filled, list(table.columns)[-1])


def holds_classes(column: Column) -> bool:
    """Whether a response is labels, or numbers of two values."""
    if column.levels is not None:
        return True
    known = column.known()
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
    if wanted.others and not columns:
        causes = "".join(f"; {name!r} is {reason}" for name, reason in list(set_aside.items())[:5])
        raise InputError(f"there is no column to predict {target!r} from{causes}")
    response = _on_rows(response.labeled() if classify else response, complete)
    _check_response(target, response)
    used = len(response.values)
    values, features = _gathered(columns, used)
    schema = Schema(
        features, target, response.levels, tuple(table.columns), table.named, used, table.rows - used, set_aside
    )
    return Dataset(schema, values, response.values)


def _candidates(table: Table, wanted: Wanted) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns to use; and for each that was not required, what speaks against it or nothing."""
    required, excluded, factors = (
        [table.find(name) for name in names] for names in (wanted.required, wanted.excluded, wanted.factors)
    )
    optional = [name for name in table.columns if wanted.others and name not in required + excluded]
    names = [name for name in table.columns if name in required + optional] if wanted.others else required
    for name in names:
        if name not in factors:
            _refuse_slip(name, table.columns[name])
    reasons = {name: exclusion_reason(name, table) for name in optional}
    factors += [name for name in optional if holds_codes(name, table.columns[name])]
    usable = {name: table.columns[name] for name in names if not reasons.get(name)}
    return {name: column.labeled() if name in factors else column for name, column in usable.items()}, reasons


def _refuse_slip(name: str, column: Column) -> None:
    if column.typo:
        raise InputError(
            f"column {name!r} holds numbers, but {column.typo}; fix it, or name the column in --factors or --ignore"
        )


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
    _refuse_minute(target, np.ptp(response.values))
    if response.levels and len(response.levels) > min(MOST_LEVELS, max(2, len(response.values) / 2)):
        raise InputError(
            f"the response {target!r} has too many classes, {len(response.levels):,}; --target picks another"
        )


def _refuse_minute(name: str, span: float) -> None:
    if 0 < span < 1 / LARGEST:
        raise InputError(f"column {name!r} spans only {span:.3g}, which is too small; change its unit")


def _gathered(columns: dict[str, Column], rows: int) -> tuple[Floats, tuple[Feature, ...]]:
    """The columns as one matrix in Fortran order, and what each is like."""
    values, named = np.empty((rows, len(columns)), order="F"), list(columns.items())

    def gather(start: int, stop: int) -> list[Feature]:
        for index in range(start, stop):
            values[:, index] = named[index][1].values
        return [_feature(*each) for each in named[start:stop]]

    return values, tuple(chain(*in_pieces(gather, len(named), _PIECE_CELLS // rows + 1)))


def _feature(name: str, column: Column) -> Feature:
    if column.levels and len(column.levels) > MOST_LEVELS:
        raise InputError(f"column {name!r} has {len(column.levels):,} levels, and the limit is {MOST_LEVELS}")
    values = column.values
    low, high, mean, deviation = map(float, (values.min(), values.max(), values.mean(), values.std()))
    _refuse_minute(name, high - low)
    return Feature(name, column.levels, low, high, mean, deviation or 1.0)
