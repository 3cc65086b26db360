"""Which of a LAS file's points are wanted."""

from collections.abc import Collection
from typing import NamedTuple


class Choice(NamedTuple):
    """Only the `classes`, if any are given. Otherwise all of them, but those of noise only `with_noise`."""

    classes: Collection[int] | None = None
    with_noise: bool = False
    with_withheld: bool = False
