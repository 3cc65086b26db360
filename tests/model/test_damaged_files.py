"""Whatever is wrong with a model file, loading it ends in one line or in a surface that is safe to use."""

import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surfrbf
from surfrbf.model.layout import LAYOUT
from surfrbf.rbf.field import evaluate

thorough = settings(max_examples=300, deadline=None, derandomize=True, database=None)
LATER_VERSIONS = {
    "surfrbf_surface": np.array(2),
    "outline_sag": np.array(0.05),
    "height_scale": np.array(0.3048),
    "outline_fill": np.array(0.1),
    "outline_openings": np.full((1, 3), 0.5),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.npz"


@pytest.fixture(scope="module")
def arrays(files):
    with np.load(files / "hills-v1.npz") as model:
        return dict(model) | LATER_VERSIONS | {"guide_remainders": np.zeros(model["guide_points"].shape)}


def load(path):
    """The surface, or the complaint."""
    try:
        return surfrbf.load_surface(path)
    except surfrbf.InputError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
        return str(error)


@thorough
@given(data=st.data())
def test_a_changed_byte_is_noticed_or_harmless(files, path, data):
    whole = (files / "hills-v1.npz").read_bytes()
    content = bytearray(whole)
    content[data.draw(st.integers(0, len(whole) - 1) | st.integers(-1600, -1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    if not isinstance(surface := load(path), str):
        surface.save(path)
        assert path.read_bytes() == whole


@thorough
@given(share=st.floats(0, 1, exclude_max=True))
def test_a_file_cut_short_is_refused(files, path, share):
    whole = (files / "hills-v1.npz").read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    assert isinstance(load(path), str)


@thorough
@given(name=st.sampled_from(sorted(LAYOUT)), at=st.integers(0, 10**4), value=st.floats() | st.integers(-2, 300))
def test_a_wrong_value_with_a_right_checksum_keeps_indices_in_bounds(arrays, path, name, at, value):
    changed = arrays[name].copy()
    with np.errstate(all="ignore"):
        changed.flat[at % changed.size] = np.array(value).astype(changed.dtype)
    np.savez(path, **arrays | {name: changed})
    if not isinstance(surface := load(path), str):
        field = surface.field
        assert field.octree.children.max() + 8 <= len(field.spans) == len(field.octree.cubes)
        assert 0 <= field.spans.min() <= field.spans.max() <= len(field.centers)
        assert evaluate(field, surface.sizing.tree.points).shape == (len(surface.sizing.sizes), 4)


@pytest.mark.quick
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_arrays_of_extreme_values_are_refused_or_meshed_within_the_budget(arrays, path, seed):
    rng, budget = np.random.default_rng(seed), 3000
    changed = {name: array.copy() for name, array in arrays.items() if name not in ("resolution", "max_faces")}
    for name in rng.choice([name for name, array in changed.items() if array.ndim], 2):
        flat, entry = changed[name].reshape(-1), LAYOUT[name]
        some = rng.random(flat.size) < rng.choice([0.01, 1])
        value = [entry.low, min(0.999 * entry.high, 1e25), 0, rng.permutation(flat)[some]][rng.integers(4)]
        flat[some] = np.array(value).astype(flat.dtype)
    np.savez(path, **changed | {"guide_budget": np.array(budget)})
    try:
        mesh = surfrbf.load_surface(path).mesh()
    except surfrbf.InputError as error:
        assert "damaged" in str(error) or "no surface" in str(error)
    else:
        assert 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices) and len(mesh.faces) <= budget


@pytest.mark.parametrize("name", sorted(set(LAYOUT) - {"resolution", "max_faces", "guide_remainders", *LATER_VERSIONS}))
def test_an_array_that_is_missing_or_misshapen_is_named(arrays, path, name):
    others = {key: array for key, array in arrays.items() if key != name}
    for change in ({}, {name: arrays[name][None]}, {name: arrays[name].astype(complex)}):
        np.savez(path, **others, **change)
        assert f"damaged: {name}" in load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"surfrbf_surface": 4}, "version 4, and this surfrbf reads up to 3; upgrade"),
        ({"guide_areas": np.full(500, 1e5, np.float32)}, "guide_areas exceeds"),
        ({"support": 1.5}, "support"),
        ({"side": np.nan}, "side holds an impossible value"),
        ({"splits": np.ones(9, np.uint8)}, "splits"),
        ({"palette_points": np.zeros((2, 3)), "palette_colors": np.zeros((2, 3), np.uint8)}, "too short"),
        ({"corner": np.array([print, 0, 0], object)}, "damaged"),
    ],
)
def test_the_cause_is_named(arrays, path, change, cause):
    np.savez(path, **arrays | change)
    assert cause in load(path)


def test_a_header_that_promises_terabytes_is_refused(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 4)})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("centers.npy", header.getvalue())
    assert "damaged" in load(path)


def test_other_files_are_not_models(path, ring):
    np.savez(path, weights=np.ones(3))
    assert "not a surface model" in load(path)
    assert "not a surface model" in load(ring)
    assert "folder" in load(path.parent)
    assert "no such file" in load(path.parent / "absent.npz")
