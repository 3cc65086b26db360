"""Fits MARS: terms by least squares, on class indicators for a classifier, which then gets logistic coefficients."""

from dataclasses import replace

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.losses import count_outputs, loss_of, targets_of
from surfrbf.stats.core.shrinkage import Prior, fit_shrunk
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.data.subsample import balanced_sample, thinning_offset, without_copies
from surfrbf.stats.models.mars.criterion import criterion_for
from surfrbf.stats.models.mars.forward import forward_pass
from surfrbf.stats.models.mars.model import Model
from surfrbf.stats.models.mars.pruning import prune
from surfrbf.stats.models.mars.terms import Term, basis
from surfrbf.stats.models.mars.units import choose_units, restore

_FEWEST_TERMS, _MOST_TERMS = 60, 120  # The default limit is twice the columns and outputs, between these.
_SHORT_TABLE = 5000  # Rows. A shorter table is never subsampled; in a longer one a ridge adds nothing to least squares.
_SEARCH_ROWS = 100_000
_SEARCH_WORK = 2 * 10**10  # Rows × predictors × terms²: some ten seconds.
_LOGISTIC_WORK = 10**10  # Rows × outputs × terms², which is one Newton step.
_LOGISTIC_CELLS, _ROW_ARRAYS = 5 * 10**7, 30  # Rows × (terms + the passes that a step makes over each output).
_IDLE = 0.2  # Degrees of freedom for each output. A term that its ridge shrinks to fewer is dropped.
_LOST_EVIDENCE = 3.0  # Nats for each such term. If dropping them costs more, they stay.


def fit_mars(data: Dataset, degree: int, max_terms: int | None, penalty: float | None) -> Model:
    columns, units = len(data.schema.encoded_columns()), choose_units(data)
    whole = replace(data, values=data.values / units)
    data = without_copies(whole)
    (rows, features), outputs = data.values.shape, count_outputs(data.schema)
    most_terms = min(max_terms or min(max(2 * (columns + outputs), _FEWEST_TERMS), _MOST_TERMS), rows)
    affordable = max(_SEARCH_WORK // (features * most_terms * (most_terms + outputs)), _SHORT_TABLE)
    sample = balanced_sample(data, min(affordable, _SEARCH_ROWS))
    criterion = criterion_for(len(sample.response), columns, outputs, min(degree, features), penalty)
    found = forward_pass(sample, targets_of(sample), degree, most_terms, criterion)
    judged = sample if data.schema.classes else data  # Indicators of many classes in all rows would not fit in memory.
    pruned = prune(found, judged.values, targets_of(judged), replace(criterion, rows=len(judged.response)))
    terms, coefficients, explained = pruned.terms, pruned.coefficients, 1 - pruned.residual / pruned.total
    if data.schema.classes or rows <= _SHORT_TABLE:
        terms, coefficients, explained = _shrunk(terms, data, outputs)
        coefficients[0] += thinning_offset(data, whole)
    restored = restore(terms, coefficients, units)
    return Model(*restored, pruned.gcv, pruned.edf, explained, len(found), len(sample.response))


def _shrunk(terms: list[Term], data: Dataset, outputs: int) -> tuple[list[Term], Floats, float]:
    """The terms that last under a ridge that the data choose for each, their coefficients, and the share explained."""
    cells = _LOGISTIC_CELLS // (len(terms) + _ROW_ARRAYS * outputs)
    sample = balanced_sample(data, max(min(_LOGISTIC_WORK // (outputs * len(terms) ** 2), cells), _SHORT_TABLE))
    design, loss = basis(terms, sample.values), loss_of(sample)
    means, scales = design.mean(axis=0), np.array([column.std() or 1.0 for column in design.T])
    means[0] = 0
    design -= means
    design /= scales
    prior = Prior(np.arange(len(terms)), np.ones(len(terms)))
    fit = fit_shrunk(design, loss, prior)
    kept = np.flatnonzero((fit.edf >= _IDLE * outputs) | (prior.parts == 0))
    if len(kept) < len(terms):
        smaller = fit_shrunk(design[:, kept], loss, prior.of(kept), (fit.coefficients[kept], fit.variances[kept]))
        # Where many classes are separated, every term has few degrees of freedom, and yet they cannot all go.
        harmless = fit.evidence - smaller.evidence < _LOST_EVIDENCE * (len(terms) - len(kept))
        kept, fit = (kept, smaller) if harmless else (prior.parts, fit)
    coefficients = fit.coefficients / scales[kept, None]
    coefficients[0] += thinning_offset(sample, data) - means[kept] @ coefficients
    return [terms[index] for index in kept], coefficients, 1 - fit.deviance / loss.null_deviance()
