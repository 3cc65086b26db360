"""Named arrays in an uncompressed .npz file, read without trusting what it says about itself."""

import warnings
import zipfile
from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from surfrbf.compute.store import Store
from surfrbf.errors import InputError, OutputError
from surfrbf.io.output import replacing

_PART = 1 << 20  # Values to read at once.
_ZIP_MAGIC = b"PK\x03\x04"


def write_archive(path: str | Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Whole or not at all. The same arrays give the same bytes."""
    with replacing(path) as stream:
        np.savez(stream, **arrays)  # type: ignore[arg-type]


def read_archive(path: Path, names: Collection[str], store: Store) -> dict[str, np.ndarray]:
    """Those of the named arrays that the file has; none if it is no archive. No array is larger than the file."""
    with path.open("rb") as stream:
        if stream.read(len(_ZIP_MAGIC)) != _ZIP_MAGIC:
            return {}
        try:
            with zipfile.ZipFile(stream) as archive:
                return {
                    name: _read_member(archive, member, path.stat().st_size, store)
                    for member in archive.infolist()
                    if (name := _name(archive, member)) in names
                }
        except (MemoryError, OutputError):
            raise
        except Exception as error:  # zipfile and NumPy's header parser have a dozen ways to say it.
            raise InputError("the file is damaged or cut short") from error


def _name(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> str:
    """Names are outside the checksums, and damage to one, or to the length of a comment, would hide an array."""
    archive.open(member).close()  # Compares the name with its second copy.
    if member.comment:
        raise ValueError("an array has a comment")
    return member.filename.removesuffix(".npy")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, room: int, store: Store) -> np.ndarray:
    if member.compress_type != zipfile.ZIP_STORED or member.compress_size > room:
        raise ValueError("an array is compressed, or larger than the file")
    with archive.open(member) as stream:
        with warnings.catch_warnings(action="error"):
            np.lib.format.read_magic(stream)
            shape, by_columns, kind = np.lib.format.read_array_header_1_0(stream)
        # Unlike numpy.load, this allocates nothing on the header's word, and cannot unpickle. The end checks the sum.
        parts = iter(lambda: stream.read(_PART * kind.itemsize), b"")
        values = store.joined(np.frombuffer(part, kind).copy() for part in chain([b""], parts))
    return np.asarray(values.reshape(shape, order="F" if by_columns else "C"), order="C")
