"""What the data decide when the options do not: the family, and each column's term."""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError, OptionError
from surfrbf.stats.core.families import LINKS
from surfrbf.stats.data.table import Table
from surfrbf.stats.models.gam.expression import Expression
from surfrbf.stats.models.gam.formula import Request

FEW_VALUES = 5  # A column with no more than these gets a linear term.
_ROWS_PER_SMOOTH = 3  # With fewer rows for each column, all terms are linear.
_LARGEST_TYPICAL_COUNT = 10_000  # Whole numbers with a larger median are amounts, such as prices.
_FIRST_ROWS = 100  # Checking this many values is enough for most long columns.
_DISPERSION_MARGIN = 0.1  # Changes standard errors by 5%.
_DISPERSION_SIGMAS = 2.5
_SKEW_SIGMAS = 2.0
_CLEAR_EVIDENCE = 6.0  # Twice the logarithm of a likelihood ratio of 20.


def choose_family(y: Floats, name: str, family: str | None, link: str | None, has_offset: bool) -> tuple[str, str]:
    """The family and the link, checked against the response."""
    if family is None and link is not None:
        family = next(each for each, links in LINKS.items() if link in links)
    family = family or ("poisson" if _is_counts(y, has_offset) else "gaussian")
    if link not in (None, *LINKS[family]):
        raise OptionError(f"the {family} family takes the {' or '.join(LINKS[family])} link, not {link}")
    if family == "binomial" and not np.all((y == 0) | (y == 1)):
        raise InputError(
            f"the binomial family needs a response with two values, and {name!r} has {len(np.unique(y)):,}"
        )
    if LINKS[family] == ("log",) and y.min() < 0:
        raise InputError(f"the {family} family needs counts, and {name!r} holds {y.min():g}")
    return family, link or LINKS[family][0]


def is_poisson(dispersion: float, y: Floats) -> bool:
    """Whether counts' dispersion is near 1, or as near as chance allows."""
    error = np.sqrt((2 + 1 / y.mean()) / len(y))
    return bool(abs(dispersion - 1) <= max(_DISPERSION_MARGIN, _DISPERSION_SIGMAS * error))


def is_measurement(y: Floats, mean: Floats) -> bool:
    """Whether whole numbers, such as ages or days of the year, lack both marks of counts about their fitted mean.

    The residuals of counts lean to the right, and their variance grows with the mean. A zero also speaks for counts.
    """
    mean = np.maximum(mean, np.finfo(float).eps)
    pearson = (y - mean) / np.sqrt(mean)
    if not (dispersion := np.mean(pearson**2)):
        return False
    skew, skew_of_counts = np.mean(pearson**3) / dispersion**1.5, np.sqrt(dispersion / mean.mean())
    if skew > max(_SKEW_SIGMAS * np.sqrt(6 / len(y)), skew_of_counts / 2):
        return False
    growth = len(y) * np.log(np.mean((y - mean) ** 2) / dispersion) - np.log(mean).sum()
    return bool(growth < (_CLEAR_EVIDENCE if y.min() else -_CLEAR_EVIDENCE))


def default_term(name: str, table: Table) -> Request:
    column = table.columns[name]
    few = all(len(np.unique(values)) <= FEW_VALUES for values in (column.values[:_FIRST_ROWS], column.values))
    is_plain = column.levels or few or table.rows < _ROWS_PER_SMOOTH * len(table.columns)
    return Request("plain" if is_plain else "s", (Expression("column", name),))


def _is_counts(y: Floats, has_offset: bool) -> bool:
    """Whole numbers from zero up, unless they are rounded amounts, or vary less than counts can, as ratings do."""
    if y.min() < 0 or np.any(y != np.rint(y)):
        return False
    is_amount = np.median(y) > _LARGEST_TYPICAL_COUNT or np.gcd.reduce(np.minimum(y, 2**62).astype(np.int64)) > 1
    return has_offset or not (is_amount or (y.var() < y.mean() and not is_poisson(y.var() / y.mean(), y)))
