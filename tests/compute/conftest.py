import importlib
import logging
import sys

import numba
import pytest

from surfrbf.compute import jit, kernel_cache
from surfrbf.compute.fingerprint import Sources


@pytest.fixture
def cache_folder(tmp_path, monkeypatch, caplog):
    """An empty cache of kernels, whose warnings are yet to be given."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    caplog.set_level(logging.WARNING)
    kernel_cache.warn_once.cache_clear()
    return tmp_path / "cache" / "surfrbf"


@pytest.fixture
def write_toy(tmp_path):
    """write_toy({"a/b.py": text}) writes files of a package named toy, and returns its folder."""

    def write(files):
        for name, text in files.items():
            path = tmp_path / "toy" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        return tmp_path / "toy"

    return write


@pytest.fixture
def start_toy(tmp_path, monkeypatch, write_toy, cache_folder):
    """start_toy(files) imports toy.main as a new process would, with toy in the place of surfrbf."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python misses an edit within a second of the last.

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    def start(files=None):
        forget()
        monkeypatch.setattr(jit, "SOURCES", Sources(write_toy(files or {})))
        importlib.invalidate_caches()
        return importlib.import_module("toy.main")

    yield start
    forget()
