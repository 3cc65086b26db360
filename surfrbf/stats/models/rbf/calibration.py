"""Turns a network's outputs for the classes into probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from surfrbf.core.arrays import Floats

# Outputs estimate probabilities, and near one half the log-odds have this slope; it stands where rows say little.
_PLAIN_SLOPE = 2.0
_SLOPES = 1.0, 200.0


def probabilities(outputs: Floats, calibration: Floats) -> Floats:
    """The softmax of slope · output + offset. `calibration` is the slope, then each class's offset."""
    return np.exp(log_softmax(calibration[0] * outputs + calibration[1:], axis=1))


def calibrate(outputs: Floats, indicators: Floats) -> Floats:
    """The likeliest calibration for held-out outputs, with Platt's (1999) soft targets so that it is finite."""
    rows, classes = indicators.shape
    soft = (indicators + 1 / (classes * rows)) / (1 + 1 / rows)
    start = np.append(_PLAIN_SLOPE, np.zeros(classes))

    def loss(calibration: Floats) -> tuple[float, Floats]:
        logs, offsets = log_softmax(calibration[0] * outputs + calibration[1:], axis=1), calibration[1:]
        errors = np.exp(logs) - soft
        gradient = np.append(np.vdot(errors, outputs), errors.sum(axis=0) + offsets)
        return offsets @ offsets / 2 - np.vdot(soft, logs), gradient

    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[_SLOPES] + [(None, None)] * classes).x
