"""The one coordinate system of several files."""

from collections.abc import Iterable
from pathlib import Path

from surfrbf.core.crs import CoordinateSystem
from surfrbf.errors import InputError


def common_system(stated: Iterable[tuple[str | Path, CoordinateSystem | None]]) -> CoordinateSystem | None:
    """Of files and their systems, the system that states the most. Raises InputError if two of them differ.

    Geographic systems are passed over: the points then show that they are degrees, or that the file is wrong.
    """
    files: dict[CoordinateSystem, str | Path] = {}
    for path, system in stated:
        if system is None or system.is_geographic or system in files:
            continue
        for earlier, other in files.items():
            from surfrbf.io.crs.comparing import can_merge

            if not can_merge(earlier, system):
                name = "another of that name" if system.name == earlier.name else system.name
                raise InputError(
                    f"{other} is in {earlier.name}, but {path} is in {name}; "
                    "reproject them to one coordinate system first"
                )
        files[system] = path
    return max(files, key=lambda system: (system.height_unit is not None, system.horizontal is not None), default=None)
