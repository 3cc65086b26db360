"""Finds short loops that go around or through a handle of a mesh. Its borders count as capped.

Each edge gets a label such that the labels along a loop cancel (under exclusive or) exactly when the loop cuts the
mesh in two. A search outward from a vertex has found a handle when two of its paths meet with labels that differ.
Half-edge 3f + c runs from corner c of face f to the next corner.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from surfrbf.compute.jit import inline, kernel, signed, step, unsigned
from surfrbf.compute.threads import in_pieces, spread
from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.mesh.topology.parts import find_root
from surfrbf.space.vectors import dot, edge

MARKS = 8  # The vertices that stand for a loop.
_SEARCHERS = 8  # Pieces of the search, each with scratch space as large as the mesh.
_SKIPPED = 0.1  # No search starts this close to an earlier one, as a share of the longest loop.


class _Links(NamedTuple):
    """Half-edges: each one's tail, twin (-1 on a border) and label, and one that leaves each vertex."""

    tails: Indices
    twins: Indices
    labels: Indices
    leaving: Indices


class _Search(NamedTuple):
    """For each vertex: the last search to reach it, and that path's previous vertex, label and length."""

    stamps: Indices
    parents: Indices
    labels: Indices
    lengths: Singles
    queue: Indices


def short_loops(vertices: Floats, faces: Indices, limit_at: Callable[[Floats], Singles]) -> tuple[Floats, Indices]:
    """The lengths (k,) and the marks (k, MARKS) of such loops, if they are within the limit at their place.

    Each has an edge with a label, so the searches start from those alone.
    """
    count, halves = len(vertices), faces.size
    links = _Links(
        faces.reshape(-1), np.empty(halves, np.int32), np.zeros(halves, np.int32), np.full(count, -1, np.int32)
    )
    chain = np.empty(halves, np.int32)
    _chain(links, chain)
    spread(_pair, halves, 1 << 17, links, chain)
    entries, order = np.full(len(faces), -1, np.int32), np.empty(len(faces), np.int32)
    _span_faces(links, entries, order)
    _label(links, entries, order, np.arange(count, dtype=np.int32))
    starts = np.unique(links.tails[links.labels != 0]).astype(np.int64)
    if not starts.size:
        return np.empty(0), np.empty((0, MARKS), np.int32)
    limits = limit_at(vertices[starts]).astype(float)
    lengths, marks = np.full(len(starts), np.inf), np.zeros((len(starts), MARKS), np.int32)

    def search(start: int, stop: int) -> None:
        rows, (parents, labels, queue) = slice(start, stop), np.empty((3, count), np.int32)
        scratch = _Search(np.full(count, -1, np.int32), parents, labels, np.empty(count, np.float32), queue)
        _search_all(vertices, links, starts[rows], limits[rows], scratch, lengths[rows], marks[rows])

    in_pieces(search, len(starts), 1 + len(starts) // _SEARCHERS)
    return lengths[lengths <= limits], marks[lengths <= limits]


@inline
def _following(half: int) -> int:
    return half - 2 if half % 3 == 2 else half + 1


@kernel
def _chain(links: _Links, chain: Indices) -> None:
    """Link the half-edges that leave each vertex into a list."""
    for half in range(len(chain)):
        chain[half], links.leaving[unsigned(links.tails[half])] = links.leaving[unsigned(links.tails[half])], half


@kernel
def _pair(start: int, stop: int, links: _Links, chain: Indices) -> None:
    for half in range(start, stop):
        twin = signed(links.leaving[links.tails[_following(half)]])
        while twin >= 0 and links.tails[_following(twin)] != links.tails[half]:
            twin = chain[twin]
        links.twins[half] = twin


@kernel
def _span_faces(links: _Links, entries: Indices, order: Indices) -> None:
    """A spanning forest of the faces: their order, and the half-edge by which each was entered (-2 for a root)."""
    done = queued = 0
    for root in range(len(order)):
        if entries[root] == -1:
            entries[root], order[queued], queued = -2, root, queued + 1
        while done < queued:
            for half in range(3 * order[done], 3 * order[done] + 3):
                twin = links.twins[half]
                if twin >= 0 and entries[twin // 3] == -1:
                    entries[twin // 3], order[queued], queued = twin, twin // 3, queued + 1
            done += 1


@kernel
def _label(links: _Links, entries: Indices, order: Indices, roots: Indices) -> None:
    """Edges in neither the faces' forest nor a forest of the vertices get labels; the first forest balances them."""
    tails, twins, labels, _ = links
    for half in range(len(tails)):
        if twins[half] < 0:
            a, b = find_root(roots, tails[half]), find_root(roots, tails[_following(half)])
            roots[max(a, b)] = min(a, b)
    for half in range(len(tails)):
        twin = twins[half]
        if half < twin and entries[half // 3] != half and entries[twin // 3] != twin:
            a, b = find_root(roots, tails[half]), find_root(roots, tails[twin])
            roots[max(a, b)] = min(a, b)
            if a == b:
                labels[half] = labels[twin] = ((half + 1) * 0x2545F4914F6CDD1D >> 24) & 0x7FFFFFFF
    for at in range(len(order) - 1, -1, -1):
        face = order[at]
        if entries[face] >= 0:
            labels[entries[face]] = labels[twins[entries[face]]] = (
                labels[3 * face] ^ labels[3 * face + 1] ^ labels[3 * face + 2]
            )


@step
def _explore(vertices: Floats, links: _Links, start: int, limit: float, search: _Search) -> tuple[int, int]:
    """Breadth first, until the front meets itself across a handle. Returns the two ends there, or -1."""
    search.stamps[start], search.parents[start], search.labels[start], search.lengths[start] = start, -1, 0, 0.0
    search.queue[0], done, queued = start, 0, 1
    while done < queued and search.lengths[search.queue[done]] < (0.5 + _SKIPPED) * limit:
        tail = signed(search.queue[done])
        half = first = signed(links.leaving[tail])
        while True:
            head, label = signed(links.tails[_following(half)]), search.labels[tail] ^ links.labels[half]
            if search.stamps[head] != start:
                side = edge(vertices, tail, head)
                search.stamps[head], search.parents[head], search.labels[head] = start, tail, label
                search.lengths[head], search.queue[queued] = search.lengths[tail] + np.sqrt(dot(side, side)), head
                queued += 1
            elif search.labels[head] != label:
                return tail, head
            twin = signed(links.twins[half])
            half = _following(twin)
            if twin < 0 or half == first:
                break
        done += 1
    return -1, -1


@step
def _trace(search: _Search, a: int, b: int, marks: Indices) -> float:
    """Mark the loop from `a` back to where its path and that of `b` part, and on to `b`. Returns about its length."""
    length, count = search.lengths[a] + search.lengths[b], 0
    while a != b:
        a, b = (a, b) if search.lengths[a] >= search.lengths[b] else (b, a)
        search.queue[count], a, count = a, signed(search.parents[a]), count + 1
    search.queue[count] = a
    for mark in range(MARKS):  # The two paths alternate in the queue, so odd and even steps cover both.
        marks[mark] = search.queue[
            min((count * (mark // 2 * 2) // MARKS) + mark % 2, count) if mark < MARKS - 1 else count
        ]
    return (length - 2 * search.lengths[a]) * (count + 1) / count


@kernel
def _search_all(
    vertices: Floats, links: _Links, starts: Ints, limits: Floats, search: _Search, lengths: Floats, marks: Indices
) -> None:
    for at, start in enumerate(starts):
        if search.stamps[start] < 0 or search.lengths[start] > _SKIPPED * limits[at]:
            a, b = _explore(vertices, links, start, limits[at], search)
            if a >= 0:
                lengths[at] = _trace(search, a, b, marks[at])
