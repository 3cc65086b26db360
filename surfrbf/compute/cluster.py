"""Runs jobs on a Dask cluster. Arrays of the store travel as their place in a file, which each worker maps."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from surfrbf.compute.executor import Executor, in_order
from surfrbf.compute.files import map_array, map_of
from surfrbf.compute.maps import live_maps
from surfrbf.compute.threads import Result, using_threads
from surfrbf.errors import OptionError, SurfrbfError

log = logging.getLogger(__name__)

_PATIENCE = 10  # Seconds to wait for the scheduler to answer.
_AHEAD = 3  # Jobs for each of the workers' threads: results are taken in order, and wait on the workers until then.


@dataclass(frozen=True)
class _Place:
    path: str
    kind: np.dtype
    shape: tuple[int, ...]
    offset: int


@dataclass
class DaskExecutor(Executor):
    client: Any
    address: str
    folder: Path
    threads: int | None

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        for each in live_maps():
            if each.path.startswith(str(self.folder)):
                each.flush()  # Other machines see only what has reached the file.
        to_place = partial(_to_place, self.folder)
        call = partial(_run, version("surfrbf"), self.threads, function)
        futures = (self.client.submit(partial(call, _swapped(job, to_place)), pure=False) for job in jobs)
        with _explained(self.address):
            for result in in_order(futures, _AHEAD * max(sum(self.client.nthreads().values()), 1)):
                yield _swapped(result, _writable)


@contextmanager
def connected(address: str, folder: Path, threads: int | None) -> Iterator[DaskExecutor]:
    """The cluster of a scheduler, for jobs on the files in `folder`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise OptionError("--scheduler needs Dask: pip install 'surfrbf[cluster]'") from error
    for name in ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # Their failures come as exceptions too.
    try:
        client = Client(address=address, timeout=_PATIENCE, set_as_default=False, direct_to_workers=True)
    except (OSError, TypeError, ValueError) as error:
        raise OptionError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        if not client.nthreads():
            log.warning("waiting for a worker to join %s", address)
        yield DaskExecutor(client, address, folder, threads)


def _run(wanted: str, threads: int | None, function: Callable[..., Result], job: tuple) -> Result:
    if version("surfrbf") != wanted:
        raise SurfrbfError(f"a worker has surfrbf {version('surfrbf')}, and this machine {wanted}")
    try:
        arguments = _swapped(job, partial(_from_place, cache(map_array)))
    except OSError as error:
        raise SurfrbfError(
            f"a worker cannot open {error.filename}: {error.strerror}; --scratch must name a folder that all share"
        ) from error
    with using_threads(threads):
        return function(*arguments)


def _swapped(value: Any, swap: Callable[[Any], Any]) -> Any:  # noqa: ANN401
    """A copy of nested tuples, dictionaries and data classes, with each array or place in them swapped."""
    if isinstance(value, np.ndarray | _Place):
        return swap(value)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_swapped(item, swap) for item in value)
    if isinstance(value, dict):
        return {name: _swapped(item, swap) for name, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _swapped(getattr(value, name), swap) for name in value.__dataclass_fields__})
    return value


def _to_place(folder: Path, array: np.ndarray) -> np.ndarray | _Place:
    if (mapped := map_of(array)) is None or Path(mapped.path).parent != folder or not array.flags.c_contiguous:
        return array
    return _Place(mapped.path, array.dtype, array.shape, array.ctypes.data - np.frombuffer(mapped, "u1").ctypes.data)


def _from_place(mapped: Callable[..., np.ndarray], value: np.ndarray | _Place) -> np.ndarray:
    return mapped(**vars(value)) if isinstance(value, _Place) else _writable(value)


def _writable(array: np.ndarray) -> np.ndarray:
    """Dask may deliver a view of its own buffer."""
    return np.require(array, requirements=["A", "W"])


@contextmanager
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    except (SurfrbfError, MemoryError):
        raise
    except Exception as error:  # Lost connections, killed workers and canceled jobs share no other class.
        raise SurfrbfError(f"{address}: the cluster failed: {type(error).__name__}: {error}") from error
