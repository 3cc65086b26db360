"""The tables of marching cubes, derived from one rule for a cube's face.

Corner c stands at (c & 1, c >> 1 & 1, c >> 2). On each face, the surface runs from an edge where a counterclockwise
walk enters the inside to an edge where it leaves. Two cubes see a shared face alike, so their loops always match.
"""

import numpy as np

from surfrbf.core.arrays import Ints

EDGES = np.array([(corner, corner | 1 << axis) for axis in range(3) for corner in range(8) if not corner >> axis & 1])
FACES = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]])

_edge_of = {frozenset(ends): edge for edge, ends in enumerate(EDGES.tolist())}
_SIDES = [[_edge_of[frozenset((face[i], face[(i + 1) % 4]))] for i in range(4)] for face in FACES.tolist()]
FACE_EDGES = (1 << np.array(_SIDES)).sum(axis=1)  # A bit for each edge of a face.


def _face_links(sides: list[int], pattern: int, joined: bool) -> int:
    """Four bits for each edge at which the surface enters the face: one more than the edge at which it leaves."""
    inside = [pattern >> i % 4 & 1 for i in range(5)]
    entries, exits = ([i for i in range(4) if inside[i + 1] - inside[i] == change] for change in (1, -1))
    pick = max if joined else min
    return sum((1 + sides[pick(exits, key=lambda j: (j - i) % 4)]) << 4 * sides[i] for i in entries)


def _links() -> Ints:
    by_pattern = np.array(
        [[[_face_links(s, p, joined) for joined in (False, True)] for p in range(16)] for s in _SIDES]
    )
    patterns = (np.arange(256)[:, None, None] >> FACES & 1) @ (1 << np.arange(4))
    return by_pattern[np.arange(6), patterns]


# (256, 6, 2): by which corners are inside, the face, and whether inside corners on its diagonal are joined.
LINKS = np.ascontiguousarray(_links())
