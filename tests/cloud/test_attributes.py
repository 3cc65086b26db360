"""What is known of a point stays with it through spilling and sorting, in one tile and in many."""

import numpy as np
import pytest
from truth import assert_rows_of, labeled_cloud

from surfrbf import Cloud
from surfrbf.cloud.sorting import sort_scan
from surfrbf.cloud.spill import spill
from surfrbf.compute.files import scratch_store
from surfrbf.compute.tiling import Tiling

pytestmark = pytest.mark.quick


@pytest.fixture(params=["one tile", "many in memory", "many in files"])
def tiling(request, tmp_path):
    with scratch_store(tmp_path) as files:
        yield {"one tile": Tiling(), "many in memory": Tiling(tile=700), "many in files": Tiling(files, tile=700)}[
            request.param
        ]


def sorted_scan(tiling, cloud):
    return sort_scan(tiling, spill(tiling, map(cloud.rows, tiling.tiles(len(cloud.points)))))


def test_sorting_keeps_each_row_whole(tiling):
    cloud = labeled_cloud(5000)
    scan = sorted_scan(tiling, cloud)
    assert_rows_of(scan, cloud)
    assert (scan.read, scan.invalid, scan.duplicates, len(scan.cloud.points)) == (5128, 7, 100, 5020)
    np.testing.assert_equal(scan.cloud.columns, sorted_scan(Tiling(), cloud).cloud.columns)


def test_keeping_some_points_keeps_their_rows(tiling):
    cloud = labeled_cloud(5000)
    scan = sorted_scan(tiling, cloud)
    kept = scan.keeping(tiling, np.flatnonzero(scan.cloud.attributes["row"] % 3 == 0))
    assert_rows_of(kept, cloud)
    assert set(kept.cloud.attributes["row"]) == {row for row in scan.cloud.attributes["row"] if row % 3 == 0}


def test_one_viewpoint_may_be_broadcast(tiling):
    points = labeled_cloud(2000).points
    scan = sorted_scan(tiling, Cloud(points, viewpoints=np.broadcast_to([1.0, 2.0, 3.0], points.shape)))
    np.testing.assert_allclose(scan.frame.from_unit(scan.cloud.viewpoints) - [1, 2, 3], 0, atol=1e-12)


def test_what_only_some_chunks_have_is_unknown_in_the_others(tiling):
    full = labeled_cloud(1000)
    bare, finite = Cloud(np.ones((1500, 3))), np.isfinite(full.points).all(axis=1)
    columns = spill(tiling, [bare, full, bare]).table.arrays()
    unknown = {"points": 1, "normals": 0, "colors": 128, "viewpoints": np.nan, "row": 0, "uv": np.nan, "even": False}
    assert columns.keys() == unknown.keys()
    for name, values in full.columns.items():
        gap = np.full((1500, *values.shape[1:]), unknown[name], values.dtype)
        np.testing.assert_array_equal(columns[name], np.concatenate([gap, values[finite], gap]), strict=True)
