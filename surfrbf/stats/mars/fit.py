"""Fits MARS: terms by least squares, on class indicators for a classifier, which then gets logistic coefficients."""

from dataclasses import replace

import numpy as np

from surfrbf.arrays import Floats
from surfrbf.stats.losses import count_outputs, loss_of, targets_of
from surfrbf.stats.mars.criterion import criterion_for
from surfrbf.stats.mars.forward import forward_pass
from surfrbf.stats.mars.model import Model
from surfrbf.stats.mars.pruning import prune
from surfrbf.stats.mars.terms import Term, basis
from surfrbf.stats.schema import Dataset
from surfrbf.stats.shrinkage import Prior, fit_shrunk
from surfrbf.stats.subsample import balanced_sample, thinning_offset

_FEWEST_TERMS, _MOST_TERMS = 60, 120  # The default limit is twice the columns and outputs, between these.
_SEARCH_ROWS = 100_000
_SHORT_TABLE = 5000  # Rows. It is never sampled, and in a longer one a ridge adds nothing to least squares.
_SEARCH_WORK = 10**10  # Rows × predictors × terms²: some ten seconds.
_LOGISTIC_WORK = 2 * 10**10  # Rows × outputs × terms², which is one Newton step.
_LOGISTIC_CELLS = 5 * 10**7  # Rows × (terms + a few arrays for each output).


def fit_mars(data: Dataset, degree: int, max_terms: int | None, penalty: float | None) -> Model:
    rows, features = data.values.shape
    outputs = count_outputs(data.schema)
    wanted = 2 * (len(data.schema.encoded_columns()) + outputs)
    most_terms = min(max_terms or min(max(wanted, _FEWEST_TERMS), _MOST_TERMS), rows)
    criterion = criterion_for(rows, features, outputs, degree, penalty)
    affordable = max(_SEARCH_WORK // (features * most_terms**2), _SHORT_TABLE)
    sample = balanced_sample(data, min(affordable, _SEARCH_ROWS))
    found = forward_pass(sample, targets_of(sample), degree, most_terms, criterion)
    judged = sample if data.schema.classes else data  # Indicators of many classes in all rows would not fit in memory.
    pruned = prune(found, judged.values, targets_of(judged), replace(criterion, rows=len(judged.response)))
    coefficients, explained = pruned.coefficients, 1 - pruned.residual / pruned.total
    if data.schema.classes or rows <= _SHORT_TABLE:
        coefficients, explained = _shrunk(pruned.terms, data, outputs)
    return Model(tuple(pruned.terms), coefficients, pruned.gcv, pruned.edf, explained, len(found), len(sample.response))


def _shrunk(terms: list[Term], data: Dataset, outputs: int) -> tuple[Floats, float]:
    """The coefficients, each under a ridge that the data choose, and the share of the deviance that they explain."""
    affordable = min(_LOGISTIC_WORK // (outputs * len(terms) ** 2), _LOGISTIC_CELLS // (len(terms) + 8 * outputs))
    sample = balanced_sample(data, max(affordable, _SHORT_TABLE))
    design, loss = basis(terms, sample.values), loss_of(sample)
    means, scales = design.mean(axis=0), np.array([column.std() or 1.0 for column in design.T])
    means[0] = 0
    design -= means
    design /= scales
    fit = fit_shrunk(design, loss, Prior(np.arange(len(terms)), np.ones(len(terms))))
    coefficients = fit.coefficients / scales[:, None]
    coefficients[0] += thinning_offset(sample, data) - means @ coefficients
    return coefficients, 1 - fit.deviance / loss.null_deviance()
