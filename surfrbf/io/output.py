"""Output files that are checked before the work starts, and that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from surfrbf.errors import OutputError


def check_output(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Raise OutputError if `path` cannot be written, or is one of the `inputs` under any name. Writes nothing."""
    with _explained(path):
        target = _target(path)
        if not target.parent.is_dir():
            raise OutputError(f"{path}: the folder {target.parent} does not exist")
        if target.exists():
            _check_replaceable(path, inputs)
        if not os.access(target.parent, os.W_OK | os.X_OK):
            raise OutputError(f"{path}: the folder {target.parent} is not writable")


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A binary stream that becomes the file `path` when the block ends without an exception.

    Any exception, Ctrl-C included, leaves the old file intact and no scratch file. An OSError becomes an OutputError.
    """
    check_output(path)
    target = _target(path)
    # Beside the target, because a rename is atomic only within one file system.
    scratch = target.with_name(f".surfrbf-{os.urandom(8).hex()}.tmp")
    with _explained(path):
        try:
            with scratch.open("xb") as stream:
                with suppress(OSError):  # There may be no old file, or no permissions on this file system.
                    scratch.chmod(target.stat().st_mode)
                yield stream
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def _target(path: str | Path) -> Path:
    """The file behind any symbolic links, which must survive the rename."""
    return Path(os.path.realpath(path))


def _check_replaceable(path: str | Path, inputs: Iterable[str | Path]) -> None:
    old = Path(path)
    if not old.is_file():
        raise OutputError(f"{path}: is a folder, not a file" if old.is_dir() else f"{path}: is not a regular file")
    for source in inputs:
        if os.access(source, os.F_OK) and old.samefile(source):
            raise OutputError(f"{path}: would overwrite the input {source}")
    if not os.access(old, os.W_OK):
        raise OutputError(f"{path}: the file is read-only")


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
