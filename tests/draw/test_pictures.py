"""What the pictures show."""

import numpy as np
import pytest
from shapes import SHAPES
from truth import sampled

import surfrbf
from surfrbf.draw.raster import rasterize
from surfrbf.draw.section import draw_section
from surfrbf.model.section import choose_plane, take_section


def test_the_nearer_triangle_hides_the_farther():
    corners = np.array([[-0.5, -0.5], [10, -0.5], [-0.5, 10]])
    vertices = np.vstack([np.column_stack([corners, heights]) for heights in (corners[:, 0], np.full(3, 3.5))])
    raster = rasterize(vertices, np.array([[0, 1, 2], [3, 5, 4]], np.int32), np.eye(4, 3, -1), 8, 12)
    rows, columns = np.indices((12, 8))
    np.testing.assert_array_equal(raster.faces, np.where(rows + columns > 9.5, -1, columns < 3.5))
    np.testing.assert_allclose(raster.shares[2, 5] @ vertices[:3], [5, 2, 5])


@pytest.mark.parametrize(("axis", "share", "expected"), [(None, None, 2), ("x", 0.75, 0)])
def test_a_slice_outlines_the_surface_in_the_scans_units(axis, share, expected):
    shift = np.array([500, -300, 20])
    surface = surfrbf.reconstruct(10 * sampled("ring")[0] + shift).surface
    section = take_section(surface, *choose_plane(surface, axis, share, is_share=True))
    assert section.axis == expected
    assert share is None or section.at == pytest.approx(505.5, abs=0.1)
    outline = draw_section(section, "ring").axes[0].collections[-1].get_paths()[0].vertices
    points = np.insert(outline, section.axis, section.at, axis=1)
    assert len(points) > 500
    assert np.abs(SHAPES["ring"].distance((points - shift) / 10)).max() < 0.002
