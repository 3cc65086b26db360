"""Work in tiles shares the process with its caller."""

import platform
import subprocess
import sys
from contextlib import nullcontext

import pytest

from surfrbf.compute import resources
from surfrbf.core.options import Options

pytestmark = pytest.mark.quick

# The allocator's settings belong to the whole process, so this runs in one of its own.
FREEING = """
import numpy as np
from surfrbf.compute.memory import resident_memory
from surfrbf.compute.resources import Resources
from surfrbf.core.options import Options

def is_returned():
    array = np.ones(2_000_000)
    held = resident_memory()
    del array
    return held - resident_memory() > 8_000_000

with Resources(Options(memory_limit="300MB")) as opened:
    opened.run(id, 10**7)
    print([is_returned() for _ in range(3)][-1])
print([is_returned() for _ in range(3)][-1])
"""


def test_the_callers_memory_comes_on_top_of_the_limit(monkeypatch, tmp_path):
    thresholds = []
    monkeypatch.setattr(resources, "shedding_pages", lambda above, _: nullcontext(thresholds.append(above)))
    for held in (50_000_000, 5_000_000_000):
        monkeypatch.setattr(resources, "resident_memory", lambda held=held: held)
        with resources.Resources(Options(memory_limit="300MB", scratch=tmp_path)) as opened:
            opened.run(id, 10**7)
    assert thresholds[0] < 300_000_000
    assert 5_000_000_000 < thresholds[1] < 5_300_000_000


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is told")
def test_freed_arrays_are_returned_only_during_the_work():
    done = subprocess.run([sys.executable, "-c", FREEING], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "False"]
