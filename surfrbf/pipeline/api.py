"""`surfrbf.reconstruct`: checks what a Python caller gives, and runs the pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from surfrbf.cloud.spill import spill
from surfrbf.compute.resources import Resources
from surfrbf.compute.tiling import Tiling
from surfrbf.core.geometry import Cloud
from surfrbf.core.heights import height_scale, isotropic
from surfrbf.core.options import Length, Options
from surfrbf.io.checks import checked_cloud
from surfrbf.io.crs.degrees import refuse_stated_degrees
from surfrbf.io.destinations import check_destinations
from surfrbf.io.open3d import cloud_from_open3d, is_open3d
from surfrbf.pipeline.stages import Reconstruction, run_stages


def reconstruct(
    points: Any,  # noqa: ANN401
    normals: ArrayLike | None = None,
    *,
    colors: ArrayLike | None = None,
    accuracy: Length | None = None,
    resolution: Length | None = None,
    max_faces: int | None = None,
    smoothing: float = 1.0,
    closed: bool | None = None,
    fill: Length | None = None,
    viewpoint: tuple[float, float, float] | None = None,
    threads: int | None = None,
    memory_limit: str | int | None = None,
    scratch: str | Path | None = None,
    scheduler: str | None = None,
) -> Reconstruction:
    """Turn a point cloud into a mesh.

    Parameters
    ----------
    points : (n, 3) positions in any unit, a `Cloud`, or an Open3D point cloud.
    normals : (n, 3), estimated where they are missing, zero or inconsistent.
    colors : (n, 3) integers from 0 to 255, or floats from 0 to 1.
    accuracy : how far a point may be from the surface. A length is in the points' units, or text such as "0.1%" for
        a share of their diagonal. By default the fit stops at the noise.
    resolution : the side of the mesher's cells. By default it follows the spacing of the points.
    max_faces : simplify the mesh to at most so many triangles, keeping its topology.
    smoothing : multiplies the automatic strength; 0 follows every point.
    closed : True forces a solid, and False a surface that ends with the data. By default the data decide.
    fill : the widest gap to bridge in a scene. By default, twelve spacings of the points around it.
    viewpoint : where the scanner stood, for an open scene to face.
    threads : by default every core. The result does not depend on it.
    memory_limit : bytes, or text such as "4GB". Work that would take more is done in tiles.
    scratch : the folder to keep tiles in; by default, the system's temporary one.
    scheduler : the address of a Dask scheduler to run the tiles on.

    Raises
    ------
    InputError, OptionError : both are ValueErrors, and name the cause.
    OutputError : the scratch folder cannot be written.
    """
    options = Options(
        accuracy, resolution, smoothing, closed, viewpoint, threads, max_faces, memory_limit, scratch, scheduler, fill
    )
    check_destinations([], folder=Path(scratch) if scratch else None)
    cloud = cloud_from_open3d(points) if is_open3d(points) else points
    given: dict[str, Any] = {
        name: rows for name, rows in (("normals", normals), ("colors", colors)) if rows is not None
    }
    cloud = checked_cloud(replace(cloud if isinstance(cloud, Cloud) else Cloud(cloud), **given))
    refuse_stated_degrees(cloud.crs)
    count, scale = len(cloud.points), height_scale(cloud.crs)

    def work(tiling: Tiling) -> Reconstruction:
        chunks = (isotropic(cloud.rows(rows), scale) for rows in tiling.tiles(count))
        return run_stages(resources, tiling, spill(tiling, chunks), scale)

    with Resources(options) as resources:
        return resources.run(work, count)
