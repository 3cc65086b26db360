"""Makes an ordinary exception of a panic in a library that is written in Rust."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STANDARD_ERROR = 2
_one_at_a_time = threading.Lock()  # The descriptor belongs to the whole process.


class PanicError(Exception):
    """The library met something that it cannot handle."""


@contextmanager
def catching_panics() -> Iterator[None]:
    """Rust prints its own report of a panic, so standard error is muted meanwhile."""
    with _one_at_a_time, _muted():
        try:
            yield
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # PyO3 offers no way to import the class.
                raise
            raise PanicError(str(error)) from error


@contextmanager
def _muted() -> Iterator[None]:
    null = os.open(os.devnull, os.O_WRONLY)
    saved = os.dup(_STANDARD_ERROR)
    try:
        os.dup2(null, _STANDARD_ERROR)
        yield
    finally:
        os.dup2(saved, _STANDARD_ERROR)
        os.close(saved)
        os.close(null)
