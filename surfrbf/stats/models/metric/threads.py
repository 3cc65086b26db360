"""Threads for work that is made of many matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  # Its BLAS must be loaded before the libraries are listed.
from threadpoolctl import ThreadpoolController

from surfrbf.compute.threads import using_threads

_libraries = cache(ThreadpoolController)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Use our thread pool, and one BLAS thread. Two pools would compete for the cores, and run up to 5 times slower."""
    with using_threads(), _libraries().limit(limits=1, user_api="blas"):
        yield
