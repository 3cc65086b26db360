"""How much memory this process may use."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import proclimits
import psutil

_UNTOUCHED = 700_000_000  # Address space that libraries, stacks and the allocator reserve, and never fill.


def usable_memory() -> int:
    """Bytes: the machine's, or the least limit that a container, a job or a shell has set on this process."""
    return min([psutil.virtual_memory().total, *_group_limits(), *_shell_limits()])


def resident_memory() -> int:
    """The bytes that this process holds now."""
    return _process(os.getpid()).memory_info().rss


_process = cache(psutil.Process)


def _group_limits() -> list[int]:
    """Those of the process's cgroup and its ancestors, or of its job on Windows."""
    found = proclimits.describe()
    limits = [] if found.raw_memory_limit is None else [found.raw_memory_limit]
    # The library leaves out memory.high, above which a process is not killed, but slowed to a crawl.
    for level in found.memory_source.levels if found.memory_source else ():
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            limits.append(int(Path(level, "memory.high").read_bytes()))
    return limits


def _shell_limits() -> list[int]:
    """What `ulimit -v` and `ulimit -d` leave. Only Linux enforces them."""
    if sys.platform != "linux":
        return []
    import resource

    reserves = {resource.RLIMIT_AS: _UNTOUCHED, resource.RLIMIT_DATA: 0}
    limits = ((resource.getrlimit(kind)[0], reserve) for kind, reserve in reserves.items())
    return [max(limit - reserve, limit // 2) for limit, reserve in limits if limit != resource.RLIM_INFINITY]
