"""What all figures share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

DOTS_PER_INCH = 100


def make_figure(width: int, height: int, layout: str | None = None) -> Figure:
    """A figure of so many pixels. Without pyplot, it needs no display and keeps no global state."""
    return Figure((width / DOTS_PER_INCH, height / DOTS_PER_INCH), DOTS_PER_INCH, layout=layout)  # type: ignore[arg-type]


def set_plain_title(axes: Axes, text: str) -> None:
    """A title that may hold a user's file name: dollar signs are not mathematics, and broken bytes are marked."""
    printable = "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)
    axes.set_title(printable, parse_math=False, usetex=False)
