"""Open3D's screened Poisson, as its users script it: poisson.py CLOUD MESH DEPTH."""

import sys

import open3d as o3d


def main(cloud: str, mesh: str, depth: str) -> None:
    points = o3d.io.read_point_cloud(cloud)
    if not points.has_normals():
        points, _ = points.remove_statistical_outlier(20, 3.0)
        points.estimate_normals(o3d.geometry.KDTreeSearchParamKNN(30))
        points.orient_normals_consistent_tangent_plane(15)
    surface, _ = o3d.geometry.TriangleMesh.create_from_point_cloud_poisson(points, depth=int(depth))
    o3d.io.write_triangle_mesh(mesh, surface, write_vertex_normals=False, write_vertex_colors=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
