"""Generalized cross-validation, with a charge for the search that found the terms."""

from dataclasses import dataclass

import numpy as np

EXACT = 1e-11  # A share of the total sum of squares under which the residuals are rounding.
_ADDITIVE_COST, _INTERACTION_COST = 2.0, 4.0  # The ends of Friedman's range: products give the search more to try.
_SHORT_TABLE = 20  # With fewer rows the full charges would use up the degrees of freedom.


@dataclass(frozen=True)
class Criterion:
    rows: int
    knot_cost: float  # Degrees of freedom for each knot, of which there is one to two terms.
    feature_cost: float  # And for each predictor in use.

    def edf(self, terms: int, features: int) -> float:
        return terms + self.knot_cost * (terms - 1) / 2 + self.feature_cost * features

    def gcv(self, residual: float, terms: int, features: int) -> float:
        """From the residual sum of squares."""
        left = 1 - self.edf(terms, features) / self.rows
        return residual / self.rows / left**2 if left > 0 else np.inf


def criterion_for(rows: int, columns: int, outputs: int, degree: int, penalty: float | None) -> Criterion:
    """A given penalty is Friedman's d, and the only charge. `columns` counts each level of a factor.

    The best of m useless candidates removes about 2 log m noise variances, and GCV asks 2 for a degree of freedom.
    Chance matters less among several outputs, where a candidate must suit them all.
    """
    if penalty is not None:
        return Criterion(rows, penalty, 0.0)
    share = min(1 / np.sqrt(outputs), rows / _SHORT_TABLE)
    knot_cost = _INTERACTION_COST if degree > 1 else _ADDITIVE_COST
    return Criterion(rows, knot_cost * share, np.log(columns) * share)
