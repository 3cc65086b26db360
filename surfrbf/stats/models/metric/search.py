"""A search for a kernel's width that takes few trials."""

from collections.abc import Callable
from functools import cache

_MOST_DOUBLINGS = 10


def best_width(loss: Callable[[float], float], start: float, halvings: int, gain: float = 0.0) -> float:
    """Walk downhill from `start` by factors of 2, then by their roots. A move must save the share `gain` of the loss.

    An infinite loss means too wide.
    """
    loss_at = cache(lambda power: loss(start * 2.0**power))
    best = 0.0
    while loss_at(best) == float("inf") and best > -3 * _MOST_DOUBLINGS:
        best -= 1
    for halving in range(halvings + 1):
        origin = best
        for step in (-(0.5**halving), 0.5**halving):
            while abs(best - origin) < _MOST_DOUBLINGS and loss_at(best + step) < (1 - gain) * loss_at(best):
                best += step
            if best != origin:
                break
    return start * 2.0**best
