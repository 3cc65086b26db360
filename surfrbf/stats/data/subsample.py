"""Samples of a long table for the search for a model's terms."""

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.data.folds import originals, sample_rows
from surfrbf.stats.data.schema import Dataset

_HARMLESS_COPIES = 0.1  # Of the rows. Fewer arise by chance, and hardly sway a search.


def without_copies(data: Dataset) -> Dataset:
    """Each row once, if many are copies. They would pass for evidence, and let a search fit the noise."""
    enough = (1 - _HARMLESS_COPIES) * len(data.response)
    mixture = np.random.default_rng(0).random(data.values.shape[1])
    if len(np.unique(data.values @ mixture)) > enough:  # Far quicker than comparing whole rows.
        return data
    rows = np.unique(originals(data))
    return data if len(rows) > enough else _of_rows(data, rows)


def balanced_sample(data: Dataset, most: int) -> Dataset:
    """About `most` random rows. Common classes are thinned first, so that rare ones keep all their evidence."""
    if len(data.response) <= most:
        return data
    if data.schema.classes:
        order = np.random.default_rng(0).permutation(len(data.response))
        members = [order[data.response[order] == label] for label in range(len(data.schema.classes))]
        sizes = np.sort([len(each) for each in members])
        quota = np.max((most - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1))
        rows = np.sort(np.concatenate([each[: max(quota, 1)] for each in members]))
    else:
        rows = sample_rows(data, most)
    return _of_rows(data, rows)


def thinning_offset(sample: Dataset, data: Dataset) -> Floats:
    """What to add to the intercepts of a fit to `sample`, for the classes to have their shares of `data`."""
    if not data.schema.classes:
        return np.zeros(1)
    logs = np.log(np.bincount(data.response.astype(np.int64)) / np.bincount(sample.response.astype(np.int64)))
    return np.diff(logs) if len(logs) == 2 else logs


def _of_rows(data: Dataset, rows: Ints) -> Dataset:
    return Dataset(data.schema, np.asfortranarray(data.values[rows]), data.response[rows])
