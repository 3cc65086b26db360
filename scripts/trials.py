"""Runs `surfrbf reconstruct` on fresh simulated scans of many kinds, and judges each mesh against the truth.

    python scripts/trials.py [KIND ...] [--seeds 0-4] [--meshes FOLDER] [--pictures] [-- OPTIONS FOR SURFRBF]

A seed draws the shape, its sizes, the damage and the pose. It needs the extra `bench`.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from zlib import crc32

import numpy as np
from bench.trials import judging
from bench.trials.attempt import attempt
from bench.trials.models import MESHES, STAND_INS
from bench.trials.objects import OBJECTS
from bench.trials.scenes import SCENES

KINDS = OBJECTS | SCENES
HEADER = (
    "kind                seed   points  seconds      cpu    kept    true   worst  volume  parts  triangles  verdict"
)


def line(kind: str, seed: int, row: dict) -> str:
    columns = "{points:8d} {seconds:8.2f} {cpu:8.2f} {kept:7.1%} {true:7.1%} {worst:7.1f} {volume:7.3f} {parts:6d}"
    figures = "" if "failed" in row else f"{columns.format(**row)} {row['triangles']:10d}"
    return f"{kind:19} {seed:4d} {figures}  {', '.join(row['faults']) or 'pass'}"


def table(passes: dict[str, list[bool]]) -> str:
    rows = passes | {"all": [passed for each in passes.values() for passed in each]}
    return "\n".join(
        ["kind                passes", *(f"{kind:19} {sum(each)} of {len(each)}" for kind, each in rows.items())]
    )


def seeds(text: str) -> range:
    first, _, last = text.partition("-")
    if not (chosen := range(int(first), int(last or first) + 1)):
        raise ValueError(text)
    return chosen


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=judging.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    models = ", ".join(f"{name}.ply" for name in STAND_INS)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"{', '.join(KINDS)} (default: all)")
    parser.add_argument("--seeds", type=seeds, default="0", metavar="FIRST-LAST", help="default: 0")
    parser.add_argument("--meshes", type=Path, metavar="FOLDER", help=f"with {models} (default: analytic shapes)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the clouds and meshes here")
    parser.add_argument("--pictures", action="store_true", help="also leave previews, by default in a new folder")
    return parser


def main() -> None:
    parser, split = make_parser(), [*sys.argv, "--"].index("--")
    options, extra = parser.parse_intermixed_args(sys.argv[1:split]), sys.argv[split + 1 :]
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"unknown kind: {', '.join(sorted(unknown))}")
    if options.meshes and (absent := [name for name in STAND_INS if not (options.meshes / f"{name}.ply").is_file()]):
        parser.error(f"{options.meshes} has no {absent[0]}.ply")
    MESHES.set(options.meshes)
    if options.pictures and not options.keep:
        options.keep = Path(tempfile.mkdtemp(prefix="surfrbf-trials-"))
        print(f"The pictures are in {options.keep}", file=sys.stderr)

    print(HEADER)
    passes = {kind: [] for kind in options.kinds or KINDS}
    for kind in passes:
        for seed in options.seeds:
            rng = np.random.default_rng([seed, crc32(kind.encode())])
            with tempfile.TemporaryDirectory() as scratch:
                stem = (options.keep or Path(scratch)) / f"{kind}-{seed}"
                stem.parent.mkdir(parents=True, exist_ok=True)
                preview = ["--preview", f"{stem}.png"] if options.pictures else []
                row = attempt(KINDS[kind](rng), rng, stem, preview + extra)
            passes[kind].append(not row["faults"])
            print(line(kind, seed, row), flush=True)
    print(f"\n{table(passes)}")


if __name__ == "__main__":
    main()
