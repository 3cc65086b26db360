"""Checks on a model's options, made when it is fitted."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from surfrbf.errors import OptionError


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        named = ", ".join(str(choice) for choice in choices if choice is not None)
        raise OptionError(f"{name} must be one of {named}, not {value!r}")


def check_number(name: str, value: object, low: float, high: float = math.inf, whole: bool = False) -> None:
    """None passes: it leaves the choice to the data."""
    if value is None:
        return
    if not isinstance(value, Integral if whole else Real) or not (math.isfinite(value) and low <= float(value) <= high):
        limits = f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
        raise OptionError(f"{name} must be a {'whole ' if whole else ''}number {limits}, not {value!r}")
