"""Threads for work that is made of many matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  # Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

from surfrbf.compute.threads import using_threads

_libraries = cache(ThreadpoolController)


@contextmanager
def own_threads() -> Iterator[None]:
    """Our threads, with one for BLAS. Its own would fight them for the cores, which takes up to five times as long."""
    with using_threads(), _libraries().limit(limits=1, user_api="blas"):
        yield
