"""How far a mesh is from the true surface, and whether it has the same topology."""

import numpy as np
import open3d as o3d
from topology import topology, volume

from bench.surfaces import Surface, ray_scene, sample_surface

_SAMPLES = 200_000  # On each of the two surfaces.


def score(made: Surface, truth: Surface) -> dict[str, float]:
    """Two-sided distances in millionths of the diagonal, the mean normal error in degrees, and the topology."""
    rng = np.random.default_rng(0)
    middle, diagonal = truth.vertices.mean(axis=0), truth.diagonal
    made, truth = (Surface((vertices - middle) / diagonal, faces) for vertices, faces in (made, truth))
    distances, angles = [], []
    for source, target in ((made, truth), (truth, made)):
        points, normals = sample_surface(source, _SAMPLES, rng)
        nearest = ray_scene(target).compute_closest_points(o3d.core.Tensor(points.astype(np.float32)))
        distances.append(1e6 * np.linalg.norm(points - nearest["points"].numpy(), axis=1))
        cosines = np.nan_to_num((normals * nearest["primitive_normals"].numpy()).sum(axis=1))
        angles.append(np.degrees(np.arccos(cosines.clip(-1, 1))))
    shape, outward = topology(made.faces), volume(*made) > 0
    return {
        "mean": float(np.mean(distances)),
        "p999": float(np.quantile(distances, 0.999)),
        "degrees": float(np.mean(angles)),
        "triangles": len(made.faces),
        "sound": outward and shape == topology(truth.faces),
        "outward": outward,
        **shape._asdict(),
    }
