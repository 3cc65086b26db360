"""Measures `surfrbf fit-gam`, with no options, on tables from a known model.

    python scripts/benchmark_gam.py speed                  beside mgcv's bam, if R has mgcv and data.table
    python scripts/benchmark_gam.py speed --table T.csv    on a table of your own
    python scripts/benchmark_gam.py bands                  coverage of 95% bands, and rejection of a null term

Time and peak memory are those of the whole process, reading included: the fastest of several runs, in turns.
RMSE is to the true linear predictor, on new rows.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from bench.additive import EFFECTS, FAMILIES, calibration, make_table

from surfrbf.stats import load_model

STOPWATCH = [sys.executable, Path(__file__).resolve().with_name("bench") / "stopwatch.py"]
FIT_GAM = [sys.executable, "-m", "surfrbf", "fit-gam"]
# mgcv at its fastest. Its arguments are the table, the family and, to predict, a new table and a file to write.
BAM = f"""
given <- commandArgs(TRUE); cores <- {os.cpu_count()}; suppressMessages(library(mgcv))
rows <- data.table::fread(given[1], data.table = FALSE, nThread = cores)
smooths <- sprintf("s(x%d, bs = 'cr', k = 10)", 1:{len(EFFECTS)})
fit <- bam(reformulate(smooths, "y"), given[2], rows, discrete = TRUE, nthreads = cores)
if (length(given) > 2) write(predict(fit, read.csv(given[3])), given[4], 1)
"""
LINKS = {"gaussian": lambda mean: mean, "binomial": lambda mean: np.log(mean / (1 - mean))}
NEW_ROWS = 20_000


def write_table(path: Path, table: dict[str, np.ndarray]) -> None:
    np.savetxt(path, np.column_stack(list(table.values())), "%.7g", ",", header=",".join(table), comments="")


def costs(commands: dict[str, list], runs: int) -> dict[str, dict]:
    def cost(command: list) -> dict:
        return json.loads(subprocess.run([*STOPWATCH, *command], check=True, stdout=subprocess.PIPE).stdout)

    turns = [{tool: cost(command) for tool, command in commands.items()} for _ in range(runs)]
    return {tool: min((turn[tool] for turn in turns), key=lambda each: each["seconds"]) for tool in commands}


def has_bam() -> bool:
    probe = ["Rscript", "-e", "library(mgcv); library(data.table)"]
    return bool(shutil.which("Rscript")) and not subprocess.run(probe, capture_output=True).returncode


def compare(rows: int, family: str, runs: int, folder: Path) -> None:
    data, new, model, script, answer = (folder / name for name in ("a.csv", "b.csv", "a.json", "bam.R", "eta.txt"))
    write_table(data, make_table(rows, family, 1)[0])
    table, truth = make_table(NEW_ROWS, family, 2)
    commands = {"surfrbf": [*FIT_GAM, data]}
    subprocess.run([*commands["surfrbf"], "-q", "-o", model], check=True)
    predicted = {"surfrbf": LINKS[family](load_model(model).predict_columns(table)["prediction"])}
    if has_bam():
        script.write_text(BAM)
        write_table(new, table)
        commands["bam"] = ["env", "OPENBLAS_NUM_THREADS=1", "Rscript", script, data, family]
        subprocess.run([*commands["bam"], new, answer], check=True)
        predicted["bam"] = np.loadtxt(answer)
    for tool, cost in costs(commands, runs).items():
        error = np.sqrt(np.mean((predicted[tool] - truth) ** 2))
        print(f"{family:9} {rows:9} {tool:8} {cost['seconds']:7.2f} {cost['MB']:6.0f} {error:7.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("speed", "bands"))
    parser.add_argument("--rows", type=int, nargs="+", help="(default: 10000 1000000 for speed, 1000 for bands)")
    parser.add_argument("--runs", type=int, help="(default: 3 for speed, 1000 for bands)")
    parser.add_argument("--family", choices=FAMILIES, help="only this one; speed has no poisson")
    parser.add_argument("--table", type=Path, help="time this table")
    options = parser.parse_args()
    if options.table:
        cost = costs({"surfrbf": [*FIT_GAM, options.table]}, options.runs or 3)["surfrbf"]
        print(f"{options.table.name}: {cost['seconds']:.2f} s, {cost['MB']:.0f} MB")
        return
    is_speed = options.what == "speed"
    families = [family for family in (LINKS if is_speed else FAMILIES) if options.family in (None, family)]
    print("family         rows", "tool     seconds     MB    RMSE" if is_speed else "predictions  effects  rejected")
    for rows in options.rows or ([10_000, 1_000_000] if is_speed else [1000]):
        for family in families:
            if is_speed:
                with tempfile.TemporaryDirectory() as folder:
                    compare(rows, family, options.runs or 3, Path(folder))
            else:
                shares = calibration(rows, family, options.runs or 1000).values()
                print("{:9} {:9} {:11.1%} {:8.1%} {:9.1%}".format(family, rows, *shares), flush=True)


if __name__ == "__main__":
    main()
