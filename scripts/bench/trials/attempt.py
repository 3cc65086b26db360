"""Runs surfrbf on one trial, from a file as a scanner would write it."""

import sys
from pathlib import Path

import numpy as np
import pye57
from scanning import cloud_header
from scipy.spatial.transform import Rotation

from bench.stopwatch import timed
from bench.surfaces import Surface, read_surface
from bench.trials.judging import faults, measure
from bench.trials.models import Rng
from bench.trials.sensors import stations
from bench.trials.trial import Trial


def attempt(trial: Trial, rng: Rng, stem: Path, options: list[str]) -> dict:
    """The cost, the measures and the faults. The files are named after `stem`.

    An object is turned any way, and a scene or a standing object about z; both are moved off the origin.
    """
    upright = not trial.solid or bool(trial.options)
    turn = Rotation.from_euler("z", rng.uniform(0, 7)) if upright else Rotation.random(random_state=rng)
    shift = rng.uniform(-1, 1, 3) * np.ptp(trial.points, axis=0).max()
    cloud, mesh = stem.with_suffix(".e57" if trial.posed else ".ply"), stem.with_suffix(".mesh.ply")
    points = turn.apply(trial.points) + shift
    if trial.posed:
        _write_e57(cloud, points, turn.apply(trial.exact.origins) + shift, stations(trial.exact))
    else:
        _write_ply(cloud, points, None if trial.normals is None else turn.apply(trial.normals))
    viewpoint = () if trial.viewpoint is None else ("--viewpoint", *map(str, turn.apply(trial.viewpoint) + shift))
    command = [sys.executable, "-m", "surfrbf", "reconstruct", cloud, "-o", mesh, *trial.options, *viewpoint, *options]
    row = {"points": len(points)} | timed(command, mesh)
    if "failed" in row:
        return row | {"faults": [row["failed"]]}
    vertices, faces = read_surface(mesh)
    row |= measure(trial, Surface(turn.inv().apply(vertices - shift), faces))
    return row | {"faults": faults(trial, row)}


def _write_ply(path: Path, points: np.ndarray, normals: np.ndarray | None) -> None:
    table = points if normals is None else np.hstack([points, normals])
    names = "x y z" if normals is None else "x y z nx ny nz"
    path.write_bytes(cloud_header(len(table), [(names, "double")]) + table.astype("<f8").tobytes())


def _write_e57(path: Path, points: np.ndarray, origins: np.ndarray, station: np.ndarray) -> None:
    path.unlink(missing_ok=True)
    with pye57.E57(str(path), mode="w") as file:
        for number in np.unique(station):
            origin, turn = origins[station == number][0], Rotation.from_euler("z", 1.0 + number)
            local = turn.inv().apply(points[station == number] - origin)
            columns = {f"cartesian{axis}": local[:, index].copy() for index, axis in enumerate("XYZ")}
            file.write_scan_raw(columns, rotation=turn.as_quat(scalar_first=True), translation=origin)
