"""Files mapped into memory, and a way to keep their pages from piling up in this process."""

import ctypes
import mmap
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, Self
from weakref import WeakSet

from surfrbf.compute.memory import resident_memory

FOLIO = 1 << 16  # Bytes to write at once. The system caches a larger write as one unit, and one touch maps it all.
_MAPPING = 100e9  # Bytes a second: twice the rate at which two threads can map cached pages.
_LONGEST = 0.002  # Seconds between looks at the memory, however much is left.
_SHORTEST = 0.0002  # And however little.
_TRIMMING = 0.05  # Seconds between sweeps of the heap, which cost about a millisecond.
# glibc keeps up to 64 MB of freed arrays for each thread. Under a tight limit, it is told to return the larger ones.
_TIGHT, _RETURNED = 600_000_000, 1 << 20
_USUAL = 32 << 20  # glibc's own threshold rises to this. Once it has been set, it no longer adapts.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class FileMap(mmap.mmap):
    """All of a file, shared with every other process that maps it."""

    path: str
    waiting: list["_Deferred"]

    def __new__(cls, stream: BinaryIO, access: int) -> Self:
        made = super().__new__(cls, stream.fileno(), 0, access=access)
        made.path, made.waiting = stream.name, []
        with suppress(AttributeError, OSError):  # One touch would map 2 MB.
            made.madvise(mmap.MADV_NOHUGEPAGE)
        with _lock:
            _live.add(made)
        return made

    def __del__(self) -> None:
        self.close()  # Python would unmap it only after letting go of what is waiting for that.


class _Deferred:
    """An action that is taken when the last reference to it is gone."""

    def __init__(self, action: Callable[[], object]) -> None:
        self.action = action

    def __del__(self) -> None:
        self.action()


_live: WeakSet[FileMap] = WeakSet()
_lock = threading.Lock()


def once_unmapped(place: Path, action: Callable[[], object]) -> None:
    """Take the action as soon as no array maps this file, or a file in this folder. That may be at once."""
    deferred = _Deferred(action)
    for each in _maps_of(place):
        each.waiting.append(deferred)


def flush_maps(folder: Path) -> None:
    """Write the changed pages of the folder's files."""
    for each in _maps_of(folder):
        with suppress(ValueError):  # Another thread has just unmapped it.
            each.flush()


def _maps_of(place: Path) -> list[FileMap]:
    name = str(place)
    return [each for each in _live_maps() if each.path == name or each.path.startswith(name + os.sep)]


def _live_maps() -> list[FileMap]:
    with _lock:
        return list(_live)


@contextmanager
def shedding_pages(above: int, limit: int) -> Iterator[None]:
    """While the process holds more than `above` bytes, hand the maps' pages back to the system's cache.

    Nothing is lost: the next touch maps a page again. So any code can stream through a file of any size. The closer
    the `limit`, the more often this looks.
    """
    done, switching = threading.Event(), sys.getswitchinterval()

    def watch() -> None:
        held, trimmed = above, 0.0
        while not done.is_set():
            time.sleep(min(max((limit - held) / _MAPPING, _SHORTEST), _LONGEST))
            if (held := resident_memory()) > above:
                shed_pages()
                if (held := resident_memory()) > above and time.monotonic() > trimmed + _TRIMMING:
                    trimmed = time.monotonic()
                    if trim := _of_glibc("malloc_trim"):  # Small arrays that were freed between others stay otherwise.
                        trim(0)

    if hasattr(mmap, "MADV_DONTNEED"):
        threading.Thread(target=watch, daemon=True).start()
        sys.setswitchinterval(min(switching, (limit - above) / _MAPPING))  # The watch must get its turn.
    try:
        yield
    finally:
        done.set()
        sys.setswitchinterval(switching)


@contextmanager
def returning_freed_memory(limit: int) -> Iterator[None]:
    """If so many bytes are tight, have glibc give freed arrays back to the system until the block ends."""
    if limit >= _TIGHT or not (mallopt := _of_glibc("mallopt")):
        yield
        return

    def keep_below(size: int) -> None:
        mallopt(_M_MMAP_THRESHOLD, size)
        mallopt(_M_TRIM_THRESHOLD, 2 * size)  # The ratio that glibc keeps by itself.

    keep_below(_RETURNED)
    try:
        yield
    finally:
        keep_below(_USUAL)


@cache
def _of_glibc(name: str) -> Callable[..., int] | None:
    return getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None


def shed_pages() -> None:
    """Code that touches pages all over a file calls this as it goes, since it could outrun the watch."""
    for each in _live_maps():
        with suppress(ValueError):  # Another thread has just unmapped it.
            each.madvise(mmap.MADV_DONTNEED)
