"""Runs jobs on a Dask cluster. Arrays of the store travel as their place in a file, which each worker maps."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, is_dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from surfrbf.compute.cluster_checks import Inspector
from surfrbf.compute.executor import Executor, in_order
from surfrbf.compute.files import map_array, map_of
from surfrbf.compute.installation import Installation, installation, require_same
from surfrbf.compute.maps import flush_maps
from surfrbf.compute.threads import Result, using_threads
from surfrbf.errors import OptionError, SurfrbfError

log = logging.getLogger(__name__)

_PATIENCE = 10  # Seconds to wait for the scheduler to answer.
_RECHECK = 2  # Seconds to wait for a job, before looking whether a worker that cannot run it has joined.
_AHEAD = 3  # Jobs for each of the workers' threads: results are taken in order, and wait on the workers until then.


@dataclass(frozen=True)
class _Place:
    path: str
    kind: np.dtype
    shape: tuple[int, ...]
    offset: int


@dataclass(frozen=True)
class _Sealed:
    """A job that runs when it is unpickled, which is then all that a task does.

    A worker that lacks the job's code fails the task. If Dask itself did the unpickling, that worker would die.
    """

    call: Callable[[tuple], Any]
    job: tuple

    def __reduce__(self) -> tuple:
        return self.call, (self.job,)


@dataclass(frozen=True)
class _Watched:
    """A job's future. Dask waits forever for a worker that cannot read its job, so the wait is spent checking."""

    future: Any
    check: Callable[[], None]

    def result(self) -> Any:  # noqa: ANN401
        while not self.future.done():
            with suppress(TimeoutError):
                self.future.exception(_RECHECK)
            if not self.future.done():
                self.check()
        if self.future.status == "error":
            self.check()  # It names the cause better.
        return self.future.result()


@dataclass
class DaskExecutor(Executor):
    client: Any
    address: str
    folder: Path
    threads: int | None
    inspector: Inspector

    def map(self, function: Callable[..., Result], jobs: Iterable[tuple]) -> Iterator[Result]:
        flush_maps(self.folder)  # Other machines see only what has reached the file.
        to_place, call = partial(_to_place, self.folder), partial(_run, self.inspector.ours, self.threads, function)
        sealed = (pickle.dumps(_Sealed(call, _swapped(job, to_place)), pickle.HIGHEST_PROTOCOL) for job in jobs)
        futures = (self.client.submit(partial(pickle.loads, job), pure=False) for job in sealed)
        with _explained(self.address):
            ahead = _AHEAD * max(self.inspector.threads(), 1)
            for result in in_order((_Watched(future, self.inspector.check) for future in futures), ahead):
                yield _swapped(result, _writable)


@contextmanager
def connected(address: str, folder: Path, threads: int | None) -> Iterator[DaskExecutor]:
    """The cluster of a scheduler, for jobs on the files in `folder`."""
    try:
        from distributed import Client
        from distributed.versions import VersionMismatchWarning
    except ImportError as error:
        raise OptionError("--scheduler needs Dask: pip install 'surfrbf[cluster]'") from error
    for name in ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # Their failures come as exceptions too.
    ours = installation()
    try:
        with warnings.catch_warnings(
            action="ignore", category=VersionMismatchWarning
        ):  # Those that matter are refused.
            client = Client(address=address, timeout=_PATIENCE, set_as_default=False, direct_to_workers=True)
    except Exception as error:  # Another release of Dask can fail its greeting in any way.
        raise OptionError(
            f"{address}: no Dask scheduler answers there, or none of release {ours['distributed']} ({error})"
        ) from error
    with client:
        with _explained(address):
            inspector = Inspector(client, ours)
            inspector.check()
            if not inspector.threads():
                log.warning("waiting for a worker to join %s", address)
        yield DaskExecutor(client, address, folder, threads, inspector)


def _run(wanted: Installation, threads: int | None, function: Callable[..., Result], job: tuple) -> Result:
    require_same("a worker", installation(), wanted)  # It may have joined since the cluster was checked.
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
