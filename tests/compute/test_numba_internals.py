"""Each private part of numba that surfrbf relies on."""

import inspect
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import numba
import numpy as np
import pytest

import surfrbf

CHANGED = (
    f"numba {numba.__version__} has changed a private part. Adapt surfrbf/compute/numba_internals.py, "
    "or keep this release out with the ceiling in pyproject.toml. The part: "
)
PARAMETERS = {
    "caching.NullCache.load_overload": "self sig target_context",
    "caching.NullCache.save_overload": "self sig cres",
    "compiler.CompileResult._reduce": "self",
    "compiler.Compiler.compile_extra": "self func",
    "serialize.dumps": "obj",
    "sigutils.normalize_signature": "sig",
    "codegen.JITCPUCodegen.magic_tuple": "self",
    "base.BaseContext.make_array": "self typ",
    "base.BaseContext.cast": "self builder val fromty toty",
    "base.BaseContext.get_dummy_value": "self",
}
PRIVATE = re.compile(
    r"numba\.(?!extending\b|njit\b|types\b)\w|from numba import (?!types$)|\b_nrt\b|\._cache\b|no_c\w+_wrapper"
    r"|forceinline|\bcontext\.(?:make_array|cast|get_dummy_value)\b",
    re.MULTILINE,
)


@pytest.fixture
def internals():
    try:
        from surfrbf.compute import numba_internals
    except (ImportError, AttributeError) as error:
        pytest.fail(f"{CHANGED}{error}")
    return numba_internals


def look_up(name, owner):
    try:
        return attrgetter(name)(owner)
    except AttributeError:
        pytest.fail(CHANGED + name)


@pytest.mark.parametrize("name", PARAMETERS)
def test_functions(name):
    assert " ".join(inspect.signature(look_up(name, numba.core)).parameters) == PARAMETERS[name], CHANGED + name


def test_settings(internals):
    for name in (*internals.CODE_SETTINGS, "CACHE_DIR", "DISABLE_JIT"):
        look_up(name, numba.config)


def test_the_table_of_helpers():
    look_up("registry.cpu_target.target_context.cached_internal_func", numba.core)


def test_options(internals):
    for name in (*internals.OPTIONS, "no_cpython_wrapper", "forceinline"):
        look_up(name, numba.core.cpu.CPUTargetOptions)
    first = internals.compile_lazily(lambda array: array[0], for_python=True)
    first(np.zeros(1))
    assert "NRT_" not in first.inspect_llvm(first.signatures[0]), CHANGED + "_nrt=False still counts references"


ROUND_TRIP = """
import sys
import numpy as np
from numba.core import cpu
from surfrbf.compute.numba_internals import attach_store, compile_lazily

class Pipes:
    def load(self, variant):
        return sys.stdin.buffer.read() or None
    def save(self, variant, code):
        sys.stdout.buffer.write(code)

first = compile_lazily(lambda array: array[0], for_python=True)
attach_store(first, Pipes())
if sys.argv[1] == "load":
    cpu.CPUContext.load_additional_registries = lambda _: sys.exit("the compiler was set up")
assert first(np.arange(7, 9)) == 7
"""


def test_another_process_runs_saved_code_without_setting_up_the_compiler():
    code = b""
    for stage in ("save", "load"):
        done = subprocess.run([sys.executable, "-c", ROUND_TRIP, stage], input=code, capture_output=True)
        assert done.returncode == 0, f"{CHANGED}the {stage} of compiled code\n{done.stderr.decode()}"
        code = done.stdout


def test_no_other_module_uses_private_parts():
    paths = Path(surfrbf.__file__).parent.rglob("*.py")
    assert [path.name for path in paths if PRIVATE.search(path.read_text())] == ["numba_internals.py"]
