"""What a caller knows about a table before it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    """A table whose rows hold several numbers each, such as coordinates. That settles cases that are otherwise unclear.

    numbers : the fewest numbers in a row. Without a header they come first.
    recognizes : whether these names are those of its header.
    """

    numbers: int
    recognizes: Callable[[Sequence[str]], bool]
