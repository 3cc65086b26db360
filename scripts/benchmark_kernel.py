"""The rate of the r³ sum on one core, beside that of square roots alone, and the vector share of each hot kernel.

The instructions are counted in x86 assembly.
"""

import os
import re
import tempfile
import time
from collections.abc import Callable

import numpy as np

PACKETS, CENTERS = 200_000, 64


def rate(function: Callable[[], float]) -> float:
    """Billions of terms a second, at best."""
    times = []
    for _ in range(10):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return PACKETS * CENTERS * 16 / min(times) / 1e9


def report_rates() -> None:
    import numba

    from surfrbf.compute.lanes import ramp, splat, sqrt, total
    from surfrbf.rbf.field import Field, block_value
    from surfrbf.space.octree import assemble

    @numba.njit(fastmath={"contract"})
    def sums(field: Field) -> float:
        result = splat(0.0)
        for packet in range(PACKETS):
            result += block_value(field, 0, (ramp(), ramp() + packet, ramp()))
        return total(result)

    @numba.njit
    def roots(values: np.ndarray) -> float:
        result = splat(0.0)
        for packet in range(PACKETS):
            for at in range(CENTERS):
                result += sqrt(ramp() + packet + values[at])
        return total(result)

    centers = np.random.default_rng(0).random((CENTERS, 4), np.float32)
    field = Field(assemble(2.0, np.zeros(1, bool)), centers[:1], np.array([[0, CENTERS]]), centers)
    print(f"r³ terms      {rate(lambda: sums(field)):5.1f} billion a second")
    print(f"square roots  {rate(lambda: roots(centers.ravel())):5.1f} billion a second")


def report_instructions() -> None:
    from shapes import SHAPES

    from surfrbf import reconstruct
    from surfrbf.cloud import planes
    from surfrbf.mesh.extract import bricks, polish
    from surfrbf.rbf import fit
    from surfrbf.space import neighbors

    reconstruct(SHAPES["ball"].sample(2000)[0])
    for kernel in (neighbors._search, planes._fit, fit._fit_blocks, bricks._sample, polish._project):
        [code] = kernel.inspect_asm().values()
        found = re.findall(
            r"^\s*v?(?:add|sub|mul|div|sqrt|min|max|fn?m(?:add|sub)\d+)([ps])[sd]\s.*%([xyz]mm)", code, re.M
        )
        packed = [register for kind, register in found if kind == "p"]
        name = f"{kernel.py_func.__module__}.{kernel.__name__}"
        print(
            f"{name:34} {len(packed):4d} vector ({packed.count('zmm')} of 512 bits), {len(found) - len(packed)} scalar"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder  # Cached code has no assembly.
        report_rates()
        report_instructions()
