"""All that decides a job's result, other than its arguments. The machines of a cluster must agree on it."""

import hashlib
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from surfrbf.compute.jit import SOURCES
from surfrbf.compute.numba_internals import CODE_SETTINGS, processor, setting
from surfrbf.errors import SurfrbfError

Installation = Mapping[str, str | None]

DASK = ("distributed", "dask")
_PACKAGES = (*DASK, "surfrbf", "numpy", "scipy", "numba", "llvmlite")
_PYTHON, _SOURCE, _PROCESSOR = "Python", "surfrbf source", "processor"
_DIGITS = 12  # Of a digest: too many to agree by chance, and few enough for a message.
_REMEDIES = {
    _SOURCE: "install the same surfrbf everywhere, and restart what was running",
    _PROCESSOR: "use one kind, or set NUMBA_CPU_NAME and NUMBA_CPU_FEATURES alike everywhere",
}


def installation() -> Installation:
    """This process's. Workers outlive edits and upgrades, so the source is checked anew each time."""
    digest = SOURCES.fingerprint_of_all()
    return {**_lasting(), _SOURCE: digest[:_DIGITS] if digest else "that changed while it ran"}


def versions_in(packages: Mapping[str, str | None]) -> Installation:
    """The part of an installation that carrying the jobs depends on, from Dask's own list of packages."""
    return {_PYTHON: ".".join(str(packages["python"]).split(".")[:2])} | {name: packages.get(name) for name in DASK}


def require_same(who: str, theirs: Installation, ours: Installation) -> None:
    """Raise SurfrbfError at the first part that both name, and that differs."""
    for name, own in ours.items():
        if (other := theirs.get(name, own)) != own:
            found = f"no {name}" if other is None else f"{name} {other}"
            raise SurfrbfError(
                f"{who} has {found}, and this machine {own}; {_REMEDIES.get(name, 'make them the same')}"
            )


@cache
def _lasting() -> Installation:
    system, name, features = processor()
    return {
        _PYTHON: f"{sys.version_info.major}.{sys.version_info.minor}",
        **{package: version(package) for package in _PACKAGES},
        **{f"NUMBA_{name}": str(setting(name)) for name in (*CODE_SETTINGS, "DISABLE_JIT")},
        _PROCESSOR: f"{name} ({system}, features {hashlib.sha256(features.encode()).hexdigest()[:_DIGITS]})",
    }
