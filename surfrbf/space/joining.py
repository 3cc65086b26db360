"""Joins the trees of consecutive tiles into one tree in the store."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from surfrbf.compute.store import Store
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Singles
from surfrbf.space.tree import PointTree, bound_nodes
from surfrbf.space.winding import Dipoles, merge_nodes


class TreeJoiner:
    """The tiles' roots hang under a balanced tree of upper nodes. Each of those stands before its first tile."""

    def __init__(self, store: Store, tiles: int) -> None:
        self._table, self._layout = store.table(), _depth_first(0, tiles)
        self._upper: list[tuple[int, int, int]] = []  # A node, and its range of tiles.
        self._ends = [(0, 0)]  # The points and the nodes before the first tile, and up to the end of each.

    def add(self, tree: PointTree, of_points: Singles | None = None, of_nodes: Floats | None = None) -> None:
        """The next tile's tree, with the rows of its dipoles if it has any."""
        table = self._table
        for first, stop in self._layout:
            if stop - first == 1:
                break
            self._upper.append((table.count("links"), first, stop))
            table.add(
                links=tree.links[:1], boxes=tree.boxes[:1], of_nodes=None if of_nodes is None else 0 * of_nodes[:1]
            )
        points, nodes = table.count("points"), table.count("links")
        links = tree.links + np.array([points, points, nodes], np.int32)
        table.add(points=tree.points, links=links, boxes=tree.boxes, of_points=of_points, of_nodes=of_nodes)
        self._ends.append((table.count("points"), table.count("links")))

    def tree(self) -> PointTree:
        arrays = self._table.arrays()
        tree = PointTree._make(arrays[name] for name in PointTree._fields)
        for node, first, stop in reversed(self._upper):
            tree.links[node] = self._ends[first][0], *self._ends[stop]
            bound_nodes(node, node + 1, tree)
        return tree

    def dipoles(self) -> Dipoles:
        arrays = self._table.arrays()
        dipoles = Dipoles(self.tree(), arrays["of_points"], arrays["of_nodes"])
        for node, _, _ in reversed(self._upper):
            merge_nodes(node, node + 1, dipoles)
        return dipoles


def stacked(tiling: Tiling, *arrays: np.ndarray) -> np.ndarray:
    """The arrays one after another, copied into the store tile by tile."""
    return tiling.store.joined(array[rows] for array in arrays for rows in tiling.tiles(len(array)))


def grafted(tiling: Tiling, first: PointTree, second: PointTree) -> PointTree:
    """Two trees of any size under a new root. The points of the first keep their rows."""
    count, nodes = len(first.points), 1 + len(first.links)
    root = np.array([[0, count + len(second.points), nodes + len(second.links)]], np.int32)
    shifts = np.array([[0, 0, 1], [count, count, nodes]], np.int32)
    moved = (
        tree.links[rows] + shift
        for tree, shift in zip((first, second), shifts, strict=True)
        for rows in tiling.tiles(len(tree.links))
    )
    links, boxes = (
        tiling.store.joined(chain([root], moved)),
        stacked(tiling, first.boxes[:1], first.boxes, second.boxes),
    )
    bound_nodes(0, 1, tree := PointTree(stacked(tiling, first.points, second.points), links, boxes))
    return tree


def grafted_dipoles(tiling: Tiling, first: Dipoles, second: Dipoles) -> Dipoles:
    of_nodes = stacked(tiling, 0 * first.of_nodes[:1], first.of_nodes, second.of_nodes)
    dipoles = Dipoles(
        grafted(tiling, first.tree, second.tree), stacked(tiling, first.of_points, second.of_points), of_nodes
    )
    merge_nodes(0, 1, dipoles)
    return dipoles


def _depth_first(first: int, stop: int) -> Iterator[tuple[int, int]]:
    yield first, stop
    if stop - first > 1:
        yield from _depth_first(first, (first + stop) // 2)
        yield from _depth_first((first + stop) // 2, stop)
