"""Tiny kernels through the whole layer, and a user's own numba beside them."""

import importlib
import pickle
import sys
from collections import namedtuple

import numba
import numpy as np
import pytest

from surfrbf.compute.jit import kernel

HEADER = "from surfrbf.compute.jit import kernel\n"
SCALING = {
    "main.py": HEADER + "from . import factors\n@kernel\ndef scale(x):\n    return x * factors.FACTOR\n",
    "factors.py": "FACTOR = 2\n",
}


def result_and_loads(function, *arguments):
    return function(*arguments), function.stats.cache_hits.total()


def test_a_second_start_loads_each_signature(start_toy, caplog):
    scale = start_toy(SCALING).scale
    assert (scale(3), scale(0.25)) == (6, 0.5)
    assert caplog.messages == ["compiling for this processor; later runs skip this"]
    assert result_and_loads(start_toy().scale, 0.25) == (0.5, 1)
    assert result_and_loads(start_toy().scale, 3) == (6, 1)


def test_only_an_edit_to_a_dependency_recompiles(start_toy):
    start_toy(SCALING).scale(3)
    assert result_and_loads(start_toy({"other.py": "X = 1"}).scale, 3) == (6, 1)
    assert result_and_loads(start_toy({"factors.py": "FACTOR = 5\n"}).scale, 3) == (15, 0)


def test_a_reload_neither_runs_nor_saves_stale_code(start_toy, write_toy):
    main = start_toy(SCALING)
    main.scale(3)
    write_toy({"main.py": SCALING["main.py"].replace("x *", "1 + x *"), "factors.py": "FACTOR = 10\n"})
    assert importlib.reload(main).scale(3) == 7  # The factor in memory is still the old one.
    assert start_toy().scale(3) == 31


def test_damaged_code_is_never_unpickled_and_heals(start_toy, cache_folder, monkeypatch):
    start_toy(SCALING).scale(3)
    [entry] = cache_folder.iterdir()
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)
    with monkeypatch.context() as patch:
        patch.setattr(pickle, "loads", lambda _: pytest.fail("unpickled"))
        assert result_and_loads(start_toy().scale, 3) == (6, 0)
    assert result_and_loads(start_toy().scale, 3) == (6, 1)


def test_named_tuples_are_told_apart_by_their_fields(start_toy):
    files = {"main.py": HEADER + "@kernel\ndef low(pair):\n    return pair.low\n"}
    assert start_toy(files).low(namedtuple("Pair", "low high")(1, 2)) == 1
    assert start_toy().low(namedtuple("Pair", "high low")(1, 2)) == 2


def test_closures_are_told_apart_by_their_values(start_toy):
    make = start_toy({"main.py": HEADER + "def make(n):\n    return kernel(lambda: n)\n"}).make
    assert [result_and_loads(make(n)) for n in (1, 2, 1)] == [(1, 0), (2, 0), (1, 1)]


def test_checking_bounds_does_not_load_unchecked_code(start_toy, monkeypatch):
    files, short = {"main.py": HEADER + "@kernel\ndef second(a):\n    return a[1]\n"}, np.arange(2)[:1]
    start_toy(files).second(short)
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        start_toy().second(short)


@pytest.mark.parametrize("decorator", [numba.njit, kernel])
def test_a_function_without_a_module_compiles_in_silence(decorator, cache_folder, caplog):
    names = {}
    exec("def twice(x):\n    return 2 * x", names)
    assert decorator(names["twice"])(4) == 8
    assert (caplog.messages, cache_folder.exists()) == ([], False)


def test_numbas_settings_are_never_written(start_toy, monkeypatch):
    """Not even for a moment, in which another thread could read them."""
    written = []

    class Watched(type(sys)):
        def __setattr__(self, name, value):
            written.append(name)
            super().__setattr__(name, value)

    numba.njit(lambda: 0)()  # Numba rereads its settings if the environment has changed.
    numba.config.__class__ = Watched
    try:
        start_toy(SCALING).scale(3)
    finally:
        object.__setattr__(numba.config, "__class__", type(sys))
    assert written == []


def test_a_users_arithmetic_is_not_fused_after_ours():
    """Numba compiles complex division as a helper, which it would share between the two."""
    divide = numba.njit(lambda a, b: a / b, error_model="numpy")
    assert kernel(lambda a, b: a / b)(4j, 2j) == divide(4j, 2j) == 2
    assert "contract" not in divide.inspect_llvm(divide.signatures[0])


def test_switching_the_compiler_off_gives_a_warning(start_toy, monkeypatch, caplog):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    start_toy(SCALING)
    assert "NUMBA_DISABLE_JIT" in caplog.text
