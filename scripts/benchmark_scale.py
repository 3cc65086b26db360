"""Time and peak memory of `surfrbf reconstruct` as a scan grows.

    python scripts/benchmark_scale.py 50e3 500e3 5e6 50e6 --folder . -- --memory-limit 4GB

The scan is a bumpy ball with no normals, in random order, and noise of a tenth of its spacing. Options after `--` go to
surfrbf. The error is the vertices' mean distance from the true surface, in spacings. The folder needs about 500 bytes
for each point.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scanning import cloud_header
from shapes import unit

STOPWATCH = Path(__file__).resolve().with_name("bench") / "stopwatch.py"
NOISE = 0.1
CHUNK = 1_000_000


def radius(directions: np.ndarray) -> np.ndarray:
    return 1 + 0.05 * np.prod(np.sin(6 * directions), axis=1)


def spacing(count: int) -> float:
    return float(np.sqrt(4 * np.pi / count))


def write_scan(path: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as stream:
        stream.write(cloud_header(count, [("x y z", "float")]))
        for start in range(0, count, CHUNK):
            directions = unit(rng.normal(size=(min(CHUNK, count - start), 3)))
            lengths = radius(directions) + rng.normal(0, NOISE * spacing(count), len(directions))
            stream.write((directions * lengths[:, None]).astype("<f4").tobytes())


def inspect(mesh: Path) -> tuple[int, int, float]:
    """The triangles, the Euler number if the mesh is closed, and the mean error of some of the vertices."""
    with mesh.open("rb") as stream:
        header = b"".join(iter(stream.readline, b"end_header\n")).decode()
        offset = stream.tell()
    vertices, faces = (int(line.split()[-1]) for line in header.splitlines() if line.startswith("element"))
    kind = [("position", "<f8" if "double" in header else "<f4", 3), ("normal", "<f4", 3)]
    some = np.memmap(mesh, kind, "r", offset, vertices)["position"][:: 1 + vertices // 100_000].astype(float)
    return faces, vertices - faces // 2, float(np.abs(np.linalg.norm(some, axis=1) - radius(unit(some))).mean())


def main() -> None:
    words = [*sys.argv[1:], "--"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("counts", nargs="+", type=lambda text: int(float(text)), metavar="POINTS")
    parser.add_argument("--folder", type=Path, help="for the scan, the mesh and the scratch files")
    options, extra = parser.parse_args(words[: words.index("--")]), words[words.index("--") + 1 : -1]
    print("    points  seconds      cpu     MB   triangles  Euler   error")
    for count in options.counts:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            scan, mesh = Path(folder) / "scan.ply", Path(folder) / "mesh.ply"
            write_scan(scan, count)
            command = [sys.executable, STOPWATCH, sys.executable, "-m", "surfrbf", "reconstruct", scan, "-o", mesh]
            cost = json.loads(subprocess.run([*command, "-q", *extra], stdout=subprocess.PIPE, check=True).stdout)
            faces, euler, error = inspect(mesh)
        figures = "{seconds:8.2f} {cpu:8.2f} {MB:6.0f}".format(**cost)
        print(f"{count:10d} {figures} {faces:11d} {euler:6d} {error / spacing(count):7.4f}", flush=True)


if __name__ == "__main__":
    main()
