"""What the machines of a cluster must agree on."""

import pytest

from surfrbf.compute.fingerprint import Sources
from surfrbf.compute.installation import installation, require_same, versions_in
from surfrbf.errors import SurfrbfError

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "name", ["Python", "distributed", "numpy", "numba", "NUMBA_OPT", "processor", "surfrbf source"]
)
def test_each_difference_is_named(name):
    with pytest.raises(SurfrbfError, match=f"^a worker has {name} other, and this machine "):
        require_same("a worker", {**installation(), name: "other"}, installation())


def test_pythons_patch_level_is_free():
    listed = {"python": "3.12.9.final.0", "dask": "1", "distributed": "1", "pandas": "3"}
    assert versions_in(listed) == {"Python": "3.12", "dask": "1", "distributed": "1"}


def test_the_source_counts_wherever_it_lies_and_until_it_is_edited(tmp_path):
    files = [tmp_path / place / "toy" / "part.py" for place in "ab"]
    for path in files:
        path.parent.mkdir(parents=True)
        path.write_text("size = 1")
    first, second = (Sources(path.parent) for path in files)
    assert first.fingerprint_of_all() == second.fingerprint_of_all() is not None
    files[1].write_text("size = 22")
    assert second.fingerprint_of_all() is None
    assert Sources(second.folder).fingerprint_of_all() not in (None, first.fingerprint_of_all())
