"""The JSON file that holds a fitted model."""

import hashlib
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
    content["checksum"] = _checksum(content)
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
    if "checksum" in content and content.pop("checksum") != _checksum(content):  # The first release wrote none.
        raise InputError(f'{path}: the model is damaged, or was edited without removing its "checksum"')
    return content


def _checksum(content: dict[str, Any]) -> str:
    """It notices a changed digit, but no change of layout: spaces, the order of keys, or 1 for 1.0."""
    values = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
