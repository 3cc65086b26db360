"""The training rows, gathered at their distinct predictors, and the held-out rows that tune a local model."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.core.validation import Validation, targets_of, validate
from surfrbf.stats.data.folds import distinct_rows, originals, totals_by
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.metric.criteria import local_averages
from surfrbf.stats.models.metric.scaling import Scaling
from surfrbf.stats.models.metric.tuning import learn_metric

_SAMPLE_ROWS = 1700  # For learning the metric, whose cost grows with the square of this.
_HELD_OUT = 500, 3000  # The fewest and most rows to score,
_MOST_PRODUCTS = 2e10  # and between them what this many multiplications allow.
_VARIANCE_ROWS = 4000


@dataclass(frozen=True)
class Sites:
    values: Floats  # (sites, features), distinct.
    sums: Floats  # (sites, 1 + outputs): the number of rows there, and the sum of their responses or indicators.
    scaling: Scaling

    def __post_init__(self) -> None:
        if self.sums.ndim != 2 or len(self.sums) != len(self.values) or self.sums[:, 0].min() < 1:
            raise ValueError("the training rows are incomplete")


@dataclass(frozen=True)
class LeftOut:
    """Rows to predict from all others, under a scaling that has not seen them."""

    points: Floats  # Of all sites.
    at: Ints  # (rows,): each row's site.
    rest: Floats  # (rows, 1 + outputs): that site's sums without the row and its copies.


class LeaveOneOut:
    """The sites of a dataset, and what it takes to score a setting on them."""

    def __init__(self, data: Dataset, scaling: str) -> None:
        original = originals(data)
        criterion = local_averages if scaling == "auto" else None
        metric = learn_metric(data, original, scaling, criterion, _SAMPLE_ROWS)
        firsts, site = distinct_rows(data.values)
        own = np.column_stack([np.ones(len(site)), targets_of(data)])
        sums = totals_by(site, own)
        self.sites, self.width = Sites(data.values[firsts], sums, metric.scaling), metric.width
        most = int(np.clip(_MOST_PRODUCTS / (len(firsts) * len(data.schema.encoded_columns())), *_HELD_OUT))
        held = [np.random.default_rng(0).permutation(fold.held)[:most] for fold in metric.folds]
        copies = np.bincount(original)[original, None]
        self.parts = [
            LeftOut(
                fold.scaling.place(data.schema, self.sites.values),
                site[rows],
                sums[site[rows]] - copies[rows] * own[rows],
            )
            for fold, rows in zip(metric.folds, held, strict=True)
        ]
        self.targets = own[np.concatenate(held), 1:]

    def score(self, predicted: Floats) -> Validation:
        """Of predictions for the rows of all parts, in order."""
        return validate("leave-one-out", predicted, self.targets)


def column_variances(points: Floats) -> Floats:
    """Roughly, from a sample."""
    return points[:: -(-len(points) // _VARIANCE_ROWS)].var(axis=0)
