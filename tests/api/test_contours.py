"""Stacked contours give one sound solid. Slices are 0.1 apart and points 0.01, unless a test says otherwise."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from topology import volume
from truth import assert_solid, circle

from surfrbf import reconstruct


def test_stacked_contours():
    radii = {z: np.sqrt(1 - z * z) for z in np.arange(-0.95, 1, 0.1)}
    mesh = reconstruct(np.vstack([circle(radius, z, 0.01) for z, radius in radii.items()]))
    assert_solid(mesh)
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(4 / 3 * np.pi, rel=0.02)


@pytest.mark.parametrize("step", [0.01, 0.005])
def test_stacked_contours_of_a_ring(step):
    heights = np.arange(-0.3 + 5 * step, 0.3, 10 * step)
    mesh = reconstruct(
        np.vstack([circle(0.8 + s * np.sqrt(0.3**2 - z * z), z, step) for z in heights for s in (-1, 1)])
    )
    assert_solid(mesh, euler=0)
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(2 * np.pi**2 * 0.8 * 0.3**2, rel=0.02)


def test_stacked_contours_with_flat_ends_on_oblique_slices():
    stack = np.vstack([circle(0.6, z, 0.01) for z in np.arange(-0.75, 0.8, 0.1)])
    mesh = reconstruct(Rotation.from_rotvec([0.4, 0.2, 0]).apply(stack))
    assert_solid(mesh)
    assert volume(mesh.vertices, mesh.faces) == pytest.approx(np.pi * 0.6**2 * 1.6, rel=0.02)
