"""Judges a mesh against its trial. Lengths are in the trial's tolerance.

kept    the share of the seen surface that has the mesh within 1 along its normal, facing the right way
true    the share of the mesh's area within 1 of the true surface
worst   the 99.9th percentile of that distance
volume  of a solid, over the true one. A solid must also have the true parts and Euler number, and no border.
parts   a scene may have at most the trial's number
No mesh may have a tangled edge.
"""

import numpy as np
import open3d as o3d
from topology import topology, volume

from bench.surfaces import Surface, ray_scene, sample_surface
from bench.trials.trial import Trial

_SAMPLES = 100_000  # On each of the two surfaces: a hundred lie beyond the 99.9th percentile.


def measure(trial: Trial, made: Surface) -> dict:
    probes = trial.probes.where(slice(None, None, 1 + len(trial.probes.points) // _SAMPLES))
    rays = np.hstack([probes.points + trial.tolerance * probes.normals, -probes.normals])
    found = ray_scene(made).cast_rays(o3d.core.Tensor(rays.astype(np.float32)))
    facing = (found["primitive_normals"].numpy() * probes.normals).sum(axis=1) > 0
    spots = sample_surface(made, _SAMPLES, np.random.default_rng(0))[0].astype(np.float32)
    off = ray_scene(trial.truth).compute_distance(o3d.core.Tensor(spots)).numpy() / trial.tolerance
    return topology(made.faces)._asdict() | {
        "triangles": len(made.faces),
        "kept": np.mean((found["t_hit"].numpy() < 2 * trial.tolerance) & facing),
        "true": np.mean(off < 1),
        "worst": np.quantile(off, 0.999),
        "volume": volume(*made) / volume(*trial.truth) if trial.solid else np.nan,
    }


def faults(trial: Trial, row: dict) -> list[str]:
    """The limits that the measured row misses."""
    holds = {
        "kept": row["kept"] >= trial.kept,
        "true": row["true"] >= trial.true,
        "worst": row["worst"] <= trial.worst,
        "tangled": not row["tangled_edges"],
    }
    if trial.solid:
        wanted = topology(trial.truth.faces)
        holds["open"] = not row["open_edges"]
        holds["volume"] = bool(row["open_edges"]) or abs(row["volume"] - 1) <= trial.volume
        holds["parts"] = row["parts"] == wanted.parts
        holds[f"Euler {row['euler']} for {wanted.euler}"] = row["euler"] == wanted.euler
    else:
        holds["parts"] = row["parts"] <= trial.parts
    return [name for name, held in holds.items() if not held]
