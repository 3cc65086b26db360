"""Digests of a module together with all that it imports from its package.

A compiled kernel holds copies of steps and constants from other files, so it is stale when any of them changes.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from surfrbf.compute.imports import imported_names

_WORD = re.compile(r"[\w.]+|\*")


class _Module(NamedTuple):
    package: str  # Where its relative imports start: its own name, if it is a package.
    path: Path | None  # None for a package without an __init__.py.
    stamp: tuple[int, int] | None
    source: str
    digest: str


class Sources:
    """The source files of the package in `folder`. Each is read once, when a fingerprint first needs it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._module, self._imports, self._summary = cache(self._read), cache(self._resolve), cache(self._summarize)

    def fingerprint(self, name: str) -> str | None:
        """The digest for the module of this name, or None if the files cannot tell which code is running.

        That is so outside the package, without source files, and after an edit that this process may have half loaded.
        """
        try:
            if name.partition(".")[0] != self.folder.name or not self._module(name):
                return None
            return _if_current(*self._summary(name))
        except OSError:
            return None

    def fingerprint_of_all(self) -> str | None:
        """The digest of the whole package, or None after an edit."""
        return _if_current(*self._digest(self._members(self.folder.name)))

    def dependencies(self, name: str) -> set[str]:
        """The module itself, and those that it can get a value from through any chain of imports."""
        found, waiting = {name}, [name]
        while waiting:
            new = self._imports(waiting.pop()) - found
            found |= new
            waiting += new
        return found

    def _summarize(self, name: str) -> tuple[str, list[_Module]]:
        # The packages on the way count with their own text only. Their imports would tie each module to its siblings.
        return self._digest({prefix for dependency in self.dependencies(name) for prefix in _prefixes(dependency)})

    def _digest(self, names: Iterable[str]) -> tuple[str, list[_Module]]:
        modules = {name: module for name in sorted(names) if (module := self._module(name))}
        listing = "".join(f"{name} {module.digest}\n" for name, module in modules.items())
        return hashlib.sha256(listing.encode()).hexdigest(), list(modules.values())

    def _resolve(self, name: str) -> set[str]:
        """The modules that this one imports directly."""
        module = self._module(name)
        targets = imported_names(module.source, module.package) if module else set()
        return {provider for target in targets for provider in self._providers(*target)}

    def _providers(self, name: str, *attributes: str) -> list[str]:
        """The modules that may give a value to a chain of attributes of the module `name`."""
        providers: list[str] = []
        for part in attributes:
            module = self._module(name)
            if not module or module.package != name or not self._module(f"{name}.{part}"):
                return [*providers, name]
            # A package can bind a submodule's name to something else.
            if not {part, "*"}.isdisjoint(_WORD.findall(module.source)):
                providers.append(name)
            name = f"{name}.{part}"
        module = self._module(name)
        return [*providers, name, *(self._members(name) if module and module.package == name else ())]

    def _members(self, package: str) -> list[str]:
        """Every module under a package: whoever holds the package can reach them as attributes."""
        paths = (path.relative_to(self.folder.parent) for path in self._location(package).rglob("*.py"))
        return [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]

    def _location(self, name: str) -> Path:
        return self.folder.parent.joinpath(*name.split("."))

    def _read(self, name: str) -> _Module | None:
        """Looks in the same order as Python's import."""
        location = self._location(name)
        for path, package in ((location / "__init__.py", name), (Path(f"{location}.py"), name.rpartition(".")[0])):
            if stamp := _stamp(path):
                content = path.read_bytes()
                source = content.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
                return _Module(package, path, stamp, source, hashlib.sha256(content).hexdigest())
        return _Module(name, None, None, "", "") if location.is_dir() else None


def _if_current(digest: str, modules: list[_Module]) -> str | None:
    return digest if all(_stamp(module.path) == module.stamp for module in modules) else None


def _prefixes(name: str) -> list[str]:
    return [name.rsplit(".", dropped)[0] for dropped in range(name.count(".") + 1)]


def _stamp(path: Path | None) -> tuple[int, int] | None:
    """The time and size of a file, or None if there is none."""
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status else None
