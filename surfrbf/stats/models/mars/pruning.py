"""The backward pass: drops terms one at a time, and keeps the model with the best GCV."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats
from surfrbf.stats.models.mars.criterion import EXACT, Criterion
from surfrbf.stats.models.mars.terms import Term, basis, features_of

PIECE = 8192  # Rows.
_JITTER = 1e-14  # On the diagonal of a correlation matrix.


@dataclass(frozen=True)
class Pruned:
    terms: list[Term]
    coefficients: Floats  # (terms, outputs), by least squares.
    residual: float  # Sum of squares.
    total: float
    gcv: float
    edf: float


def prune(terms: list[Term], values: Floats, targets: Floats, criterion: Criterion) -> Pruned:
    """`terms` starts with the intercept, which stays."""
    center, count = targets.mean(axis=0), len(terms)
    products = _products(terms, values, targets - center)
    means = products[0, 1:count] / len(values)
    products = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:]) / len(values)
    scales = np.sqrt(np.diag(products)[: count - 1])
    gram = products[: count - 1, : count - 1] / np.outer(scales, scales) + _JITTER * np.eye(count - 1)
    cross, total = products[: count - 1, count - 1 :] / scales[:, None], float(np.diag(products)[count - 1 :].sum())
    kept, models = list(range(count - 1)), []
    while True:
        slopes = np.linalg.solve(gram[np.ix_(kept, kept)], cross[kept])
        residual = max(total - float(np.vdot(slopes, cross[kept])), EXACT * total)
        own, natural = [terms[index + 1] for index in kept], slopes / scales[kept, None]
        uses = Counter(feature for term in own for feature in features_of(term))
        size = len(own) + 1, len(uses)
        coefficients = np.vstack([center - means[kept] @ natural, natural])
        models.append(
            Pruned([(), *own], coefficients, residual, total, criterion.gcv(residual, *size), criterion.edf(*size))
        )
        if not kept:
            return min(reversed(models), key=lambda model: model.gcv)
        losses = np.sum(slopes**2, axis=1) / np.abs(np.diag(np.linalg.inv(gram[np.ix_(kept, kept)])))
        freed = np.array([sum(uses[feature] == 1 for feature in features_of(term)) for term in own])
        del kept[np.argmin(losses - freed * criterion.feature_cost * 2 * residual / len(values))]


def _products(terms: list[Term], values: Floats, targets: Floats) -> Floats:
    """Of the terms' columns and the targets, each with each."""

    def work(start: int, stop: int) -> Floats:
        columns = np.vstack([basis(terms, values[start:stop]).T, targets[start:stop].T])
        return columns @ columns.T

    return np.sum(in_pieces(work, len(values), PIECE), axis=0)
