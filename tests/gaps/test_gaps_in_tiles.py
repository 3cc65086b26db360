"""Membranes cross the seams between tiles, and do not depend on the number of threads."""

import numpy as np
import pytest
from truth import assert_identical, assert_sheet, assert_solid, sampled, terrain

from surfrbf import reconstruct


def open_box():
    points = sampled("cube", 20_000)[0]
    return points[points[:, 2] > -0.599]


def shore():
    points = terrain(20_000, lambda ground: 0.4 * np.hypot(*ground.T))
    return points[points[:, 2] > 0.2]


def test_a_cap(small_tiles, tmp_path):
    mesh = reconstruct(open_box(), closed=True, memory_limit="1GB", scratch=tmp_path)
    assert_solid(mesh)
    assert mesh.vertices[:, 2].min() > -0.64
    assert mesh.report.volume == pytest.approx(1.6 * 1.4 * 1.2, rel=0.01)


def test_a_span(small_tiles, tmp_path):
    mesh = reconstruct(shore(), fill=1.2, memory_limit="1GB", scratch=tmp_path)
    assert_sheet(mesh)
    assert mesh.vertices[:, 2].min() > 0.19


@pytest.mark.parametrize(("points", "options"), [(open_box, {"closed": True}), (shore, {"fill": 1.2})])
def test_threads_change_nothing(points, options):
    assert_identical(*(reconstruct(points(), threads=threads, **options) for threads in (1, 3)))
