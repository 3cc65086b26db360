"""The kinds of scan whose mesh must end where the data do."""

from dataclasses import replace

import numpy as np
from shapes import unit

from bench.trials import models, sensors
from bench.trials.models import Rng
from bench.trials.sensors import Hits, ranged, scatter, shaken
from bench.trials.trial import Kind, Trial, surveyed

SCENES: dict[str, Kind] = {}


def kind(function: Kind) -> Kind:
    SCENES[function.__name__] = function
    return function


@kind
def room(rng: Rng) -> Trial:
    truth, places = models.room(rng)
    return replace(
        surveyed(truth, rng, lambda: sensors.tripod(truth, rng, places, 0.7), 0.002, 0.015),
        kept=0.985,
        worst=8,
        parts=5,
    )


@kind
def room_posed(rng: Rng) -> Trial:
    return replace(room(rng), posed=True)


@kind
def room_handheld(rng: Rng) -> Trial:
    """Fused depth frames: even density, no ceiling, no sign of where the camera was."""
    truth, places = models.room(rng, ceiling=False)
    walk = np.vstack([places + rng.uniform(-0.25, 0.25, (3, 3)) for _ in range(4)])
    hits, again = (sensors.carried(truth, rng, walk, 0.025) for _ in range(2))
    return Trial(truth, shaken(hits, rng, 0.003), hits, again, 0.02, solid=False, worst=8, parts=5)


@kind
def tunnel(rng: Rng) -> Trial:
    truth, places = models.tunnel(rng)
    trial = surveyed(truth, rng, lambda: sensors.tripod(truth, rng, places, 0.8), 0.003, 0.04)
    return replace(trial, posed=True, kept=0.99, worst=8)


@kind
def one_sweep(rng: Rng) -> Trial:
    truth, place = models.street(rng), np.array([[rng.uniform(-3, 3), 0, 1.9]])
    trial = surveyed(truth, rng, lambda: sensors.spinning(truth, rng, place), 0.015, 0.12)
    return replace(trial, viewpoint=place[0], kept=0.93, true=0.9, worst=10, parts=25)


@kind
def drive(rng: Rng) -> Trial:
    """Thirteen sweeps merged, their positions lost."""
    truth, places = models.street(rng), np.array([[x, 0, 1.9] for x in range(-12, 13, 2)])
    trial = surveyed(truth, rng, lambda: sensors.spinning(truth, rng, places), 0.015, 0.08)
    return replace(trial, true=0.95, worst=10, parts=25)


@kind
def town(rng: Rng) -> Trial:
    truth = models.town(rng)
    trial = surveyed(truth, rng, lambda: sensors.aerial(truth, rng, 0, 90, 0.45, (-60, 150)), 0.03, 0.3)
    return replace(trial, true=0.95, parts=3)


@kind
def poles(rng: Rng) -> Trial:
    truth = models.yard(rng)
    hits, again = (scatter(truth, rng, 230_000) for _ in range(2))
    hits, again = (
        one.where((np.abs(one.points[:, :2] - 4).max(axis=1) < 4) & (one.points[:, 2] > -1e-6)) for one in (hits, again)
    )
    return Trial(truth, shaken(hits, rng, 0.005), hits, again, 0.03, solid=False, kept=0.985, true=0.99)


@kind
def lake(rng: Rng) -> Trial:
    """Water returns one pulse in a hundred."""
    truth = models.hills(rng, level=-12)
    hits, again = (sensors.plumb(truth, rng.uniform(-400, 400, (120_000, 2))) for _ in range(2))
    hits = hits.where((hits.points[:, 2] > -11.99) | (rng.random(len(hits.points)) < 0.01))
    return Trial(truth, ranged(hits, rng, 0.05), hits, again, 0.5, solid=False, kept=0.99, true=0.99)


@kind
def soundings(rng: Rng) -> Trial:
    truth = models.hills(rng)
    hits, between = sensors.tracks(truth, rng), sensors.plumb(truth, rng.uniform(-390, 390, (50_000, 2)))
    return Trial(truth, ranged(hits, rng, 0.15), hits, between, 0.8, solid=False)


@kind
def map_contours(rng: Rng) -> Trial:
    truth = models.hills(rng)
    between = sensors.plumb(truth, rng.uniform(-280, 280, (50_000, 2)))
    return Trial(truth, sensors.contour_lines(truth, 4), None, between, 1.5, solid=False, true=0.95)


@kind
def sheet(rng: Rng) -> Trial:
    """A flat grid, whose mesh should end where it does."""
    steps = np.linspace(0, 1, rng.integers(30, 80))
    truth = models.lattice(np.stack(np.meshgrid(steps, steps, [0], indexing="ij"), axis=-1)[:, :, 0])
    return Trial(
        truth, truth.vertices, None, scatter(truth, rng, 50_000), 0.5 * steps[1], solid=False, true=0.99, worst=2
    )


