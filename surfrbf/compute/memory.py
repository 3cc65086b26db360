"""How much memory this process may use."""

from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_memory() -> int:
    """Bytes: the machine's, or its container's limit if that is less."""
    texts = [Path(name).read_text().strip() for name in _CONTAINER_LIMITS if Path(name).exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in texts if text.isdigit())])


def resident_memory() -> int:
    """The bytes that this process holds now."""
    return psutil.Process().memory_info().rss
