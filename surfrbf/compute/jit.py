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
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Conversions in kernels. Numba compiles a step again for each literal and each integer width that it is called with,
# which `signed` and `flag` prevent; an `unsigned` index (below 2³²) spares the test for a negative one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint32)
double = cast(Callable[[Any], float], np.float64)
flag = cast(Callable[[Any], bool], np.bool_)

_PACKAGE = Path(__file__).parent.parent
_config: Any = numba.config
_njit = partial(
    cast(Any, numba.njit), nogil=True, error_model="numpy", fastmath={"contract"}, _nrt=False, no_cfunc_wrapper=True
)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the interpreter lock, and is cached on disk."""
    compiled, users_choice = _njit(function), _config.CACHE_DIR
    _config.CACHE_DIR = str(_cache_root(users_choice) / _fingerprint(function.__module__))
    try:
        compiled._cache = _QuickCache(function)  # What cache=True does, with our class.
    finally:
        _config.CACHE_DIR = users_choice
    return compiled


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _njit(function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """Compile a step so short that a call would cost more than its work."""
    return _njit(function, no_cpython_wrapper=True, forceinline=True)


class _QuickCache(caching.FunctionCache):
    """Loads compiled code without first setting up the compiler, which would take a third of a second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:  # noqa: ANN401
        return super().load_overload(sig, _Idle(target_context))


class _Idle:
    """Numba's target context, without the step that registers everything it can compile."""

    def __init__(self, context: object) -> None:
        self.context = context

    def refresh(self) -> None:
        """Compiling does this for itself, and code without reference counting needs none of it to run."""

    def __getattr__(self, name: str) -> object:
        return getattr(self.context, name)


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
    """The first writable folder of: numba's setting, the user's cache, the installation, and the temporary folder."""
    chosen = [Path(users_choice) / "surfrbf"] if users_choice else []
    for folder in (*chosen, platformdirs.user_cache_path("surfrbf"), _PACKAGE / "__pycache__"):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    with suppress(OSError):  # Cached code gets run, so in a shared place the folder must be this user's alone.
        folder = Path(tempfile.gettempdir()) / f"surfrbf-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        if (folder.lstat().st_uid, folder.lstat().st_mode) == (os.getuid(), stat.S_IFDIR | 0o700):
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
