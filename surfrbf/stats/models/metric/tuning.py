"""Learns how much each predictor matters to the distance, once for each fold, so that held-out errors stay honest."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from surfrbf.compute.memory import usable_memory
from surfrbf.compute.threads import in_pieces
from surfrbf.core.arrays import Floats, Ints
from surfrbf.errors import InputError
from surfrbf.stats.core.checks import check_choice
from surfrbf.stats.core.validation import targets_of
from surfrbf.stats.data.folds import make_folds
from surfrbf.stats.data.schema import Dataset
from surfrbf.stats.models.metric.criteria import Criterion
from surfrbf.stats.models.metric.scaling import KINDS, Scaling, plain_scaling

FOLDS = 5
FEWEST_ROWS = 12  # Fewer rows cannot estimate relevance, width or noise.
_ENOUGH_HELD_OUT = 1000  # Rows; further folds would cost more than they add.
_FIRST_SCALES = (0.7, 2.0, 6.0, 20.0, 60.0)  # The spread of all points, in widths.
_REACH = 7.0  # Of a log scale, either side of its start.
_FIRST_NOISE, _LEAST_NOISE = -2.0, -14.0  # Log variance, over the signal's.
_MOST_STEPS = 30
_BYTES_PER_CELL = 20  # Of the points, at the peak of a fit.
_SETTLED = 0.05  # Nats gained by a step.


@dataclass(frozen=True)
class Fold:
    scaling: Scaling  # Learned without the held-out rows.
    training: Ints
    held: Ints


@dataclass(frozen=True)
class Metric:
    scaling: Scaling  # The greatest relevance is 1.
    width: float  # Of the Gaussian kernel that did best on the samples.
    folds: list[Fold]


def learn_metric(data: Dataset, original: Ints, kind: str, criterion: Criterion | None, most_rows: int) -> Metric:
    """The geometric mean of the folds' scales. Without a criterion, the width is the points' spread.

    `original` is from `folds.originals`. `most_rows` is the size of a lone fold's sample; several get less each.
    """
    check_choice("scaling", kind, KINDS)
    _check_memory(len(original), len(data.schema.encoded_columns()))
    splits = make_folds(data, FOLDS)
    splits = splits[: -(-_ENOUGH_HELD_OUT // len(splits[0][1]))]
    plain = plain_scaling(data, standardize=kind != "none")
    if criterion is None or len(original) < FEWEST_ROWS:
        width = _spread(plain.place(data.schema, data.values[balanced_rows(data, original, most_rows)]))
        return Metric(plain, width, [Fold(plain, *split) for split in splits])

    def learn(scaling: Scaling, fold: int) -> tuple[float, Floats]:
        training = splits[fold][0]
        rows = training[original[training] == training]
        rows = balanced_rows(data, rows, int(most_rows / np.cbrt(len(splits))), fold)
        owners = np.array([feature for feature, _ in data.schema.encoded_columns()])
        points = scaling.place(data.schema, data.values[rows])
        return _best_scales(criterion, points, targets_of(data, rows), owners * (kind == "auto"))

    bent = plain_scaling(data, standardize=True, bend=True) if kind == "auto" else plain
    rivals = [bent, plain] if bent.bends.any() else [plain]
    jobs = [(rival, fold) for rival in rivals for fold in range(len(splits))]
    results = in_pieces(lambda job, _: learn(*jobs[job]), len(jobs), 1)
    winner = int(np.reshape([loss for loss, _ in results], (len(rivals), -1)).sum(axis=1).argmin())
    logs = np.reshape([logs for _, logs in results], (len(rivals), len(splits), -1))[winner]
    logs = np.broadcast_to(logs, (len(splits), len(plain.relevance)))
    scales, mean = np.exp(logs), np.exp(logs.mean(axis=0))
    scales *= np.linalg.norm(mean) / np.linalg.norm(scales, axis=1, keepdims=True)  # One width then suits all folds.
    scaling, *others = (replace(rivals[winner], relevance=each / mean.max()) for each in (mean, *scales))
    return Metric(
        scaling, float(1 / mean.max()), [Fold(own, *split) for own, split in zip(others, splits, strict=True)]
    )


def balanced_rows(data: Dataset, rows: Ints, most: int, seed: int = 0) -> Ints:
    """Up to `most` of `rows` at random, taking from each class in turn, so that a rare one is not lost."""
    rows = np.random.default_rng(seed).permutation(rows)
    if data.schema.classes and len(rows) > most:
        rows = rows[np.argsort(data.response[rows], kind="stable")]
        turns = np.arange(len(rows)) - np.searchsorted(data.response[rows], data.response[rows])
        rows = rows[np.argsort(turns, kind="stable")]
    return np.sort(rows[:most])


def scales_loss(
    guess: Floats, criterion: Criterion, points: Floats, targets: Floats, owners: Ints
) -> tuple[float, Floats]:
    """Loss and gradient at `guess`: each owner's log scale, then the log noise. A prior draws the scales together."""
    logs = guess[:-1]
    placed = points * np.exp(logs)[owners]
    loss, pull, noise_slope = criterion(placed, targets, guess[-1])
    placed = placed.astype(pull.dtype)
    totals = pull.sum(axis=0) + pull.sum(axis=1)
    slopes = 2 * (totals @ np.square(placed) - 2 * (placed * (pull @ placed)).sum(axis=0))
    apart = logs - logs.mean()
    prior = np.hypot(1, apart)
    gradient = np.bincount(owners, slopes) + apart / prior - np.mean(apart / prior)
    return loss + prior.sum(), np.append(gradient, noise_slope)


def _check_memory(rows: int, columns: int) -> None:
    if (needed := _BYTES_PER_CELL * rows * columns) > usable_memory():
        raise InputError(
            f"{rows:,} rows of {columns:,} columns and levels would need {needed / 1e9:.1f} GB of memory; "
            "--ignore the factors with many levels, or use `surfrbf stats tree` or `sparse`"
        )


def _best_scales(criterion: Criterion, points: Floats, targets: Floats, owners: Ints) -> tuple[float, Floats]:
    """The least loss, and each owner's log scale there."""
    points, targets = points - points.mean(axis=0), targets - targets.mean(axis=0)
    targets /= _spread(targets)
    problem, count = (criterion, points, targets, owners), owners.max() + 1
    start, least = np.zeros(count + 1), np.inf
    for scale in _FIRST_SCALES:
        guess = np.append(np.full(count, np.log(scale / _spread(points))), _FIRST_NOISE)
        if (loss := criterion(points * np.exp(guess[0]), targets, _FIRST_NOISE)[0]) < least:
            start, least = guess, loss

    def relative(guess: Floats) -> tuple[float, Floats]:
        """Shifted to be about the number of rows, which turns SciPy's relative tolerance into nats."""
        loss, gradient = scales_loss(guess, *problem)
        return loss - least - len(points), gradient

    # With every bound given, L-BFGS-B would begin with a leap to a corner, where the loss is flat.
    bounds = [(start[0] - _REACH, start[0] + _REACH)] * count + [(_LEAST_NOISE, None)]
    options = {"maxfun": _MOST_STEPS, "ftol": _SETTLED / len(points)}
    best = minimize(relative, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return best.fun + least, best.x[:-1]


def _spread(points: Floats) -> float:
    return float(np.sqrt(points.var(axis=0).sum())) or 1.0