@kind
def room_normals(rng: Rng) -> Trial:
    """A whole room at an even density, with exact normals, which point into it."""
    truth, places = models.room(rng)
    walk = np.vstack([places + rng.uniform(-0.25, 0.25, (3, 3)) for _ in range(2)])
    hits, again = (sensors.carried(truth, rng, walk, 0.03) for _ in range(2))
    return Trial(
        truth, shaken(hits, rng, 0.002), hits, again, 0.02, solid=False, normals=hits.normals, worst=8, parts=5
    )


@kind
def tunnel_profiles(rng: Rng) -> Trial:
    """A profiler on a trolley: a closed ring every quarter meter, and a viewpoint inside."""
    truth, places = models.tunnel(rng)
    rays = sensors.directions([90], np.arange(0, 360, 0.6))
    hits, between = (
        sensors.cast(truth, (along[:, None] * [1, 0, 0] + [0, 0.3, 0])[:, None], rays)
        for along in (np.arange(1, 35.1, 0.25), rng.uniform(1, 35, 100))
    )
    return Trial(truth, ranged(hits, rng, 0.003), hits, between, 0.04, solid=False, viewpoint=places[1], kept=0.99)


@kind
def pipes(rng: Rng) -> Trial:
    """One station sees the front half of each pipe, and its shadow on the wall."""
    truth, place = models.pipes(rng), np.array([rng.uniform(-0.5, 0.5), -4, 1.5])
    trial = surveyed(truth, rng, lambda: sensors.sector(truth, rng, place, (55, 120), (-18, 22), 0.16), 0.002, 0.015)
    return replace(trial, posed=True, worst=8, parts=8)


@kind
def facade(rng: Rng) -> Trial:
    """The windows must stay open."""
    truth, place = models.facade(rng), np.array([rng.uniform(-3, 3), -12, 1.6])
    trial = surveyed(truth, rng, lambda: sensors.sector(truth, rng, place, (45, 135), (-10, 40), 0.15), 0.003, 0.04)
    return replace(trial, viewpoint=place, worst=8, parts=3)


@kind
def depth_frame(rng: Rng) -> Trial:
    """Depth comes from whole steps of disparity, which are 11 mm apart at 2 m."""
    truth, place, axis = models.corner(rng), np.array([0, 0, 1.2]), unit(np.array([1, rng.uniform(-0.1, 0.1), -0.5]))
    hits, again = (sensors.depth_camera(truth, rng, place, axis) for _ in range(2))
    depths = (hits.points - place) @ axis
    points = place + (hits.points - place) * (350 / np.round(350 / depths) / depths)[:, None]
    return Trial(truth, points, hits, again, 0.015, solid=False, viewpoint=place, worst=8, parts=4)


@kind
def stairs(rng: Rng) -> Trial:
    truth, walk = models.stairs(rng)
    hits, again = (sensors.carried(truth, rng, walk, 0.015) for _ in range(2))
    return Trial(truth, shaken(hits, rng, 0.002), hits, again, 0.012, solid=False, worst=8, parts=3)


@kind
def quarry(rng: Rng) -> Trial:
    """Photogrammetry of a face with overhangs, which is no height field."""
    truth = models.quarry(rng)
    hits = scatter(truth, rng, 100_000)
    return Trial(truth, shaken(hits, rng, 0.02), hits, scatter(truth, rng, 50_000), 0.12, solid=False, kept=0.99)


@kind
def orchard(rng: Rng) -> Trial:
    """A pulse goes some way into a crown before it returns."""
    truth = models.orchard(rng)
    trial = surveyed(truth, rng, lambda: sensors.aerial(truth, rng, 0, 30, 0.17, (-60, 90)), 0.02, 0.5)
    exact = trial.exact
    depths = rng.exponential(0.25, (len(exact.points), 1)) * (exact.points[:, 2:] > 1.8)
    points = trial.points + depths * unit(exact.points - exact.origins)
    return replace(trial, points=points, kept=0.95, true=0.9, parts=10)


@kind
def strips(rng: Rng) -> Trial:
    """Two flight lines overlap by a third, and disagree in height by six deviations of the noise."""
    truth = models.hills(rng)

    def look() -> Hits:
        places = rng.uniform([[[-75, -60]], [[-25, -60]]], [[[25, 60]], [[75, 60]]], (2, 40_000, 2))
        return sensors.plumb(truth, places.reshape(-1, 2))

    trial = surveyed(truth, rng, look, 0.04, 0.25)
    lifts = np.where(np.arange(len(trial.points)) < 40_000, 0.12, -0.12)
    return replace(trial, points=trial.points + lifts[:, None] * [0, 0, 1], kept=0.99, true=0.99)
