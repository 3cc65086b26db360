"""Turns rows into points, so that Euclidean distance says how alike they are."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.core.summary import aligned
from surfrbf.stats.data.schema import Dataset, Schema

KINDS = {
    "auto": "predictors standardized, then weighted by their learned relevance (--scaling picks another)",
    "standard": "predictors standardized",
    "none": "in the units of the data",
}
WIDTH_RANGE = 1e-30, 1e30  # Squared distances in such widths stay finite.
_LONG_TAILED = 8.0  # Kurtosis: a normal column has 3, and an exponential one 9.
_MOST_LISTED = 20


@dataclass(frozen=True)
class Scaling:
    """One entry for each feature. A factor becomes indicators, each multiplied by its relevance."""

    centers: Floats
    bends: Floats  # Farther than this from its center, a column counts logarithmically. 0 leaves it straight.
    units: Floats
    relevance: Floats

    def place(self, schema: Schema, values: Floats) -> Floats:
        """(n, encoded columns) points."""
        points = schema.encode(_bent(values - self.centers, self.bends), standardize=False)
        points *= (self.relevance / self.units)[[feature for feature, _ in schema.encoded_columns()]]
        return points

    def stretch(self, values: Floats) -> Floats:
        """(n, features): how far a point moves for one unit of each numeric predictor."""
        beyond = (values - self.centers) / np.where(self.bends > 0, self.bends, np.inf)
        return self.relevance / self.units / np.hypot(1, beyond)

    def describe(self, schema: Schema, name: str | None, width: float = 1.0) -> tuple[list[dict], list[str]]:
        """Facts and lines on each predictor. Under `name` stands `width` in the predictor's own units."""
        facts: list[dict] = [
            {"name": feature.name, "relevance": float(relevance), "long_tailed": bool(bend)}
            | ({name: None if feature.levels else float(width * unit / relevance)} if name else {})
            for feature, relevance, bend, unit in zip(
                schema.features, self.relevance, self.bends, self.units, strict=True
            )
        ]
        keys = ["relevance", *([name] if name else [])]
        rows = [
            [fact["name"], *(fact[key] for key in keys), "long tails drawn in" if fact["long_tailed"] else ""]
            for fact in sorted(facts, key=lambda fact: -fact["relevance"])
        ]
        rest = [f"and {len(rows) - _MOST_LISTED} more"] if len(rows) > _MOST_LISTED else []
        return facts, aligned(["Predictor", *keys, ""], rows[:_MOST_LISTED]) + rest


def plain_scaling(data: Dataset, standardize: bool, bend: bool = False) -> Scaling:
    """With every predictor equally relevant."""
    count = len(data.schema.features)
    centers, bends, units = np.zeros(count), np.zeros(count), np.ones(count)
    for index, (feature, column) in enumerate(zip(data.schema.features, data.values.T, strict=True)):
        if feature.levels is not None:
            continue
        centers[index], units[index] = feature.mean, feature.deviation if standardize else 1.0
        if bend and np.mean(np.square(np.square((column - feature.mean) / feature.deviation))) > _LONG_TAILED:
            centers[index] = np.median(column)
            offsets = column - centers[index]
            bends[index] = np.median(np.abs(offsets[offsets != 0]))
            units[index] = _bent(offsets[:, None], bends[index : index + 1]).std()
    return Scaling(centers, bends, units, np.ones(count))


def scaling_choice(kind: str) -> str:
    return f"Distance: {KINDS[kind]}"


def squared_distances(queries: Floats, points: Floats) -> Floats:
    """(queries, points), by one matrix product."""
    left = np.column_stack([queries, np.square(queries).sum(axis=1), np.ones(len(queries), queries.dtype)])
    right = np.column_stack([-2 * points, np.ones(len(points), points.dtype), np.square(points).sum(axis=1)])
    squares = left @ right.T
    return np.maximum(squares, 0, out=squares)


def _bent(offsets: Floats, bends: Floats) -> Floats:
    """In place."""
    for index in np.flatnonzero(bends):
        offsets[:, index] = bends[index] * np.arcsinh(offsets[:, index] / bends[index])
    return offsets
