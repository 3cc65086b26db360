"""A preview marks what was bridged, and its section shows what is inside."""

import numpy as np
import pytest
from truth import sampled, terrain

import surfrbf
from surfrbf.draw.preview import draw_preview


def drawn(*arrays, **options):
    """Each panel's pixels, and the labels of the legend."""
    figure = draw_preview(surfrbf.reconstruct(*arrays, **options), "mesh")
    panels = [np.asarray(image.get_array(), float) for image in figure.images]
    return panels, [text.get_text() for text in figure.legends[0].get_texts()]


def violet(panel):
    return (panel[..., 0] > 2 * panel[..., 1]) & (panel[..., 2] > 2 * panel[..., 1])


def blue(panel):
    return panel[..., 2] > 2 * panel[..., 0]


def covered(panel):
    return panel.min(axis=2) < 255


@pytest.mark.parametrize("gap", [False, True])
def test_a_ball_is_violet_only_where_its_scan_has_a_gap(gap):
    points, normals = sampled("ball")
    kept = points[:, 2] < (0.9 if gap else 2)
    panels, legend = drawn(points[kept], normals[kept], resolution=0.05)
    assert [covered(panel).mean() for panel in panels] == pytest.approx([np.pi / 4] * 3, abs=0.02)
    assert [violet(panel).mean() > 0.001 * gap for panel in panels] == [gap, False, gap]  # One sees the rim edge on.
    assert (legend[0] == "bridged: 0.0% of the area") != gap
    assert not violet(panels[2][100:]).any() and not blue(panels[2]).any()


def test_a_gap_in_a_scene_has_its_true_size_and_there_is_no_section():
    points = terrain(20_000, lambda ground: np.zeros(len(ground)))
    panels, legend = drawn(points[np.hypot(points[:, 0], points[:, 1]) > 0.07])
    assert (len(panels), len(legend)) == (2, 1)
    assert violet(panels[0]).sum() / covered(panels[0]).sum() == pytest.approx(np.pi * 0.07**2 / 4, rel=0.3)


@pytest.mark.parametrize("max_faces", [None, 3000])
def test_the_section_passes_through_a_cavity_off_the_middle(max_faces):
    points, normals = sampled("ball")
    both = np.vstack([points, 0.3 * points[:2000] + [0.35, 0.35, 0]])
    panels, legend = drawn(10 * both + [5e5, 4e6, 0], np.vstack([normals, -normals[:2000]]), max_faces=max_faces)
    assert legend[1:] == ["solid", "cavity"]
    assert blue(panels[2]).sum() / covered(panels[2]).sum() == pytest.approx(0.3**2 / (1 - 0.35**2), rel=0.05)
