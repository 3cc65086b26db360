"""The JSON file that holds a fitted model."""

import json
from pathlib import Path
from typing import Any

from surfrbf.errors import InputError
from surfrbf.io.output import replacing
from surfrbf.stats.core.records import to_plain
from surfrbf.stats.core.registry import ESTIMATORS

FORMAT, VERSION = "surfrbf-stats", 1


def write_model_file(parts: dict[str, Any], path: str | Path) -> None:
    """Whole or not at all. Raises OutputError."""
    content = to_plain({"format": FORMAT, "version": VERSION, **parts})
    with replacing(path) as stream:
        stream.write(json.dumps(content, allow_nan=False).encode() + b"\n")


def read_model_file(path: str | Path) -> dict[str, Any]:
    """The file's plain values, if this release knows its version and its estimator. Raises InputError."""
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
    return content
