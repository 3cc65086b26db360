"""Measures the models of `surfrbf stats`, with no options.

    python scripts/benchmark_models.py errors FOLDER    held-out error, beside scikit-learn's nearest model
    python scripts/benchmark_models.py scale            time and peak memory of each command on 100,000 rows

FOLDER holds reference/{friedman1,concrete}_{train,test}.csv and data/{vowel,pima,spam}.csv. The last three are split
at random, 70% to train, and the accuracy is the mean over the splits.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets, linear_model, neighbors, svm, tree
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from surfrbf import stats
from surfrbf.errors import InputError
from surfrbf.stats.core.registry import MODELS

STOPWATCH = [sys.executable, Path(__file__).resolve().with_name("bench") / "stopwatch.py"]
STATS = [sys.executable, "-m", "surfrbf", "stats"]
COMMANDS = ("gam", "rbf", "kernel", "knn", "kde", "mars", "tree", "sparse")
REGRESSIONS = ("friedman1", "concrete")
CLASSIFICATIONS = ("vowel", "pima", "spam")


def ours(command: str, classify: bool) -> BaseEstimator | None:
    names = [name for model in MODELS if model.command == command for name in model.estimators]
    return next((getattr(stats, name)() for name in names if name.endswith("Classifier") == classify), None)


def peer(command: str, classify: bool, columns: int) -> BaseEstimator:
    """On standardized columns, and tuned by 5-fold cross-validation."""
    if command == "rbf":
        grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / columns}
        model = GridSearchCV(svm.SVC() if classify else svm.SVR(), grid)
    elif command in ("kernel", "kde", "knn"):
        kind = neighbors.KNeighborsClassifier if classify else neighbors.KNeighborsRegressor
        weights = "uniform" if command == "knn" else "distance"
        model = GridSearchCV(kind(weights=weights), {"n_neighbors": [1, 3, 5, 9, 15, 25, 45]})
    elif command == "tree":
        kind = tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor
        alphas = np.geomspace(1e-4, 0.03, 8) * (1 if classify else 100)
        model = GridSearchCV(kind(random_state=0), {"ccp_alpha": alphas})
    else:
        logistic = GridSearchCV(linear_model.LogisticRegression(max_iter=300), {"C": np.geomspace(0.1, 100, 4)})
        model = make_pipeline(SplineTransformer(), logistic if classify else linear_model.RidgeCV())
    return make_pipeline(StandardScaler(), model)


def splits(folder: Path, name: str, count: int) -> Iterator[list[pd.DataFrame]]:
    """Tables to train and to test on, whose last column is the response."""
    if name in REGRESSIONS:
        yield [pd.read_csv(folder / f"reference/{name}_{part}.csv") for part in ("train", "test")]
        return
    table = pd.read_csv(folder / f"data/{name}.csv").drop(columns="speaker", errors="ignore")
    for seed in range(count):
        yield train_test_split(table, test_size=0.3, random_state=seed, stratify=table.iloc[:, -1])


def held_out(model: BaseEstimator, parts: list[list[pd.DataFrame]], classify: bool) -> str:
    scores = []
    for train, test in parts:
        predicted = model.fit(train.iloc[:, :-1], train.iloc[:, -1]).predict(test.iloc[:, :-1])
        truth = test.iloc[:, -1].to_numpy()
        scores.append(np.mean(predicted == truth) if classify else np.sqrt(np.mean((predicted - truth) ** 2)))
    return f"{100 * np.mean(scores):.1f}" if classify else f"{np.mean(scores):.2f}"


def errors(folder: Path, commands: list[str], count: int) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Command |", " | ".join(REGRESSIONS + CLASSIFICATIONS), "|")
    for command in commands:
        cells = []
        for name in REGRESSIONS + CLASSIFICATIONS:
            parts, classify = list(splits(folder, name, count)), name in CLASSIFICATIONS
            model, rival = ours(command, classify), peer(command, classify, parts[0][0].shape[1] - 1)
            try:
                cells.append(
                    f"{held_out(model, parts, classify)} ({held_out(rival, parts, classify)})" if model else ""
                )
            except InputError:  # Too many classes for this model.
                cells.append("")
        print(f"| `{command}` |", " | ".join(cells), "|", flush=True)


def cost(*words: object) -> dict:
    return json.loads(subprocess.run([*STOPWATCH, *STATS, *map(str, words)], check=True, stdout=subprocess.PIPE).stdout)


def scale(rows: int, columns: int, commands: list[str], folder: Path) -> None:
    """On Friedman's first function; for classes, whether it is above its median."""
    x, y = datasets.make_friedman1(rows, columns, noise=1, random_state=0)
    table = pd.DataFrame(x).add_prefix("x")
    for name, response in (("numbers", y), ("classes", np.where(y > np.median(y), "high", "low"))):
        table.assign(y=response).to_csv(folder / f"{name}.csv", index=False, float_format="%.6f")
    print("| Command | Regression, s | Classification, s | Predict as many rows, s | Peak, MB |")
    for command in commands:
        model, extra = folder / "model.json", ["--predictors", "x0"] if command == "spline" else []
        names = ("classes",) if command == "kde" else ("numbers", "classes")
        costs = {name: cost(command, folder / f"{name}.csv", *extra, "-q", "-o", model) for name in names}
        costs["predict"] = cost("predict", model, folder / "classes.csv", "-q", "-o", folder / "out.csv")
        cells = [f"{costs[name]['seconds']:.1f}" if name in costs else "" for name in ("numbers", "classes", "predict")]
        peak = max(each["MB"] for each in costs.values())
        print(f"| `{command}` |", " | ".join(cells), f"| {peak:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["errors", "scale"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--commands", nargs="+")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=10)
    given = parser.parse_args()
    if given.measure == "scale":
        with tempfile.TemporaryDirectory() as folder:
            scale(given.rows, given.columns, given.commands or ["spline", *COMMANDS], Path(folder))
    elif given.folder:
        errors(given.folder, given.commands or list(COMMANDS), given.splits)
    else:
        parser.error("errors needs FOLDER")


if __name__ == "__main__":
    main()
