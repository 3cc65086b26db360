"""Compiled kernels on disk, in a cache that heals itself.

An entry is one file: a checksum, then the code. The checksum covers the key too, so a file that is damaged, or is
under another entry's name, reads as missing and gets replaced. There is no index for concurrent runs to disagree on.
"""

import hashlib
import logging
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from surfrbf.compute.numba_internals import setting

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_NAME_DIGITS = 32  # Of the key's digest. Keys that shared a name would only replace each other.
_INSTALLATION = Path(__file__).parent.parent / "__pycache__"
_PRIVATE = 0o700


@dataclass(frozen=True)
class KernelStore:
    """The entries of one kernel."""

    name: str  # Starts the names of its files, for people.
    identity: str  # Differs for another kernel, and for another version of this one's source.

    def load(self, variant: str) -> bytes | None:
        """The code exactly as it was saved, or else None."""
        key = self._key(variant)
        with suppress(OSError):
            path = self._path(key)
            content = path.read_bytes() if path.is_file() else b""
            checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _checksum(key, code):
                return code
        warn_once("compiling for this processor; later runs skip this")
        return None

    def save(self, variant: str, code: bytes) -> None:
        """Keep the code if the disk allows it."""
        key = self._key(variant)
        _folder.cache_clear()  # It may have been deleted since it was chosen.
        try:
            _replace(self._path(key), _checksum(key, code) + code)
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            warn_once(f"cannot keep compiled code ({cause}), so the next run will be compiling again")

    def _key(self, variant: str) -> bytes:
        return hashlib.sha256(repr((self.identity, variant)).encode()).digest()

    def _path(self, key: bytes) -> Path:
        return _folder(setting("CACHE_DIR")) / f"{self.name}-{key.hex()[:_NAME_DIGITS]}.kernel"


def _checksum(key: bytes, code: bytes) -> bytes:
    return hashlib.sha256(key + code).digest()


def _replace(path: Path, content: bytes) -> None:
    """Other runs see the old file or the new one. A crash may leave half of one, which the checksum catches."""
    scratch = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        scratch.write_bytes(content)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)  # This leaves a symbolic link alone, for the rename to replace.
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@cache
def _folder(users_choice: str) -> Path:
    """The first writable folder of: numba's setting, the user's cache, the installation, and the temporary folder."""
    folders = [Path(users_choice) / "surfrbf"] if users_choice else []
    with suppress(OSError, RuntimeError):  # A user may have no home.
        folders.append(platformdirs.user_cache_path("surfrbf"))
    for folder in (*folders, _INSTALLATION):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK | os.X_OK):
                return folder.absolute()
    if hasattr(os, "getuid"):  # Cached code gets run, so in a shared place the folder must be this user's alone.
        folder = Path(tempfile.gettempdir()) / f"surfrbf-{os.getuid()}"
        folder.mkdir(mode=_PRIVATE, exist_ok=True)
        status = folder.lstat()
        if (status.st_uid, status.st_mode) == (os.getuid(), stat.S_IFDIR | _PRIVATE):
            return folder
    raise OSError("no writable folder")


@cache
def warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
