"""Distributions of a response with their links, as functions of the linear predictor η, which keeps the tails exact."""

import numpy as np

from surfrbf.core.arrays import Floats

LINKS = {"gaussian": ("identity",), "binomial": ("logit", "probit"), "poisson": ("log",), "quasipoisson": ("log",)}
NORMAL_975 = 1.959963984540054  # A 95% band reaches this many standard errors each way.
_LARGEST_EXPONENT = 300.0  # Its square is still finite.


class Link:
    """The Gaussian with the identity link. The others override it."""

    def mean(self, eta: Floats) -> Floats:
        return eta

    def deviance(self, y: Floats, eta: Floats) -> float:
        return float(np.sum((y - eta) ** 2))

    def score_and_weights(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's first derivative in η, and minus its second."""
        return y - eta, np.ones(len(y))

    def weight_slopes(self, y: Floats, eta: Floats) -> Floats:
        """The weights' derivative in η."""
        return np.zeros(len(y))

    def start(self, y: Floats, offset: Floats) -> float:
        """An intercept near the best one."""
        return float(np.mean(y - offset))


class Log(Link):
    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.minimum(eta, _LARGEST_EXPONENT))

    def deviance(self, y: Floats, eta: Floats) -> float:
        return 2 * float(np.sum(y * (np.log(y + (y == 0)) - eta) - y + self.mean(eta)))

    def score_and_weights(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mean = self.mean(eta)
        return y - mean, mean

    def weight_slopes(self, y: Floats, eta: Floats) -> Floats:
        return self.mean(eta)

    def start(self, y: Floats, offset: Floats) -> float:
        return float(np.log(y.sum() / np.exp(offset - offset.max()).sum()) - offset.max())


class Logit(Link):
    def mean(self, eta: Floats) -> Floats:
        return 1 / (1 + np.exp(np.minimum(-eta, _LARGEST_EXPONENT)))

    def deviance(self, y: Floats, eta: Floats) -> float:
        return 2 * float(np.sum(np.log1p(np.exp(-np.abs(eta))) + (np.maximum(eta, 0) - y * eta)))

    def score_and_weights(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(-np.minimum(np.abs(eta), _LARGEST_EXPONENT))
        return y - self.mean(eta), odds / (1 + odds) ** 2

    def weight_slopes(self, y: Floats, eta: Floats) -> Floats:
        return self.score_and_weights(y, eta)[1] * (1 - 2 * self.mean(eta))

    def start(self, y: Floats, offset: Floats) -> float:
        return float(np.log(y.mean() / (1 - y.mean())) - offset.mean())


class Probit(Logit):
    """For a response of 0 and 1. It is the one link here whose weights depend on the response."""

    def mean(self, eta: Floats) -> Floats:
        return np.exp(_log_cumulative(eta))

    def deviance(self, y: Floats, eta: Floats) -> float:
        return -2 * float(np.sum(_log_cumulative((2 * y - 1) * eta)))

    def score_and_weights(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        sign = 2 * y - 1
        hazard = _hazard(sign * eta)
        return sign * hazard, np.clip(hazard * (sign * eta + hazard), 0, 1)

    def weight_slopes(self, y: Floats, eta: Floats) -> Floats:
        score, weights = self.score_and_weights(y, eta)
        return score - weights * (eta + 2 * score)

    def expected_weights(self, eta: Floats) -> Floats:
        return _hazard(eta) * _hazard(-eta)

    def start(self, y: Floats, offset: Floats) -> float:
        return float(np.log(y.mean() / (1 - y.mean())) / 1.7 - offset.mean())  # Φ(x) is near the logistic of 1.7x.


BY_NAME = {"identity": Link(), "log": Log(), "logit": Logit(), "probit": Probit()}


def band_columns(link: Link, eta: Floats, errors: Floats) -> dict[str, np.ndarray]:
    """A prediction, its standard error on the link's scale, and its pointwise 95% band."""
    lower, upper = link.mean(eta - NORMAL_975 * errors), link.mean(eta + NORMAL_975 * errors)
    return {"prediction": link.mean(eta), "se_link": errors, "lower": lower, "upper": upper}


def _log_cumulative(x: Floats) -> Floats:
    from scipy.special import log_ndtr

    return log_ndtr(x)


def _hazard(x: Floats) -> Floats:
    """φ(x) / Φ(x)"""
    return np.exp(-x * x / 2 - _log_cumulative(x)) / np.sqrt(2 * np.pi)
