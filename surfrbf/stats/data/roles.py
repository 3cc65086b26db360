"""What a column is, when no option says: a measurement, a set of codes, or no predictor at all."""

import re

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.data.labels import DATE
from surfrbf.stats.data.table import Column, Table

MOST_LEVELS = 500  # Each is a column of a dense matrix.
_MOST_CODES = 30  # Numbered sites or batches. More are the numbers of subjects, which new rows will not share.
_YEARS = (1500, 2200)
_FIRST_SERIAL = 100  # A run of numbers from 2 to here, such as 10, 11, 12, is a sweep of some setting.
_CODE = re.compile(r"(?i:(.*[\W_])?(id|uuid|zip|(zip|post|postal).?code)|id[\W_].*)|.*[a-z]I[dD]")
_SERIAL = re.compile(r"(?i)(.*[\W_])?(key|no|nr)\.?|#|index|idx|row.?(names?|n.*)?|unnamed: 0|column 1")
# A column that holds 1, 2, 3 under one of these names is a position in time, space or order.
_AXIS = re.compile(
    r"(?i)[xtz]\d*|.*(time|second|minute|hour|day|doy|week|month|quarter|year|period|step|dose|depth|rank|temp).*"
    r"|(.*[\W_])?age([\W_].*)?"
)
_DATE_NAME = re.compile(r"(?i).*(date|datum|fecha|day|ymd).*")
_PACKED_DATES = (1900_01_01, 2200_01_01)


def exclusion_reason(name: str, table: Table) -> str:
    """Why a column is no predictor, or nothing."""
    column = table.columns[name]
    known = column.known()
    if 2 * len(known) < table.rows or not len(known):
        return "mostly missing"
    if column.levels is not None:
        return _text_exclusion_reason(column.levels, len(known))
    if not table.named or len(table.columns) == 1:
        return ""
    return "dates" if _is_packed_dates(name, known) else "an identifier" if _is_identifier(name, known) else ""


def holds_codes(name: str, column: Column) -> bool:
    """Whether numbers are labels by their name, as those of `site_id` are: their order means nothing."""
    return column.levels is None and bool(_CODE.fullmatch(name)) and _is_whole(column.known())


def _text_exclusion_reason(levels: tuple[str, ...], cells: int) -> str:
    if len(levels) > 1 and all(map(DATE.fullmatch, levels)):
        return "dates"
    if len(levels) > max(2, cells / 2):
        return "an identifier"
    return f"text of over {MOST_LEVELS} kinds" if len(levels) > MOST_LEVELS else ""


def _is_whole(known: Floats) -> bool:
    return bool(np.all(known == np.rint(known)))


def _is_packed_dates(name: str, known: Floats) -> bool:
    """As in 20200105."""
    return bool(_DATE_NAME.fullmatch(name)) and _PACKED_DATES[0] <= known.min() < known.max() < _PACKED_DATES[1]


def _is_identifier(name: str, known: Floats) -> bool:
    if (is_code := _CODE.fullmatch(name)) or _SERIAL.fullmatch(name):
        most = min(len(known) / 2, _MOST_CODES) if is_code else len(known) / 2
        return _is_whole(known) and len(np.unique(known)) > most
    if _AXIS.fullmatch(name) or not _is_whole(known[:1]):
        return False
    low, high = known.min(), known.max()
    is_serial = low in (0, 1) or (low >= _FIRST_SERIAL and not _YEARS[0] <= low <= high <= _YEARS[1])
    return bool(is_serial and high - low == len(known) - 1 and np.all(np.diff(np.sort(known)) == 1))
