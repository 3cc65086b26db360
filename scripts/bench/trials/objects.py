"""The kinds of scan whose mesh must be a solid."""

from dataclasses import replace

import numpy as np
from shapes import unit

from bench.surfaces import Surface
from bench.trials import models, sensors
from bench.trials.models import Rng
from bench.trials.sensors import ABOVE, scatter, stations
from bench.trials.trial import Kind, Trial, scanned, scattered, surveyed

OBJECTS: dict[str, Kind] = {}


def kind(function: Kind) -> Kind:
    OBJECTS[function.__name__] = function
    return function


def anything(rng: Rng) -> Surface:
    return rng.choice([models.figure, models.figure, models.gear, models.block, models.chair])(rng)


@kind
def desktop(rng: Rng) -> Trial:
    return scanned(anything(rng), rng, pitch=0.9, noise=0.05)


@kind
def mug(rng: Rng) -> Trial:
    """The inside is seen by fewer views than the outside."""
    return scanned(models.mug(rng), rng, pitch=1.4, noise=0.1)


@kind
def mug_posed(rng: Rng) -> Trial:
    return replace(mug(rng), posed=True)


@kind
def sheet_metal(rng: Rng) -> Trial:
    return replace(scanned(models.bracket(rng, 1.0), rng, pitch=0.9, noise=0.03), volume=0.05)


@kind
def sheet_metal_posed(rng: Rng) -> Trial:
    return replace(scanned(models.bracket(rng, 0.6), rng, pitch=0.9, noise=0.03), volume=0.1, posed=True)


@kind
def noisy_wall(rng: Rng) -> Trial:
    """A tab whose sides are 6 to 10 deviations of the noise apart, with rough normals."""
    trial = scattered(models.surface(models.box(0, 30, 0, 12, 0, 0.5)), rng, 60_000, rng.uniform(1.6e-3, 2.6e-3), 4e-3)
    return replace(trial, normals=unit(trial.exact.normals + rng.normal(0, 0.15, trial.points.shape)), volume=0.05)


@kind
def misaligned(rng: Rng) -> Trial:
    """Each view is off by a pixel and a half."""
    trial = scanned(models.figure(rng), rng, pitch=0.8, noise=0.05)
    shifts = 1.2 * unit(rng.normal(size=(len(sensors.AROUND), 3)))
    return replace(trial, points=trial.points + shifts[stations(trial.exact)], tolerance=1.2, volume=0.1)


@kind
def heavy_noise(rng: Rng) -> Trial:
    noise = rng.uniform(0.005, 0.01)
    return replace(scattered(anything(rng), rng, 80_000, noise, 1.2 * noise), kept=0.95, true=0.95, volume=0.08)


@kind
def many_strays(rng: Rng) -> Trial:
    trial = scattered(anything(rng), rng, 50_000, 5e-4, 4e-3)
    strays = rng.uniform(trial.points.min(axis=0), trial.points.max(axis=0), (rng.integers(5_000, 15_000), 3))
    return replace(trial, points=np.vstack([trial.points, strays]))


@kind
def clumps(rng: Rng) -> Trial:
    """Reflections: eight clouds of 150 points, off the surface."""
    trial = scanned(models.figure(rng), rng, pitch=0.9, noise=0.05)
    some = rng.choice(len(trial.points), 8)
    middles = trial.exact.points[some] + 12 * unit(trial.exact.origins[some] - trial.exact.points[some])
    return replace(trial, points=np.vstack([trial.points, *(rng.normal(at, 1.5, (150, 3)) for at in middles)]))


@kind
def few_points(rng: Rng) -> Trial:
    return replace(scattered(anything(rng), rng, 3_000, 0, 8e-3), kept=0.95, true=0.95, volume=0.05)


@kind
def sections(rng: Rng) -> Trial:
    truth, nodes = models.blade(rng)
    return Trial(
        truth, nodes, None, scatter(truth, rng, 50_000), 0.8, solid=True, kept=0.93, true=0.93, worst=7, volume=0.05
    )


@kind
def filled(rng: Rng) -> Trial:
    """Every voxel inside a shape, as a medical segmentation gives them."""
    truth = models.ring(rng)
    voxels = np.stack(np.mgrid[-42:42, -42:42, -14:14], axis=-1).reshape(-1, 3) + rng.random(3)
    return Trial(
        truth, sensors.voxels_inside(truth, voxels), None, scatter(truth, rng, 50_000), 1.0, solid=True, volume=0.1
    )


@kind
def thick_slices(rng: Rng) -> Trial:
    """Every voxel inside a shape, where the slices are three pixels apart."""
    truth = models.bone(rng)
    voxels = (np.mgrid[-25:25, -45:45, -20:20].reshape(3, -1).T + rng.random(3)) * [0.8, 0.8, 2.4]
    return Trial(
        truth, sensors.voxels_inside(truth, voxels), None, scatter(truth, rng, 50_000), 1.6, solid=True, volume=0.15
    )


@kind
def bowl(rng: Rng) -> Trial:
    return replace(scanned(models.bowl(rng), rng, pitch=1.4, noise=0.08), volume=0.03)


@kind
def several(rng: Rng) -> Trial:
    """Separate objects of different sizes, which hide each other from some views."""
    return scanned(models.assortment(rng), rng, pitch=0.9, noise=0.05)


@kind
def hollow(rng: Rng) -> Trial:
    """The surface points of a CT scan, with those of two cavities."""
    return scattered(models.casting(rng), rng, 60_000, 4e-4, 4e-3)


@kind
def wrong_normals(rng: Rng) -> Trial:
    """The normals of two views point inward, and one in twenty of all normals is random."""
    trial = scanned(anything(rng), rng, pitch=0.9, noise=0.05)
    flipped = np.isin(stations(trial.exact), rng.choice(len(sensors.AROUND), 2, replace=False))
    normals = np.where(flipped[:, None], -trial.exact.normals, trial.exact.normals)
    random = rng.random((len(normals), 1)) < 0.05
    return replace(trial, normals=np.where(random, unit(rng.normal(size=normals.shape)), normals))


@kind
def no_base(rng: Rng) -> Trial:
    """The side that it stood on was never seen."""
    truth = rng.choice([models.carton, models.block, models.gear])(rng)
    return replace(scanned(truth, rng, 0.8, 0.05, ABOVE), tolerance=0.8, options=("--closed",), true=0.95)


@kind
def stockpile(rng: Rng) -> Trial:
    truth = models.heap(rng)
    trial = surveyed(truth, rng, lambda: sensors.plumb(truth, rng.uniform(-20, 20, (150_000, 2))), 0.02, 0.12)
    return replace(trial, solid=True, options=("--closed",), true=0.95)
