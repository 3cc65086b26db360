"""Tables in memory: named columns of numbers or labels, from files, arrays or data frames."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import compress, islice
from typing import Any

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.errors import InputError
from surfrbf.io.tables.cells import MISSING, MISSING_NUMBER, tidy, to_number
from surfrbf.stats.data.labels import ACCOUNTING, QUANTITY, YES_AND_NO, is_word, number_label

# Numbers mixed with more kinds of text than this, in over a tenth of the cells, are codes and not typos.
_MOST_KINDS_OF_TYPO = 20
_FREE_TEXT = 20_000  # No model takes more labels than these, so tidying and sorting them would be wasted.
LARGEST = 1e100  # Products of larger numbers overflow.


@dataclass(frozen=True)
class Column:
    """Numbers, or with `levels` the position of each row's label among them. NaN is missing."""

    values: Floats
    levels: tuple[str, ...] | None = None
    typo: str = ""  # If the column is mostly numbers: where it is not, as "row 3 holds 'l2'".

    def labeled(self) -> "Column":
        """The same column as labels."""
        if self.levels is not None:
            return Column(self.values, self.levels)
        distinct = np.unique(self.known())
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(distinct, self.values))
        return Column(codes, tuple(map(number_label, distinct)))

    def known(self) -> Floats:
        """The values that are not missing."""
        missing = np.isnan(self.values)
        return self.values[~missing] if missing.any() else self.values

    def recoded(self, numbers: Sequence[float]) -> Floats:
        """Each row's entry of `numbers`, which has one for each level."""
        return np.append(numbers, np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.int64)]


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    rows: int
    named: bool = True  # False if the names are ours: x1, x2 and so on.

    def find(self, name: str) -> str:
        return name if name in self.columns else find_name(name, list(self.columns))


def find_name(name: str, names: Sequence[str]) -> str:
    """The table's spelling of a column's name. Letter case matters only where it tells columns apart."""
    wanted = " ".join(tidy(name).split())
    alike = [own for own in names if own.casefold() == wanted.casefold()]
    if wanted in names or len(alike) == 1:
        return wanted if wanted in names else alike[0]
    close = get_close_matches(wanted, names, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(names)}"
    raise InputError(f"there is no column {name!r}; {hint}")


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = list(map(repr, names))
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def as_table(data: Any) -> Table:  # noqa: ANN401
    """From a table, a pandas or polars frame, a mapping of names to columns, or an (n, p) array."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "toarray"):
        raise InputError("sparse matrices are not supported; pass X.toarray()")
    keys = list(data if isinstance(data, Mapping) else getattr(data, "columns", ()))
    named = bool(keys) and all(isinstance(key, str) for key in keys)
    columns = [data[key] for key in keys] if keys else list(_as_matrix(data).T)
    names = unique_names(keys) if named else [f"x{index + 1}" for index in range(len(columns))]
    typed = {name: as_column(column, name) for name, column in zip(names, columns, strict=True)}
    lengths = {len(column.values) for column in typed.values()}
    if len(lengths) != 1:
        raise InputError("the columns differ in length" if lengths else "there are no columns")
    return Table(typed, lengths.pop(), named)


def unique_names(names: Iterable[str]) -> list[str]:
    tidied = [" ".join(tidy(name).split()) for name in names]
    if len(set(tidied)) < len(tidied):
        raise InputError(f"two columns are named {next(name for name in tidied if tidied.count(name) > 1)!r}")
    return tidied


def as_column(data: Any, name: str) -> Column:  # noqa: ANN401
    values = np.asarray(data)
    if values.ndim != 1 or values.dtype.kind == "c":
        raise InputError(f"{name!r} must be one column of real numbers or labels, not {values.dtype} {values.shape}")
    if values.dtype.kind in "biuf":
        column = Column(np.asarray(values, np.float64))
    else:
        column = column_from_text("" if cell is None else str(cell) for cell in values)
    if str(getattr(data, "dtype", "")).lower().startswith(("categor", "enum")):
        return column.labeled()
    return checked(column, name)


def checked(column: Column, name: str) -> Column:
    huge = np.abs(column.values) > LARGEST
    if huge.any():
        raise InputError(f"column {name!r}: row {huge.argmax() + 1} holds {column.values[huge][0]}, which is too large")
    return column


def column_from_text(cells: Iterable[str], decimal: str = ".", order: Callable[[str], str] = str) -> Column:
    """Numbers if every cell is a number or missing, and otherwise labels, sorted by `order`."""
    seen: dict[str, int] = {}
    codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.int64)
    if len(seen) > _FREE_TEXT and not any(_is_amount(tidy(text), decimal) for text in islice(seen, _FREE_TEXT)):
        return Column(codes.astype(np.float64), tuple(seen))
    texts = [tidy(text) for text in seen]
    numbers = np.array([to_number(text, decimal) for text in texts], np.float64)
    words = np.isnan(numbers) & np.array([text.lower() not in MISSING_NUMBER for text in texts], bool)
    if not words.any():
        return Column(numbers[codes])
    labels = _labels(texts, np.bincount(codes))
    levels = sorted(sorted(set(labels) - {""}), key=order)
    positions = {level: index for index, level in enumerate(levels)}
    values = np.array([positions.get(label, np.nan) for label in labels])[codes]
    return Column(values, tuple(levels), _first_typo(texts, codes, words, int(np.isfinite(numbers)[codes].sum())))


def _is_amount(text: str, decimal: str) -> bool:
    return to_number(text, decimal) is not None or bool(QUANTITY.fullmatch(text))


def _labels(texts: Sequence[str], counts: Ints) -> list[str]:
    """Empty where missing. Words in another letter case get their commonest spelling; codes do not: Aa, aa, hId."""
    missing = set(MISSING) - ({"-", "--"} if "+" in texts else set())
    labels = ["" if text.lower() in missing else text for text in texts]
    lowered = set(map(str.lower, labels))
    if len(lowered) == len(set(labels)):
        return labels
    groups = defaultdict(list)
    for index in np.argsort(-counts, kind="stable").tolist():
        groups[labels[index].lower()].append(labels[index])
    twins = [label for group in groups.values() if len(set(group)) > 1 for label in group]
    are_words = lowered <= YES_AND_NO | {""} or all(map(is_word, twins))
    return [groups[label.lower()][0] for label in labels] if are_words else labels


def _first_typo(texts: Sequence[str], codes: Ints, words: np.ndarray, numbers: int) -> str:
    rows = np.flatnonzero(words[codes])
    if words.sum() > _MOST_KINDS_OF_TYPO:
        is_typo = len(rows) <= len(codes) / 10 and len(rows) <= numbers
        is_typo = is_typo or all(QUANTITY.fullmatch(text) for text in compress(texts, words))
    else:
        is_typo = len(rows) <= numbers
    is_typo = is_typo or (numbers > 0 and all(ACCOUNTING.fullmatch(text) for text in compress(texts, words)))
    return f"row {rows[0] + 1} holds {texts[codes[rows[0]]][:40]!r}" if is_typo else ""


def _as_matrix(data: Any) -> np.ndarray:  # noqa: ANN401
    try:
        matrix = np.asarray(data)
    except ValueError as error:
        raise InputError("the rows of X differ in length") from error
    if matrix.ndim not in (1, 2):
        raise InputError(f"X must have shape (rows, columns), not {matrix.shape}")
    return matrix[:, None] if matrix.ndim == 1 else matrix
