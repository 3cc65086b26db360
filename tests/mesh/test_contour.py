"""Whatever the signs and however the bricks' sizes change, the mesher gives a closed manifold."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from structures import random_octree
from topology import count_groups, topology, volume

from surfrbf.mesh.extract.bricks import follow_surface
from surfrbf.mesh.extract.contour import contour
from surfrbf.rbf.field import Field
from surfrbf.space.octree import leaves, subdivide


def noise_field(rng, levels, bias):
    """A constant in each block of a regular grid. The root is that of the bricks."""
    octree = subdivide(2.0, lambda _, halves: halves > 1.5 / 2**levels)
    linear = np.zeros((len(octree.children), 4), np.float32)
    linear[:, 0] = rng.normal(bias, 1, len(linear))
    return Field(octree, linear, np.zeros((len(linear), 2), np.int64), np.zeros((0, 4), np.float32))


def count_fans(faces):
    """The fans of triangles around the vertices of a closed mesh: one for each vertex, unless some are pinched."""
    tail, head, third = (np.roll(faces, -shift, axis=1).ravel().astype(np.int64) for shift in range(3))
    return count_groups(faces.size, np.argsort(tail << 32 | head), np.argsort(tail << 32 | third))


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([3, 4, 6]), st.floats(-1, 1), st.booleans())
def test_random_signs_give_a_closed_manifold(seed, depth, levels, bias, from_one_brick):
    rng = np.random.default_rng(seed)
    octree = random_octree(rng, depth, balanced=True)
    seeds = rng.choice(leaves(octree), 1) if from_one_brick else leaves(octree)
    vertices, faces, _ = contour(follow_surface(noise_field(rng, levels, bias), octree, seeds, octree.children < 0))
    assume(len(faces))
    found = topology(faces)
    assert (found.open_edges, found.tangled_edges) == (0, 0)
    assert (faces != np.roll(faces, 1, axis=1)).all()
    assert count_fans(faces) == np.count_nonzero(np.bincount(faces.ravel()))
    assert from_one_brick or volume(vertices, faces) > 0  # One brick may lead to a cavity alone.
