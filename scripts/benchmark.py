"""Runs `surfrbf reconstruct`, with no options, beside Open3D's Poisson, on clouds made from a known surface.

    pip install ".[bench]"
    python scripts/benchmark.py lattice sparse holes     a shape of shapes.py
    python scripts/benchmark.py statue.ply               any mesh file
    python scripts/benchmark.py models/                  each case on its own model, such as models/igea.ply

Time and peak memory are those of the whole process, reading and writing included, after a warm-up run of surfrbf.
Errors are two-sided distances from the true surface, in millionths of its diagonal; degrees are the normals' error.
A sound mesh faces outward and has the true surface's parts, Euler number, and open and tangled edges.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from bench.cases import CASES, Case
from bench.clouds import make_cloud
from bench.score import score
from bench.stopwatch import timed
from bench.surfaces import Surface, read_surface, shape_surface
from scanning import write_cloud
from shapes import SHAPES

PARTS = Path(__file__).resolve().with_name("bench")
TOOLS = ("surfrbf", "open3d")
HEADER = "case      tool       seconds     cpu     MB     mean    p99.9  degrees  triangles  sound"


@cache
def true_surface(name: str) -> Surface:
    return shape_surface(SHAPES[name]) if name in SHAPES else read_surface(Path(name))


def run(tool: str, case: Case, truth: Surface, cloud: Path) -> dict:
    """One tool's cost and score on one cloud, or the reason under "failed"."""
    mesh = cloud.with_suffix(f".{tool}.ply")
    if tool == "surfrbf":
        command = [sys.executable, "-m", "surfrbf", "reconstruct", cloud, "-o", mesh]
        subprocess.run(command, capture_output=True)
    else:
        command = [sys.executable, PARTS / "poisson.py", cloud, mesh, str(case.depth)]
    cost = timed(command, mesh)
    return cost if "failed" in cost else cost | score(read_surface(mesh), truth)


def line(row: dict) -> str:
    if "failed" in row:
        return "{case:9} {tool:10} failed: {failed}".format(**row)
    figures = "{seconds:7.2f} {cpu:7.2f} {MB:6.0f} {mean:8.1f} {p999:8.0f} {degrees:8.2f} {triangles:10d}"
    verdict = "yes" if row["sound"] else "no: {parts} parts, Euler {euler}, {open_edges} open, {tangled_edges} tangled"
    verdict += "" if row["outward"] else ", inside out"
    return f"{{case:9}} {{tool:10}} {figures}  {verdict}".format(**row)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("surface", help=f"a mesh file, a folder of the cases' models, or one of {', '.join(SHAPES)}")
    parser.add_argument("cases", nargs="*", metavar="case", help=f"{', '.join(CASES)} (default: all but large)")
    parser.add_argument("--only", choices=TOOLS, help="run one tool")
    parser.add_argument("--points", type=int, metavar="N", help="in place of each case's own number")
    parser.add_argument("--depth", type=int, metavar="N", help="in place of each case's own depth for Poisson")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the clouds and meshes here")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    names = options.cases or [name for name in CASES if name != "large"]
    if unknown := set(names) - set(CASES):
        parser.error(f"unknown case: {', '.join(sorted(unknown))}")
    models = Path(options.surface)
    try:
        truths = [true_surface(str(models / f"{CASES[n].model}.ply" if models.is_dir() else models)) for n in names]
    except ValueError as error:
        parser.error(str(error))

    print(HEADER)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, truth in zip(names, truths, strict=True):
            case, cloud = CASES[name], folder / f"{name}.ply"
            case = replace(case, points=options.points or case.points, depth=options.depth or case.depth)
            write_cloud(cloud, *make_cloud(truth, case))
            for tool in [options.only] if options.only else TOOLS:
                rows.append({"case": name, "tool": tool} | run(tool, case, truth, cloud))
                print(line(rows[-1]), flush=True)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
