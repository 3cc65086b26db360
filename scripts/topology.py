"""Whether a mesh is a sound solid, judged from its triangles alone and without surfrbf's own code."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


class Topology(NamedTuple):
    """An open edge has one triangle. A tangled one has over two, or two that run it the same way."""

    parts: int
    euler: int
    open_edges: int = 0
    tangled_edges: int = 0


def topology(faces: np.ndarray) -> Topology:
    used, index = np.unique(faces, return_inverse=True)
    index = index.reshape(-1, 3).astype(np.int64)
    tail, head = index.ravel(), index[:, [1, 2, 0]].ravel()
    key = np.minimum(tail, head) * len(used) + np.maximum(tail, head)
    _, edge, count = np.unique(key, return_inverse=True, return_counts=True)
    balance = np.bincount(edge, np.sign(head - tail))
    return Topology(
        parts=count_groups(len(used), tail, head),
        euler=len(used) - len(count) + len(faces),
        open_edges=int((count == 1).sum()),
        tangled_edges=int(((count > 2) | ((count == 2) & (balance != 0))).sum()),
    )


def count_groups(items: int, tail: np.ndarray, head: np.ndarray) -> int:
    """The connected components of `items` things, of which each `tail` is linked to its `head`."""
    graph = coo_array((np.ones(len(tail), bool), (tail, head)), shape=(items, items))
    return int(connected_components(graph, directed=False)[0])


def area_vectors(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(f, 3) each triangle's normal times its area."""
    a, b, c = vertices[faces].transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def volume(vertices: np.ndarray, faces: np.ndarray) -> float:
    """Of a closed mesh: positive if it faces outward."""
    return float(np.sum((vertices[faces[:, 0]] - vertices[0]) * area_vectors(vertices, faces)) / 3)
