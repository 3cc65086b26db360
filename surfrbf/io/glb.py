"""Binary glTF 2.0, written only."""

import json
import logging
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.arrays import Bytes, Floats, Singles
from surfrbf.errors import OutputError
from surfrbf.geometry import Mesh
from surfrbf.io.columns import BYTE_MAX
from surfrbf.io.precision import fits_single

logger = logging.getLogger(__name__)

# OpenGL's codes, which glTF uses.
_FLOAT, _UNSIGNED_INT, _VERTEX_BUFFER, _INDEX_BUFFER = 5126, 5125, 34962, 34963
_VERSION = 2
_FILE_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")
_LARGEST_FILE = 2**32 - 1


def write(mesh: Mesh, stream: BinaryIO) -> None:
    """Positions are float32, so a far-off mesh is stored about its center, and its node carries the translation."""
    center = _center(mesh)
    attributes = {"POSITION": (mesh.vertices - center if center.any() else mesh.vertices).astype("<f4", order="C")}
    if mesh.normals is not None:
        attributes["NORMAL"] = np.ascontiguousarray(mesh.normals, "<f4")
    if mesh.colors is not None:
        attributes["COLOR_0"] = _linear_colors(mesh.colors)
    arrays: list[NDArray] = [*attributes.values(), np.ascontiguousarray(mesh.faces, "<i4").ravel()]
    text = json.dumps(_document(list(attributes), arrays, center), separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    data_size = sum(array.nbytes for array in arrays)
    file_size = _FILE_HEADER.size + 2 * _CHUNK_HEADER.size + len(text) + data_size
    if file_size > _LARGEST_FILE:
        raise OutputError("a GLB file cannot be larger than 4 GiB; write PLY instead")
    stream.write(_FILE_HEADER.pack(b"glTF", _VERSION, file_size) + _CHUNK_HEADER.pack(len(text), b"JSON") + text)
    stream.write(_CHUNK_HEADER.pack(data_size, b"BIN\0"))
    for array in arrays:
        stream.write(array.data)


def _center(mesh: Mesh) -> Floats:
    if fits_single(mesh.vertices, mesh.faces):
        return np.zeros(3)
    center = np.mean(_bounds(mesh.vertices), axis=0)
    if not fits_single(mesh.vertices - center, mesh.faces):
        logger.warning(
            "GLB rounds this mesh's smallest triangles, even about its center; PLY and OBJ keep them exactly"
        )
    return center


def _bounds(points: NDArray) -> tuple[list[float], list[float]]:
    return [float(axis.min()) for axis in points.T], [float(axis.max()) for axis in points.T]


def _linear_colors(colors: Bytes) -> Singles:
    """glTF's vertex colors are linear light, and a scan's are sRGB (IEC 61966-2-1)."""
    levels = np.arange(BYTE_MAX + 1) / BYTE_MAX
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return linear.astype("<f4").take(colors)


def _document(names: list[str], arrays: list[NDArray], center: Floats) -> dict[str, Any]:
    """The JSON chunk. `arrays` are the named (v, 3) attributes, positions first, and then the flat indices."""
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []
    offset = 0
    for index, array in enumerate(arrays):
        is_attribute = index < len(names)
        kind, component = ("VEC3", _FLOAT) if is_attribute else ("SCALAR", _UNSIGNED_INT)
        target = _VERTEX_BUFFER if is_attribute else _INDEX_BUFFER
        views.append({"buffer": 0, "byteOffset": offset, "byteLength": array.nbytes, "target": target})
        accessors.append({"bufferView": index, "componentType": component, "count": len(array), "type": kind})
        offset += array.nbytes
    accessors[0]["min"], accessors[0]["max"] = _bounds(arrays[0])
    primitive = {"attributes": {name: index for index, name in enumerate(names)}, "indices": len(names)}
    return {
        "asset": {"version": "2.0", "generator": "surfrbf"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "translation": center.tolist()}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": offset}],
    }
