"""Fitted models to and from JSON files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from surfrbf.errors import InputError, SurfrbfError
from surfrbf.io.output import replacing
from surfrbf.stats.records import from_plain, to_plain
from surfrbf.stats.registry import ESTIMATORS, estimator_class
from surfrbf.stats.schema import Schema

if TYPE_CHECKING:
    from surfrbf.stats.estimator import Estimator

FORMAT, VERSION = "surfrbf-stats", 1


def save_model(model: "Estimator", path: str | Path) -> None:
    """Whole or not at all. Raises OutputError."""
    content = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(model).__name__,
        "parameters": model.get_params(),
        "labels": getattr(model, "classes_", None),
        "schema": model.schema_,
        "state": model.state_,
    }
    with replacing(path) as stream:
        stream.write(json.dumps(to_plain(content), allow_nan=False).encode() + b"\n")


def load_model(path: str | Path) -> Any:  # noqa: ANN401
    """The estimator that `save` or -o wrote. Raises InputError."""
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not a whole model file of `surfrbf stats`") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path}: is not a model file of `surfrbf stats`, which -o writes")
    if content.get("version") != VERSION or str(content.get("estimator")) not in ESTIMATORS:
        found = f"{content.get('estimator')!r} in version {content.get('version')!r}"
        raise InputError(f"{path}: holds {found}, which this surfrbf cannot read; upgrade it")
    try:
        return _restore(content)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, SurfrbfError) as error:
        raise InputError(f"{path}: the model is damaged ({error})") from error


def _restore(content: dict[str, Any]) -> "Estimator":
    model = estimator_class(content["estimator"])(**content["parameters"])
    model.schema_ = from_plain(Schema, content["schema"])
    model.state_ = from_plain(model.state_type, content["state"])
    if model.schema_.classes is not None:
        model.classes_ = np.array(content["labels"]).reshape(len(model.schema_.classes))
    # Parts that do not fit together show here, and not in the middle of a user's job.
    model._columns(np.reshape([[feature.low, feature.high] for feature in model.schema_.features], (-1, 2)).T)
    return model
