"""The error of predictions for rows that were held out."""

from dataclasses import dataclass

import numpy as np

from surfrbf.core.arrays import Floats, Ints
from surfrbf.stats.data.schema import Dataset


@dataclass(frozen=True)
class Validation:
    method: str
    rows: int
    squared_error: float  # The mean; for classes, that of the probabilities, summed (the Brier score).
    accuracy: float | None

    def facts(self) -> dict[str, object]:
        shared = {"validation": self.method, "validation_rows": self.rows}
        if self.accuracy is None:
            return shared | {"cv_rmse": self.squared_error**0.5}
        return shared | {"cv_accuracy": self.accuracy, "cv_brier": self.squared_error}

    def __str__(self) -> str:
        if self.accuracy is None:
            figures = f"RMSE {self.squared_error**0.5:.4g}"
        else:
            figures = f"accuracy {self.accuracy:.1%}, Brier score {self.squared_error:.4g}"
        return f"Cross-validated {figures} ({self.method}, {self.rows:,} rows)"


def targets_of(data: Dataset, rows: Ints | slice = slice(None)) -> Floats:
    """(rows, 1) responses, or (rows, classes) indicators."""
    response = data.response[rows, None]
    return (response == np.arange(len(data.schema.classes))).astype(np.float64) if data.schema.classes else response


def validate(method: str, predicted: Floats, targets: Floats) -> Validation:
    """Both arrays are shaped as by `targets_of`."""
    hits = predicted.argmax(axis=1) == targets.argmax(axis=1)
    error = float(np.square(predicted - targets).sum(axis=1).mean())
    return Validation(method, len(targets), error, float(hits.mean()) if targets.shape[1] > 1 else None)
