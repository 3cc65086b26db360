"""Files mapped into memory, and a way to keep their pages from piling up in this process."""

import ctypes
import mmap
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Self
from weakref import WeakSet

_INTERVAL = 0.002  # Seconds: a scan of cached pages maps a few tens of megabytes in that time.
# glibc keeps up to 64 MB of freed arrays for each thread. Under a tight limit, it is told to return the larger ones.
_TIGHT, _RETURNED = 600_000_000, 1 << 20
_USUAL = 32 << 20  # glibc's own threshold rises to this. Once it has been set, it no longer adapts.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class FileMap(mmap.mmap):
    """All of a file, shared with every other process that maps it."""

    path: str

    def __new__(cls, stream: BinaryIO, access: int) -> Self:
        made = super().__new__(cls, stream.fileno(), 0, access=access)
        made.path = stream.name
        with suppress(AttributeError, OSError):  # One touch would map 2 MB.
            made.madvise(mmap.MADV_NOHUGEPAGE)
        with _lock:
            _live.add(made)
        return made


_live: WeakSet[FileMap] = WeakSet()
_lock = threading.Lock()


def live_maps() -> list[FileMap]:
    with _lock:
        return list(_live)


@contextmanager
def shedding_pages(above: int) -> Iterator[None]:
    """While the process holds more than so many bytes, hand the maps' pages back to the system's cache.

    Nothing is lost: the next touch maps a page again. So any code can stream through a file of any size.
    """
    import psutil

    process, done = psutil.Process(), threading.Event()

    def watch() -> None:
        while not done.wait(_INTERVAL):
            if process.memory_info().rss > above:
                _shed()

    if hasattr(mmap, "MADV_DONTNEED"):
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def returning_freed_memory(limit: int) -> Iterator[None]:
    """If so many bytes are tight, have glibc give freed arrays back to the system until the block ends."""
    if limit >= _TIGHT or sys.platform != "linux" or not (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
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


def _shed() -> None:
    for each in live_maps():
        each.madvise(mmap.MADV_DONTNEED)
