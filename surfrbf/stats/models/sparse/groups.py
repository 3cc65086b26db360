"""Candidate terms as groups of columns that are orthonormal over the rows, smoothest first (Demmler and Reinsch)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.core.shrinkage import Prior
from surfrbf.stats.models.gam.cubic import CubicSpline, quantile_knots
from surfrbf.stats.models.sparse.terms import Margin, Term, Warp, products

_NEGLIGIBLE = 1e-10  # A direction with less of the first one's variance is rounding.
_LONG_TAIL = 6.0  # Interquartile ranges that a column spans. Large normal samples reach this.
_PAIR_COLUMNS, _PAIR_LEVELS = 4, 8  # Of a number and of a factor, in an interaction.
_PAIR_DECAY = 0.5  # Of the prior deviation, from one of a number's columns to the next.
_MOST_PAIRS = 30
_PIECE = 8192  # Rows.


@dataclass(frozen=True)
class Group:
    term: Term
    variances: Floats  # Of each column under the smoothness prior, falling from 1.
    has_line: bool  # Whether the first column is a line, which has a prior of its own.


def main_group(values: Floats, feature: int, levels: int, knot_count: int, targets: Floats) -> Group:
    """It has no columns if the feature is constant in these rows."""
    x = values[:, feature]
    if levels or not np.ptp(x):
        shares = np.bincount(x.astype(np.int64), minlength=levels) / len(x) if levels else np.ones(1)
        axes, variances = _principal(np.diag(shares) - np.outer(shares, shares))
        return Group(Term((Margin(feature, None, None, axes - shares @ axes),)), variances, False)
    warp = _helpful_warp(x, targets)
    x = warp.at(x) if warp else x
    spline = CubicSpline(quantile_knots(x, knot_count))
    columns = spline.basis(x)
    means = columns.mean(axis=0)
    columns -= means
    covariance = columns.T @ columns / len(x)
    line = ((spline.knots - x.mean()) / x.std())[:, None]
    bends = np.linalg.pinv(spline.roughness_root) if len(line) > 2 else line[:, :0]
    bends = bends - line @ (line.T @ covariance @ bends)
    bends -= means @ bends
    axes, variances = _principal(bends.T @ covariance @ bends)
    margin = Margin(feature, spline.knots, warp, np.hstack([line, bends @ axes]))
    return Group(Term((margin,)), np.append(1.0, variances), True)


def pair_groups(mains: Sequence[Group], values: Floats, residuals: Floats) -> list[Group]:
    """The interactions that line up best with the residuals of an additive fit."""
    margins = [_pair_margin(group) for group in mains]
    columns = np.hstack([margin.at(values) for margin in margins])
    starts = np.cumsum([0, *(margin.heights.shape[1] for margin in margins)])[:-1]

    def by_pair(products: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(products, starts), starts, axis=1)

    strength = sum(by_pair((columns.T @ (columns * each[:, None])) ** 2) for each in residuals.T)
    chance = by_pair((columns**2).T @ columns**2)
    firsts, seconds = np.triu_indices(len(mains), 1)
    scores = (strength / np.maximum(chance, _NEGLIGIBLE))[firsts, seconds]
    best = np.sort(np.argsort(-scores, kind="stable")[:_MOST_PAIRS])
    pairs = [_pair_group((margins[firsts[at]], margins[seconds[at]]), values) for at in best]
    return [group for group in pairs if len(group.variances)]


def design_of(groups: Sequence[Group], values: Floats) -> Floats:
    """A column of ones, then the groups' columns."""
    spans = spans_of(groups)
    design = np.ones((len(values), 1 + sum(map(len, spans))), order="F")

    def work(start: int, stop: int) -> None:
        for group, span in zip(groups, spans, strict=True):
            design[start:stop, span[0] : span[-1] + 1] = group.term.at(values[start:stop])

    in_pieces(work, len(values), _PIECE)
    return design


def spans_of(groups: Sequence[Group]) -> list[Ints]:
    """Each group's columns in the design."""
    ends = 1 + np.cumsum([len(group.variances) for group in groups], dtype=np.int64)
    return [np.arange(end - len(group.variances), end) for group, end in zip(groups, ends, strict=True)]


def prior_of(groups: Sequence[Group]) -> Prior:
    """A term's line and its bends each have a variance of their own."""
    parts = [2 * index + 1 + (np.arange(len(group.variances)) >= group.has_line) for index, group in enumerate(groups)]
    return Prior(np.concatenate([[0], *parts]), np.concatenate([[1.0], *(group.variances for group in groups)]))


def _principal(covariance: Floats) -> tuple[Floats, Floats]:
    """The mixtures of columns that are uncorrelated and of unit variance, and the relative variances they had."""
    variances, axes = np.linalg.eigh(covariance)
    kept = np.flatnonzero(variances > _NEGLIGIBLE * variances.max(initial=0))[::-1]
    return axes[:, kept] / np.sqrt(variances[kept]), variances[kept] / variances.max(initial=0)


def _helpful_warp(x: Floats, targets: Floats) -> Warp | None:
    """For a long-tailed column, if the targets follow it better warped. A few far rows would else rule its term."""
    ordered = np.sort(x)
    common = ordered[len(x) // 2]
    rest = ordered[ordered != common]  # Such as the rows that are not zero.
    low, high = np.quantile(rest, [0.25, 0.75])
    if high == low or np.ptp(x) <= _LONG_TAIL * (high - low):
        return None
    warp = Warp(float(common), float(np.quantile(np.abs(rest - common), 0.25)))
    straight, warped = (np.linalg.norm((each - each.mean()) @ targets) / each.std() for each in (x, warp.at(x)))
    return warp if warped > straight else None


def _pair_margin(group: Group) -> Margin:
    (margin,) = group.term.margins
    deviations = _PAIR_DECAY ** np.arange(_PAIR_COLUMNS) if group.has_line else np.sqrt(group.variances[:_PAIR_LEVELS])
    deviations = deviations[: len(group.variances)]
    return replace(margin, heights=margin.heights[:, : len(deviations)] * deviations)


def _pair_group(margins: tuple[Margin, Margin], values: Floats) -> Group:
    columns = products(*(margin.at(values) for margin in margins))
    means = columns.mean(axis=0)
    columns -= means
    axes, variances = _principal(columns.T @ columns / len(values))
    return Group(Term(margins, np.vstack([-means @ axes, axes])), variances, False)
