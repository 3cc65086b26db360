"""Tell normals from colors by their values, in a table that has no header."""

import logging
from pathlib import Path

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.core.geometry import Cloud
from surfrbf.errors import InputError
from surfrbf.io.columns import BYTE_MAX, color_bytes, known_normals
from surfrbf.io.formats.precision import sample_rows

logger = logging.getLogger(__name__)

# A unit vector printed with two decimals is within this of length 1.
UNIT_TOLERANCE = 0.01
# Fewer rows than this may count upward by chance.
FEWEST_NUMBERED_ROWS = 4


def cloud_from_unnamed(rows: Floats, path: Path) -> Cloud:
    """The first three of the (n, k) columns are x, y and z. Three later ones in a row may be normals, three colors."""
    if _is_numbered(rows):
        raise InputError("its first column seems to number the points; add a header that names the columns x, y and z")
    sample = sample_rows(rows)
    sample = sample[np.isfinite(sample).all(axis=1)]
    starts = range(3, rows.shape[1] - 2) if len(sample) else range(0)
    # From the right: an empty column before a plane's normals makes a unit triple as well.
    normal = next((start for start in reversed(starts) if _are_normals(sample[:, start : start + 3])), None)
    color = _color_start(sample, [start for start in starts if normal is None or abs(start - normal) >= 3], path)
    return Cloud(
        points=np.ascontiguousarray(rows[:, :3]),
        normals=None if normal is None else known_normals(rows[:, normal : normal + 3]),
        colors=None if color is None else color_bytes(rows[:, color : color + 3]),
    )


def _is_numbered(rows: Floats) -> bool:
    """Whole numbers that rise from each row to the next: no surface has such an x."""
    if rows.shape[1] == 3 or len(rows) < FEWEST_NUMBERED_ROWS:
        return False
    first = rows[:, 0]
    return bool((first[1:] > first[:-1]).all()) and _are_whole(first)


def _are_normals(triples: Floats) -> bool:
    lengths = np.linalg.norm(triples, axis=1)
    return bool(lengths.any() and (np.abs(lengths[lengths > 0] - 1) < UNIT_TOLERANCE).all())


def _are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())


def _color_start(sample: Floats, starts: list[int], path: Path) -> int | None:
    triples = {start: sample[:, start : start + 3] for start in starts}
    bright = {start: triple for start, triple in triples.items() if triple.min() >= 0 and triple.max() > 0}
    as_bytes = [start for start, triple in bright.items() if 1 < triple.max() <= BYTE_MAX and _are_whole(triple)]
    found = as_bytes or [start for start, triple in bright.items() if triple.max() <= 1]
    if len(found) <= 1:
        return found[0] if found else None
    if path.suffix.lower() == ".pts" and found[:2] == [3, 4]:  # PTS puts the intensity first.
        return 4
    if found == [found[0], found[0] + 1] and (sample[:, found[0] + 3] == (BYTE_MAX if as_bytes else 1)).all():
        return found[0]  # The fourth value is an opaque alpha.
    logger.warning("%s: colors are left out, since several columns could hold them; name them in a header", path)
    return None
