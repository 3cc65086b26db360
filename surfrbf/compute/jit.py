"""The two decorators that compile kernels, and the place where compiled code is kept.

Kernels never allocate: callers hand them their outputs and their scratch space. That lets them be compiled without
reference counting, which otherwise costs more than the work of a short function.
"""

import atexit
import hashlib
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "fastmath": {"contract"}}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the interpreter lock, and is cached on disk."""
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_root(users_choice) / _fingerprint(function.__module__))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_choice


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a step so short that a call would cost more than its work."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


class _FirstCompilation(event.Listener):
    """Explains the wait, once."""

    told = False

    def on_start(self, happening: event.Event) -> None:
        if not self.told and happening.data["dispatcher"].py_func.__module__.startswith("surfrbf."):
            self.told = True
            logging.getLogger(__name__).warning("compiling for this processor; later runs skip this")

    def on_end(self, happening: event.Event) -> None:
        """Nothing to say."""


event.register("numba:compile", _FirstCompilation())


@cache
def _cache_root(users_choice: str) -> Path:
    """The first writable folder of: numba's setting, the user's cache, the installation, one for this run alone."""
    chosen = [Path(users_choice) / "surfrbf"] if users_choice else []
    for folder in (*chosen, platformdirs.user_cache_path("surfrbf"), _PACKAGE / "__pycache__"):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            return folder
    private = tempfile.mkdtemp(prefix="surfrbf-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module and of all it imports from this package.

    Numba checks only the file that a kernel stands in, so after an upgrade it would keep stale copies of steps and
    constants from other files.
    """
    path = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    source = path.read_bytes() if module.startswith("surfrbf.") else b""
    imported = re.findall(rb"^from (surfrbf\.[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256(source + "".join(_fingerprint(name.decode()) for name in imported).encode()).hexdigest()[:16]
