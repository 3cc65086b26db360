"""Binary glTF 2.0, written only."""

import json
import logging
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from surfrbf.core.arrays import Bytes, Floats, Indices, Singles, slices
from surfrbf.core.geometry import Mesh
from surfrbf.errors import OutputError
from surfrbf.io.columns import BYTE_MAX
from surfrbf.io.formats.precision import fits_single
from surfrbf.io.records import ROWS_IN_CACHE

logger = logging.getLogger(__name__)

# OpenGL's codes, which glTF uses.
_FLOAT, _UNSIGNED_INT, _VERTEX_BUFFER, _INDEX_BUFFER = 5126, 5125, 34962, 34963
_VERSION = 2
_ROW_BYTES = 12  # Three numbers of four bytes, in every array.
_FILE_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")
_LARGEST_FILE = 2**32 - 1
_PLAIN_GRAY = 0.7  # In linear light. A white mesh would vanish against a white page.
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # A large odd number, which spreads the bits of what it multiplies.


def write(mesh: Mesh, stream: BinaryIO) -> None:
    """Positions are float32, so a far-off mesh is stored about its center, and its node carries the translation."""
    # Column by column is much faster than a reduction along an axis.
    low, high = (np.array([extreme(column) for column in mesh.vertices.T]) for extreme in (np.min, np.max))
    center = _center(mesh, low, high)
    sources: dict[str, tuple[NDArray | None, Callable[[NDArray], NDArray]]] = {
        "POSITION": (mesh.vertices, lambda rows: (rows - center if center.any() else rows).astype("<f4", order="C")),
        "NORMAL": (mesh.normals, partial(np.ascontiguousarray, dtype="<f4")),
        "COLOR_0": (mesh.colors, _linear_colors),
        "indices": (mesh.faces, partial(np.ascontiguousarray, dtype="<i4")),
    }
    arrays = {name: (array, convert) for name, (array, convert) in sources.items() if array is not None}
    counts = {name: len(array) for name, (array, _) in arrays.items()}
    box = np.array([low - center, high - center], np.float32).tolist()
    text = json.dumps(_document(counts, box, center, _material(mesh)), separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    data_size = _ROW_BYTES * sum(counts.values())
    file_size = _FILE_HEADER.size + 2 * _CHUNK_HEADER.size + len(text) + data_size
    if file_size > _LARGEST_FILE:
        raise OutputError("a GLB file cannot be larger than 4 GiB; write PLY instead")
    stream.write(_FILE_HEADER.pack(b"glTF", _VERSION, file_size) + _CHUNK_HEADER.pack(len(text), b"JSON") + text)
    stream.write(_CHUNK_HEADER.pack(data_size, b"BIN\0"))
    for array, convert in arrays.values():
        for rows in slices(len(array), ROWS_IN_CACHE):
            stream.write(convert(array[rows]).data)


def _center(mesh: Mesh, low: Floats, high: Floats) -> Floats:
    if fits_single(mesh.vertices, mesh.faces):
        return np.zeros(3)
    center = (low + high) / 2
    if not fits_single(mesh.vertices, mesh.faces, largest=float(np.max(high - center))):
        logger.warning(
            "GLB rounds this mesh's smallest triangles, even about its center; PLY and OBJ keep them exactly"
        )
    return center


def _linear_colors(colors: Bytes) -> Singles:
    """glTF's vertex colors are linear light, and a scan's are sRGB (IEC 61966-2-1)."""
    levels = np.arange(BYTE_MAX + 1) / BYTE_MAX
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return linear.astype("<f4").take(colors)


def _material(mesh: Mesh) -> dict[str, Any]:
    """Without one, viewers show metal, and nothing of an open surface from behind."""
    shade = _PLAIN_GRAY if mesh.colors is None else 1.0  # It multiplies the vertices' colors.
    matte = {"baseColorFactor": [shade, shade, shade, 1.0], "metallicFactor": 0.0, "roughnessFactor": 1.0}
    return {"name": "matte", "pbrMetallicRoughness": matte, "doubleSided": _is_open(mesh.faces)}


def _is_open(faces: Indices) -> bool:
    """In a closed mesh every edge also runs backward, so the sums of the edges' hashes in both directions agree."""
    balance = 0
    for rows in slices(len(faces), ROWS_IN_CACHE):
        tails: NDArray = faces[rows].astype(np.uint64)
        heads = np.roll(tails, 1, axis=1)
        balance += _hash_sum(tails << 32 | heads) - _hash_sum(heads << 32 | tails)
    return balance % 2**64 != 0


def _hash_sum(keys: NDArray[np.uint64]) -> int:
    for _ in range(2):
        keys = keys * _SCRAMBLE
        keys ^= keys >> 32
    return int(keys.sum())


def _document(
    counts: dict[str, int], box: list[list[float]], center: Floats, material: dict[str, Any]
) -> dict[str, Any]:
    """The JSON chunk. `counts` are the rows of each attribute, positions first, and then those of the faces."""
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []
    offset, names = 0, list(counts)[:-1]
    for index, (name, rows) in enumerate(counts.items()):
        kind, component, count = ("VEC3", _FLOAT, rows) if name in names else ("SCALAR", _UNSIGNED_INT, 3 * rows)
        target = _VERTEX_BUFFER if name in names else _INDEX_BUFFER
        views.append({"buffer": 0, "byteOffset": offset, "byteLength": _ROW_BYTES * rows, "target": target})
        accessors.append({"bufferView": index, "componentType": component, "count": count, "type": kind})
        offset += _ROW_BYTES * rows
    accessors[0]["min"], accessors[0]["max"] = box
    primitive = {"attributes": {name: index for index, name in enumerate(names)}, "indices": len(names), "material": 0}
    return {
        "asset": {"version": "2.0", "generator": "surfrbf"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "translation": center.tolist()}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [material],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": offset}],
    }
