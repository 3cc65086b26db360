"""A depth buffer: which triangle each pixel sees, and where on it."""

from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel
from surfrbf.core.arrays import Floats, Indices
from surfrbf.space.vectors import Triple, dot, minus, triple


class Raster(NamedTuple):
    """faces : (height, width) the face that each pixel's middle sees, or -1.
    shares : (height, width, 3) the weights of that face's corners there.
    heights : (height, width) the third coordinate there.
    """

    faces: Indices
    shares: Floats
    heights: Floats


def rasterize(vertices: Floats, faces: Indices, camera: Floats, width: int, height: int) -> Raster:
    """`camera` (4, 3) is an origin, and the axes of a column, a row, and a height toward the viewer.

    Pixels' middles are at whole numbers.
    """
    raster = Raster(
        np.full((height, width), -1, np.int32), np.zeros((height, width, 3)), np.full((height, width), -np.inf)
    )
    _fill(vertices, faces, camera, raster)
    return raster


@inline
def project(vertices: Floats, vertex: int, camera: Floats) -> Triple:
    way = minus(triple(vertices, vertex), triple(camera, 0))
    return dot(way, triple(camera, 1)), dot(way, triple(camera, 2)), dot(way, triple(camera, 3))


@kernel
def _fill(vertices: Floats, faces: Indices, camera: Floats, raster: Raster) -> None:
    rows, columns = raster.faces.shape
    for face in range(len(faces)):
        a, b = project(vertices, faces[face, 0], camera), project(vertices, faces[face, 1], camera)
        c = project(vertices, faces[face, 2], camera)
        left, right = max(int(np.ceil(min(a[0], b[0], c[0]))), 0), min(int(max(a[0], b[0], c[0])), columns - 1)
        for y in range(max(int(np.ceil(min(a[1], b[1], c[1]))), 0), min(int(max(a[1], b[1], c[1])), rows - 1) + 1):
            for x in range(left, right + 1):
                u = (b[0] - x) * (c[1] - y) - (b[1] - y) * (c[0] - x)
                v = (c[0] - x) * (a[1] - y) - (c[1] - y) * (a[0] - x)
                w = (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x)
                u, v, w = u / (u + v + w), v / (u + v + w), w / (u + v + w)
                height = u * a[2] + v * b[2] + w * c[2]
                if u >= 0 and v >= 0 and w >= 0 and height > raster.heights[y, x]:
                    raster.faces[y, x], raster.heights[y, x] = face, height
                    raster.shares[y, x, 0], raster.shares[y, x, 1], raster.shares[y, x, 2] = u, v, w
