"""Open3D's clouds in, and its meshes out. Open3D is imported only to make a mesh."""

from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from surfrbf.core.geometry import Cloud, Mesh
from surfrbf.errors import InputError, SurfrbfError
from surfrbf.io.checks import checked_mesh
from surfrbf.io.columns import BYTE_MAX, color_bytes, known_normals

if TYPE_CHECKING:
    import open3d


def is_open3d(value: object) -> bool:
    """Whether `value` is one of Open3D's objects, found out without importing Open3D."""
    return any(kind.__module__.partition(".")[0] == "open3d" for kind in type(value).__mro__)


def cloud_from_open3d(cloud: "open3d.geometry.PointCloud | open3d.t.geometry.PointCloud") -> Cloud:
    """A copy of a legacy or tensor point cloud, with its normals and colors."""
    if hasattr(cloud, "point"):
        arrays = {name: tensor.cpu().numpy() for name, tensor in cloud.point.items()}
        points, normals, colors = (arrays.get(name, np.empty((0, 3))) for name in ("positions", "normals", "colors"))
    elif hasattr(cloud, "has_normals") and hasattr(cloud, "points"):
        points, normals, colors = (np.asarray(values) for values in (cloud.points, cloud.normals, cloud.colors))
    else:
        raise InputError(f"expected an Open3D PointCloud, got {type(cloud).__name__}")
    for name, values in (("normals", normals), ("colors", colors)):
        if len(values) not in (0, len(points)):
            raise InputError(f"the Open3D cloud has {len(points):,} points but {len(values):,} {name}")
    return Cloud(
        points=np.array(points, np.float64, order="C"),
        normals=known_normals(normals.astype(np.float32)) if len(normals) else None,
        colors=color_bytes(colors[:, :3].copy()) if len(colors) else None,
    )


def mesh_to_open3d(mesh: Mesh) -> "open3d.geometry.TriangleMesh":
    """A copy as a legacy TriangleMesh, which keeps double precision."""
    mesh, o3d = checked_mesh(mesh), import_open3d()
    vectors = o3d.utility.Vector3dVector
    faces = o3d.utility.Vector3iVector(np.array(mesh.faces, np.int32, order="C"))
    result = o3d.geometry.TriangleMesh(vectors(np.array(mesh.vertices, np.float64, order="C")), faces)
    if mesh.normals is not None:
        result.vertex_normals = vectors(mesh.normals.astype(np.float64, order="C"))
    if mesh.colors is not None:
        result.vertex_colors = vectors(mesh.colors / BYTE_MAX)
    return result


def import_open3d() -> ModuleType:
    """The open3d module. Raises SurfrbfError with what to install."""
    try:
        import open3d
    except ModuleNotFoundError as error:
        raise SurfrbfError(f"this needs Open3D ({error}); install it with: pip install 'surfrbf[open3d]'") from error
    except (ImportError, OSError) as error:
        raise SurfrbfError(
            f"Open3D cannot load its system libraries ({error}); "
            "on Debian or Ubuntu install them with: apt-get install libusb-1.0-0 libgl1 libegl1 libgomp1"
        ) from error
    return open3d
