"""Refuses a cluster that could not give this machine's results, or that would never give any."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from surfrbf.compute.installation import DASK, Installation, installation, require_same, versions_in
from surfrbf.errors import SurfrbfError

_SILENCE = 60  # Seconds in which even a busy machine answers, though it must first import numba.
_BRIEF = 10  # Seconds: a worker that is gone sooner has most likely failed at the first message.


class Inspector:
    """Asks a Dask client about its cluster, and never waits without end."""

    def __init__(self, client: Any, ours: Installation) -> None:  # noqa: ANN401
        self._client, self.ours = client, ours
        self._start = max((time for time, _ in self._events()), default=0.0)  # By the scheduler's clock.

    def threads(self) -> int:
        """How many jobs the cluster runs at once."""
        return sum(self._ask(self._client.nthreads).values())

    def check(self) -> None:
        """Raise SurfrbfError if the scheduler, or a worker that has joined by now, differs from this machine."""
        if not self.threads():
            self._check_departures()
        with suppress(_SilenceError):  # Dask drops a silent worker in the end, and runs its jobs on another.
            # Versions come first, by a message without pickled code, which any Dask under any Python can answer.
            listed = self._ask(self._client.get_versions)
            for who, found in {"the scheduler": listed["scheduler"], **_named(listed["workers"])}.items():
                require_same(who, versions_in(found["packages"]), self.ours)
            for who, found in _named(self._ask(partial(self._client.run, installation, on_error="return"))).items():
                if not isinstance(found, Exception):
                    require_same(who, found, self.ours)
                elif not isinstance(found, OSError):  # That is a worker that has left meanwhile.
                    raise SurfrbfError(f"{who} lacks this surfrbf ({found}); install the same everywhere")

    def _check_departures(self) -> None:
        """A worker with another Dask can die of its first job before it is asked, and leave the run waiting."""
        joined = dict[str, float]()
        for time, event in self._events():
            worker = event.get("worker")
            if event.get("action") == "add-worker" and time > self._start:
                joined[worker] = time
            elif event.get("action") == "remove-worker" and worker in joined and time < joined[worker] + _BRIEF:
                raise SurfrbfError(
                    f"the worker {worker} ended as soon as it had joined, and none is left; "
                    f"see its log, and whether it has {DASK[0]} {self.ours[DASK[0]]}"
                )

    def _events(self) -> Any:  # noqa: ANN401
        return self._ask(partial(self._client.get_events, "all"))

    def _ask(self, question: Callable) -> Any:  # noqa: ANN401
        try:
            return self._client.sync(question, callback_timeout=_SILENCE)
        except TimeoutError as error:
            raise _SilenceError(f"the scheduler has not answered for {_SILENCE} seconds") from error


class _SilenceError(SurfrbfError):
    """A question got no answer in time."""


def _named(workers: dict[str, Any]) -> dict[str, Any]:
    return {f"the worker {address}": answer for address, answer in workers.items()}
