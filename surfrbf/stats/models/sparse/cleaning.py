"""Refits the terms that the lasso let in, and drops those that the data do not vouch for.

The λ that predicts best lets in useless terms too, to make up for shrinking the true ones.
"""

from collections.abc import Sequence

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.core.losses import Loss
from surfrbf.stats.core.shrinkage import Shrunk, fit_shrunk
from surfrbf.stats.models.sparse.groups import Group, design_of, prior_of, spans_of

# The log Bayes factor that a term needs, besides the log of the odds against any one candidate.
_LEAST_SUPPORT = 3.0


def columns_of(groups: Sequence[Group], kept: Sequence[int]) -> Ints:
    spans = spans_of(groups)
    return np.concatenate([[0], *(spans[index] for index in kept)])


def clean(
    groups: Sequence[Group], values: Floats, loss: Loss, rivals: dict[int, int] | None
) -> tuple[list[Group], Shrunk]:
    """The groups that stay, and their fit. `rivals` counts the candidates of one predictor and of two, or is None.

    Each term's support is estimated from the fit with all of them, which misjudges twins and terms that separate the
    classes. So a drop stands only if the evidence of the smaller model bears it out. Without rivals all stay.
    """
    design, prior = design_of(groups, values), prior_of(groups)
    kept, columns, proven = list(range(len(groups))), np.arange(design.shape[1]), set()
    fit = fit_shrunk(design, loss, prior)
    while rivals:
        own = [groups[index] for index in kept]
        orders = [len(group.term.margins) for group in own]
        prices = {
            index: _LEAST_SUPPORT + np.log(rivals[order] / orders.count(order))
            for index, order in zip(kept, orders, strict=True)
        }
        margins = {index: fit.support(span) - prices[index] for index, span in zip(kept, spans_of(own), strict=True)}
        candidates_to_drop = sorted(
            (index for index in kept if margins[index] < 0 and index not in proven), key=margins.__getitem__
        )
        if not candidates_to_drop:
            break
        while candidates_to_drop := candidates_to_drop[: (len(candidates_to_drop) + 1) // 2]:
            rest = [index for index in kept if index not in candidates_to_drop]
            fewer = columns_of(groups, rest)
            stay = np.isin(columns, fewer)
            smaller = fit_shrunk(design[:, fewer], loss, prior.of(fewer), (fit.coefficients[stay], fit.variances[stay]))
            if fit.evidence - smaller.evidence < sum(prices[index] for index in candidates_to_drop):
                kept, columns, fit = rest, fewer, smaller
                break
            if len(candidates_to_drop) == 1:
                proven.add(candidates_to_drop.pop())
    return [groups[index] for index in kept], fit
