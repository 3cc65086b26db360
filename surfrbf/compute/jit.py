"""The decorators that compile kernels.

Kernels never allocate: callers hand them their outputs and their scratch space. That lets them be compiled without
reference counting, which otherwise costs more than the work of a short function.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from surfrbf.compute.fingerprint import Sources
from surfrbf.compute.kernel_cache import KernelStore, warn_once
from surfrbf.compute.numba_internals import attach_store, compile_lazily, setting

Function = TypeVar("Function", bound=Callable[..., Any])

# Conversions in kernels. Numba compiles a step again for each literal and each integer width that it is called with,
# which `signed` and `flag` prevent; an `unsigned` index (below 2³²) spares the test for a negative one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint32)
double = cast(Callable[[Any], float], np.float64)
flag = cast(Callable[[Any], bool], np.bool_)

SOURCES = Sources(Path(__file__).parent.parent)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the interpreter lock.

    It is cached on disk if it belongs to this package, since only then is it known which files it depends on.
    """
    if setting("DISABLE_JIT"):
        warn_once("NUMBA_DISABLE_JIT is set, but surfrbf's kernels give wrong results unless they are compiled")
        return function
    compiled, module = compile_lazily(function, for_python=True), function.__module__ or ""
    if fingerprint := SOURCES.fingerprint(module):
        identity = f"{module} {function.__qualname__} {function.__code__.co_firstlineno} {fingerprint}"
        attach_store(compiled, KernelStore(f"{module}.{function.__name__.strip('<>')}", identity))
    return compiled


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return compile_lazily(function, for_python=False)


def inline(function: Function) -> Function:
    """Compile a step so short that a call would cost more than its work."""
    return compile_lazily(function, for_python=False, inline=True)
