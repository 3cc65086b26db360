"""Everything that surfrbf needs from numba beyond its documented interface.

No other module may use such parts. tests/compute/test_numba_internals.py checks each one, and pyproject.toml admits
only the releases of numba that pass it.
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Protocol, TypeAlias

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import caching, compiler, config, registry, serialize, sigutils

Context: TypeAlias = Any  # Numba's target context, which writes and loads machine code.
Dispatcher: TypeAlias = Any  # What numba.njit returns: a function, with one compiled body for each signature.
Signature: TypeAlias = Any
_Compiled: TypeAlias = Any  # One such body.

# Without `_nrt` nothing counts references, which otherwise costs more than the work of a short function.
OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}
# The settings of numba that change the machine code, beside the choice of processor.
CODE_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "USING_SVML")


class Store(Protocol):
    """Keeps the compiled bodies of one function. A variant is a text that tells them apart."""

    def load(self, variant: str) -> bytes | None: ...

    def save(self, variant: str, code: bytes) -> None: ...


def compile_lazily(function: Callable, *, for_python: bool, inline: bool = False) -> Dispatcher:
    """The function, to be compiled at its first call. Python can call it only if `for_python` is set."""
    njit: Any = numba.njit
    return njit(function, no_cpython_wrapper=not for_python, forceinline=inline, pipeline_class=_Compiler, **OPTIONS)


def attach_store(dispatcher: Dispatcher, store: Store) -> None:
    """Have a function look in `store` before it compiles, and put there what it compiles."""
    dispatcher._cache = _StoreCache(dispatcher.py_func, store)


def setting(name: str) -> object:
    """The present value of one of numba's settings, such as CACHE_DIR."""
    return getattr(config, name)


def processor() -> tuple[str, str, str]:
    """The system, the processor and its features that kernels are compiled for."""
    return registry.cpu_target.target_context.codegen().magic_tuple()


class _Compiler(compiler.Compiler):
    """Keeps the helpers that numba compiles for our code apart from those that it compiles for a user's.

    Numba reuses a helper, such as complex division, whatever options it was compiled with. Ours would bring fused
    arithmetic and missing reference counts into a user's functions.
    """

    helpers: ClassVar[dict] = {}

    def compile_extra(self, func: Callable) -> _Compiled:
        # The functions that numba compiles on the way copy the shared context. Its compiler lock is held throughout.
        shared = registry.cpu_target.target_context
        before = shared.cached_internal_func
        try:
            shared.cached_internal_func = self.state.targetctx.cached_internal_func = self.helpers
            return super().compile_extra(func)
        finally:
            shared.cached_internal_func = before


class _StoreCache(caching.NullCache):
    """Stands in for numba's disk cache, which loads whatever it finds and is placed through a global setting."""

    def __init__(self, function: Callable, store: Store) -> None:
        self.function, self.store = function, store

    def load_overload(self, sig: Signature, target_context: Context) -> object:
        code = self.store.load(self._variant(sig, target_context))
        if code is not None:
            # Numba would first refresh the context, which takes a third of a second. Compiling does that for itself,
            # and code without reference counting needs none of it to run.
            with suppress(Exception):  # Unpickling can raise anything, and compiling is always a way out.
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Signature, cres: _Compiled) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses that mean nothing to another process.
            return
        with suppress(pickle.PicklingError, TypeError):
            self.store.save(self._variant(sig, cres.target_context), serialize.dumps(cres._reduce()))

    def _variant(self, signature: Signature, context: Context) -> str:
        """All that decides the machine code, other than the source."""
        arguments, result = sigutils.normalize_signature(signature)
        return repr(
            (
                [part for kind in (*arguments, result) for part in _describe(kind)],
                [serialize.dumps(cell.cell_contents) for cell in self.function.__closure__ or ()],
                context.codegen().magic_tuple(),
                [setting(name) for name in CODE_SETTINGS],
                (sys.implementation.cache_tag, getattr(sys, "abiflags", "")),
                (numba.__version__, llvmlite.__version__, np.__version__),
            )
        )


def _describe(kind: types.Type | None) -> Iterator[str]:
    """A type in words. Numba's own name for a named tuple leaves out its module and the names of its fields."""
    yield str(kind)
    if isinstance(kind, types.NamedTuple | types.NamedUniTuple):
        yield f"{kind.instance_class.__module__} {kind.instance_class.__qualname__} {kind.fields}"
    if isinstance(kind, types.Tuple | types.UniTuple | types.NamedTuple | types.NamedUniTuple):
        for member in kind.types:
            yield from _describe(member)


def array_data(context: Context, builder: ir.IRBuilder, array: ir.Value, kind: types.Type) -> ir.Value:
    """The address of an array's first element."""
    return context.make_array(kind)(context, builder, array).data


def convert(context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type, to: types.Type) -> ir.Value:
    """A number as another type."""
    return context.cast(builder, value, kind, to)


def nothing(context: Context) -> ir.Value:
    """The result of a function that returns None."""
    return context.get_dummy_value()
