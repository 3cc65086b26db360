"""A trial is a scan with a known answer, and the limits that its mesh must meet."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.surfaces import Surface
from bench.trials import sensors
from bench.trials.models import Rng
from bench.trials.sensors import Hits, ranged, scatter, shaken


@dataclass(frozen=True)
class Trial:
    """The limits, from `kept` on, are explained in `judging`.

    exact : what the points were before any damage; the first rows of `points`.
    probes : other points of the surface that was seen.
    posed : whether it is written as E57, with one scan for each station.
    """

    truth: Surface
    points: np.ndarray
    exact: Hits | None
    probes: Hits
    tolerance: float
    solid: bool
    normals: np.ndarray | None = None
    posed: bool = False
    viewpoint: np.ndarray | None = None
    options: tuple[str, ...] = ()
    kept: float = 0.97
    true: float = 0.97
    worst: float = 4.0
    volume: float = 0.02
    parts: int = 1


Kind = Callable[[Rng], Trial]


def scanned(truth: Surface, rng: Rng, pitch: float, noise: float, sides: np.ndarray = sensors.AROUND) -> Trial:
    hits, again = (sensors.views(truth, rng, pitch, sides) for _ in range(2))
    return Trial(truth, ranged(hits, rng, noise), hits, again, max(0.4 * pitch, 3 * noise), solid=True)


def scattered(truth: Surface, rng: Rng, count: int, noise: float, tolerance: float) -> Trial:
    """Lengths are shares of the diagonal."""
    hits, size = scatter(truth, rng, count), np.linalg.norm(np.ptp(truth.vertices, axis=0))
    return Trial(
        truth, shaken(hits, rng, noise * size), hits, scatter(truth, rng, 50_000), tolerance * size, solid=True
    )


def surveyed(truth: Surface, rng: Rng, look: Callable[[], Hits], noise: float, tolerance: float) -> Trial:
    hits = look()
    return Trial(truth, ranged(hits, rng, noise), hits, look(), tolerance, solid=False)
