import pytest


@pytest.fixture
def failure(old):
    """failure(done, status, *words) checks a finished run, whose one line must hold the words."""

    def check(done, status, *words):
        assert (done.returncode, done.stdout) == (status, "")
        [line] = done.stderr.strip().splitlines()
        assert line.startswith("surfrbf: ")
        for word in words:
            assert str(word) in line
        assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")

    return check


@pytest.fixture
def small_tiles(monkeypatch):
    """With --memory-limit, even a small scan is cut into eight tiles."""
    monkeypatch.setattr("surfrbf.compute.budget.Budget.holds", lambda budget, *_: not budget.is_set)
    monkeypatch.setattr("surfrbf.compute.budget._SMALLEST_TILE", 500)
