"""The names that the docs have shown stay importable, wherever their code moves."""

from importlib import import_module

import pytest

import surfrbf

pytestmark = pytest.mark.quick

DOCUMENTED = {
    "surfrbf": "Cloud InputError OptionError OutputError SurfrbfError load_surface mesh_to_open3d read_cloud "
    "reconstruct write_mesh",
    "surfrbf.errors": "InputError OptionError OutputError SurfrbfError",
    "surfrbf.io": "read_cloud read_clouds write_mesh",
    "surfrbf.io.open3d": "cloud_from_open3d mesh_to_open3d",
    "surfrbf.stats": "CurveRegressor GAMClassifier GAMRegressor KDEClassifier KNNClassifier KNNRegressor "
    "KernelClassifier KernelRegressor MARSClassifier MARSRegressor RBFClassifier RBFRegressor SparseClassifier "
    "SparseRegressor SplineClassifier SplineRegressor TreeClassifier TreeRegressor load_model read_table",
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names(module):
    assert [name for name in DOCUMENTED[module].split() if not callable(getattr(import_module(module), name, 0))] == []


def test_every_public_name_is_found():
    assert [getattr(surfrbf, name).__name__ for name in surfrbf.__all__] == surfrbf.__all__
