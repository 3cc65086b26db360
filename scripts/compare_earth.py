"""Compares `surfrbf stats mars` with R's earth at degree 2: compare_earth.py [TABLE.csv] [--rows N] [--splits N]

It times both whole processes on a simulated table. Given a numeric table whose last column is the response, it also
gives their mean held-out RMSE over random splits. Needs Rscript with earth and data.table.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from surfrbf.stats import MARSRegressor

STOPWATCH = Path(__file__).parent / "bench/stopwatch.py"
HELD_OUT = 0.25
TEST_ROWS = 10_000
# Arguments: nk or "default", then a training table, or pairs of a training and a test table, for which it prints RMSE.
EARTH = """
suppressMessages(library(earth))
given <- commandArgs(TRUE)
read <- function(path) as.matrix(data.table::fread(path))
for (at in seq(2, length(given), 2)) {
  train <- read(given[at]); last <- ncol(train)
  limit <- if (given[1] == "default") list() else list(nk = as.integer(given[1]))
  model <- do.call("earth", c(list(quote(train[, -last]), quote(train[, last]), degree = 2), limit))
  if (at < length(given)) {
    test <- read(given[at + 1])
    cat(sqrt(mean((predict(model, test[, -last]) - test[, last])^2)), "\\n")
  }
}
"""


def friedman(rows: int, seed: int) -> np.ndarray:
    """Friedman's first problem: ten predictors of which five matter, then the response, with noise of deviation 1."""
    rng = np.random.default_rng(seed)
    x = rng.random((10, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4] + rng.normal(size=rows)
    return np.vstack([x, y]).T.round(6)


def write(table: np.ndarray, path: Path) -> str:
    names = [*(f"x{index}" for index in range(1, table.shape[1])), "y"]
    np.savetxt(path, table, "%.10g", ",", header=",".join(names), comments="")
    return str(path)


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def errors(splits: list[tuple[np.ndarray, np.ndarray]], folder: Path, limits: list[str]) -> str:
    ours = [
        np.sqrt(np.mean((MARSRegressor().fit(train[:, :-1], train[:, -1]).predict(test[:, :-1]) - test[:, -1]) ** 2))
        for train, test in splits
    ]
    paths = [
        write(part, folder / f"{at}-{side}.csv") for at, pair in enumerate(splits) for side, part in enumerate(pair)
    ]
    means = {"surfrbf": np.mean(ours)}
    for limit in limits:
        printed = output_of("Rscript", str(folder / "earth.R"), limit, *paths)
        means[f"earth (nk {limit})"] = np.mean([float(word) for word in printed.split()])
    return ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())


def compare_speed(rows: int, repeats: int, folder: Path) -> None:
    train = friedman(rows, 0)
    path = write(train, folder / "long.csv")
    commands = {
        "surfrbf": [sys.executable, "-m", "surfrbf", "stats", "mars", path],
        "earth": ["Rscript", str(folder / "earth.R"), "default", path],
    }
    print(f"{rows:,} rows, RMSE on new rows: {errors([(train, friedman(TEST_ROWS, 1))], folder, ['default'])}")
    for name, command in commands.items():
        runs = [json.loads(output_of(sys.executable, str(STOPWATCH), *command)) for _ in range(repeats)]
        seconds, memory = (statistics.median(run[key] for run in runs) for key in ("seconds", "MB"))
        print(f"{name}: {seconds:.2f} s, {memory:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--rows", type=int, default=100_000, help="of the timed table; 0 skips it")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--splits", type=int, default=20, help="of TABLE, each holding out a quarter")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "earth.R").write_text(EARTH)
        if options.table:
            table = np.loadtxt(options.table, delimiter=",", skiprows=1)
            shuffled = [np.random.default_rng(seed).permutation(table) for seed in range(options.splits)]
            cut = round(HELD_OUT * len(table))
            splits = [(rows[cut:], rows[:cut]) for rows in shuffled]
            print(f"{options.table.name}, mean held-out RMSE: {errors(splits, folder, ['default', '61'])}")
        if options.rows:
            compare_speed(options.rows, options.repeats, folder)


if __name__ == "__main__":
    main()
