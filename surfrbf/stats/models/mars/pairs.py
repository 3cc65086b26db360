"""Finds two predictors that matter only together, as in y = x₁x₂. A greedy search sees nothing in either alone."""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.mars.terms import Hinge, Term

_MOST_COLUMNS = 2000  # The screening matrix has the square of this many entries.
_MOST_PRODUCTS, _FEWEST_ROWS = 2 * 10**9, 500  # A longer table is thinned to so many multiplications.
_MARGIN = 6.0  # By which a pair's squared z-score must pass 2 log m, the best of m by chance.


def hidden_pair(data: Dataset, residuals: Floats) -> list[Term]:
    """The lines or levels of the pair whose centered product follows the residuals, then that product; or nothing."""
    owners = [feature for feature, _ in data.schema.encoded_columns()]
    if len(owners) > _MOST_COLUMNS:
        return []
    most = max(_MOST_PRODUCTS // (len(owners) ** 2 * residuals.shape[1]), _FEWEST_ROWS)
    step = -(-len(residuals) // most)
    raw, residuals = data.schema.encode(data.values[::step], standardize=False), residuals[::step]
    columns, scores = raw - raw.mean(axis=0), np.zeros((len(owners), len(owners)))
    for residual in residuals.T:
        weighted = columns * residual[:, None]
        variances = np.square(weighted).T @ np.square(columns)  # Of each sum, whatever the noise's shape.
        scores = np.maximum(scores, np.square(weighted.T @ columns) / np.where(variances > 0, variances, np.inf))
    scores[np.equal.outer(owners, owners)] = 0
    if scores.max() < 2 * np.log(scores.size * residuals.shape[1]) + _MARGIN:
        return []
    first, second = (_hinge(data, owners, int(at)) for at in np.unravel_index(scores.argmax(), scores.shape))
    return [(first,), (second,), (first, second)]


def _hinge(data: Dataset, owners: list[int], column: int) -> Hinge:
    feature = owners[column]
    if data.schema.features[feature].levels:
        return Hinge(feature, "level", float(column - owners.index(feature)))
    return Hinge(feature, "line", float(data.values[:, feature].min()))
