"""Which columns become predictors when no option says."""

import numpy as np
import pandas as pd
import pytest

from surfrbf.stats.data.selection import Wanted, choose_target, prepare
from surfrbf.stats.data.table import as_column, as_table

pytestmark = pytest.mark.quick

ROWS = 200
_rng = np.random.default_rng(0)
X, COUNT = _rng.random(ROWS), np.arange(ROWS)
DAYS = pd.date_range("2020-01-01", periods=20, freq="11D")[COUNT % 20]


def role(name, cells):
    schema = prepare(as_table({name: cells, "other": X}), "y", as_column(X, "y"), False, Wanted()).schema
    return schema.set_aside.get(name) or ("factor" if schema.features[0].levels else "number")


@pytest.mark.parametrize(
    "spelling",
    "%Y-%m-%d|%d.%m.%Y|%m/%d/%y|%b %d, %Y|%A, %B %d, %Y|%d. %B %Y|%Y-%b-%d|%Y%m%d|%Y-%m|%m/%Y|%b-%y|%FT%TZ".split("|"),  # noqa: SIM905
)
def test_dates_are_set_aside_in_any_spelling(spelling):
    assert role("date", DAYS.strftime(spelling)) == "dates"


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Jahr", 1820 + COUNT, "number"),
        ("voltage", 10 + COUNT, "number"),
        ("age_group", np.array(["10-19", "20-29", "1-2 a day", "May"])[COUNT % 4], "factor"),
        ("customer", _rng.permutation(COUNT), "an identifier"),
        ("page", 1001 + COUNT, "an identifier"),
        ("No.", 3 * COUNT, "an identifier"),
        ("patient_id", COUNT // 4, "an identifier"),
        ("site_id", COUNT % 7, "factor"),
        ("zip", 10115 + 997 * (COUNT % 9), "factor"),
        ("acid", COUNT % 7, "number"),
    ],
)
def test_numbers_that_are_labels(name, cells, expected):
    assert role(name, cells) == expected


def test_an_empty_last_column_is_not_the_response():
    assert choose_target(as_table({"x": X, "price": X, "notes": [""] * ROWS}), None) == "price"
