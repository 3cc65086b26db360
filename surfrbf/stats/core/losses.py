"""Gaussian, logistic and multinomial likelihoods in one shape. Targets and linear predictors η are (n, outputs)."""

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.stats.core.families import BY_NAME
from surfrbf.stats.data.schema import Dataset, Schema

MOST_CLASSES = 100  # Each has its own coefficients, and its own column beside every row.


class Loss:
    """A family with one output."""

    def __init__(self, targets: Floats, link: str) -> None:
        self.targets, self.link, self.gaussian = targets, BY_NAME[link], link == "identity"

    def start(self) -> Floats:
        """The best intercepts for a model with nothing else."""
        return np.array([self.link.start(self.targets, np.zeros(1))])

    def null_deviance(self) -> float:
        return self.deviance(np.tile(self.start(), (len(self.targets), 1)))

    def deviance(self, eta: Floats) -> float:
        return self.link.deviance(self.targets, eta)

    def mean(self, eta: Floats) -> Floats:
        return self.link.mean(eta)

    def weights(self, mean: Floats) -> Floats:
        """The diagonal of the Hessian of half the deviance in each row's η."""
        return np.ones_like(mean) if self.gaussian else mean * (1 - mean)

    def curvature(self, mean: Floats, change: Floats) -> Floats:
        """The whole Hessian, times a change in η."""
        return self.weights(mean) * change


class Multinomial(Loss):
    """An output for each class."""

    def start(self) -> Floats:
        return np.log(self.targets.mean(axis=0))

    def deviance(self, eta: Floats) -> float:
        lowered = eta - eta.max(axis=1, keepdims=True)
        return 2 * float(np.log(np.exp(lowered).sum(axis=1)).sum() - np.vdot(self.targets.T, lowered.T))

    def mean(self, eta: Floats) -> Floats:
        return class_shares(eta)

    def curvature(self, mean: Floats, change: Floats) -> Floats:
        return mean * (change - np.einsum("ik,ik->i", mean, change)[:, None])


def loss_of(data: Dataset) -> Loss:
    kind = Multinomial if count_outputs(data.schema) > 1 else Loss
    return kind(targets_of(data), "logit" if data.schema.classes else "identity")


def count_outputs(schema: Schema) -> int:
    """Raises InputError for too many classes."""
    classes = len(schema.classes or ())
    if classes > MOST_CLASSES:
        raise InputError(
            f"the response {schema.target!r} has {classes} classes, and this model takes {MOST_CLASSES}; "
            "`surfrbf stats tree` and `knn` take more"
        )
    return classes if classes > 2 else 1


def targets_of(data: Dataset) -> Floats:
    """(n, outputs): a number, the indicator of the second of two classes, or an indicator for each of more."""
    outputs = count_outputs(data.schema)
    return (
        (np.arange(outputs)[:, None] == data.response).T.astype(np.float64) if outputs > 1 else data.response[:, None]
    )


def combine(design: Floats, coefficients: Floats) -> Floats:
    """η in Fortran order, where sums over the classes run several times faster."""
    return (coefficients.T @ design.T).T


def class_shares(eta: Floats) -> Floats:
    """(n, classes) probabilities, from one output for two classes or one for each of more."""
    if eta.shape[1] == 1:
        return BY_NAME["logit"].mean(np.hstack([-eta, eta]))
    odds = eta - eta.max(axis=1, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
