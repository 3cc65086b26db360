"""Tell normals from colors by their values, in a table that has no header."""

import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.errors import InputError
from surfrbf.io.columns import BYTE_MAX, full_color, known_normals
from surfrbf.io.formats.pieces import Piece
from surfrbf.io.formats.precision import SAMPLE_ROWS

logger = logging.getLogger(__name__)

# A unit vector printed with two decimals is within this of length 1.
UNIT_TOLERANCE = 0.01
# Fewer rows than this may count upward by chance.
FEWEST_NUMBERED_ROWS = 4
# No scanner has more rows or columns. The whole meters of a surveyed grid mostly are larger.
LARGEST_INDEX = 100_000
# A color printed as a fraction with three decimals is within this of one of its 256 levels.
LEVEL_TOLERANCE = 0.15
_XYZ_FIRST = (".xyzn", ".xyzrgb")  # These suffixes name the columns.
_ADVICE = "add a header that names the columns x, y and z"


class Guess(NamedTuple):
    """The first of the three columns of the normals and of the colors, and the colors' full brightness."""

    normal: int | None = None
    color: int | None = None
    full: int | None = None

    def piece(self, rows: Floats) -> Piece:
        normals = None if self.normal is None else known_normals(rows[:, self.normal : self.normal + 3])
        colors = None if self.color is None else rows[:, self.color : self.color + 3].copy()
        return Piece(np.ascontiguousarray(rows[:, :3]), normals, colors, self.full)


def guess_columns(batches: Iterable[Floats], path: Path) -> Guess:
    """The first three of the (n, k) columns are x, y and z. Three later ones in a row may be normals, three colors."""
    first = next(batches := iter(batches))
    if first.shape[1] == 3:
        return Guess()
    if _is_numbered(first):
        raise InputError(f"its first column seems to number the points; {_ADVICE}")
    sample, highest = _survey(chain([first], batches))
    if not len(sample):
        return Guess()
    starts = range(3, sample.shape[1] - 2)
    # From the right: an empty column before a plane's normals makes a unit triple as well.
    normal = next((start for start in reversed(starts) if _are_normals(sample[:, start : start + 3])), None)
    color = _color_start(sample, [start for start in starts if normal is None or abs(start - normal) >= 3], path)
    if path.suffix.lower() not in _XYZ_FIRST and _is_indexed(sample, normal, color):
        raise InputError(f"its first two columns may be a scan's row and column, or x and y on a grid; {_ADVICE}")
    return Guess(normal, color, None if color is None else full_color(highest[color : color + 3]))


def _survey(batches: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Evenly spread finite rows, which are the same however the batches are cut, and each column's highest value."""
    sample, highest, seen, step = [], [], 0, 1
    for rows in batches:
        sample.append(rows[-seen % step :: step].copy())
        highest.append(rows.max(axis=0, initial=0, where=np.isfinite(rows)))
        seen += len(rows)
        while seen > 2 * SAMPLE_ROWS * step:
            sample, step = [np.concatenate(sample)[::2].copy()], 2 * step
    rows = np.concatenate(sample)
    return rows[np.isfinite(rows).all(axis=1)], np.max(highest, axis=0)


def _is_indexed(sample: Floats, normal: int | None, color: int | None) -> bool:
    """Whether two columns of whole numbers come before three that could be x, y and z."""
    if sample.shape[1] < 5 or len(sample) < FEWEST_NUMBERED_ROWS or _are_whole(sample[:, 3:5]):
        return False
    indices = sample[:, :2]
    if not _are_whole(indices) or indices.min() < 0 or indices.max() > LARGEST_INDEX or normal in (3, 4):
        return False
    if color not in (3, 4):
        return True
    levels = BYTE_MAX * sample[:, color : color + 3]  # Small coordinates look like fractions, but fall between levels.
    return bool(np.abs(levels - np.rint(levels)).max() > LEVEL_TOLERANCE)


def _is_numbered(rows: Floats) -> bool:
    """Whole numbers that rise from each row to the next: no surface has such an x."""
    if len(rows) < FEWEST_NUMBERED_ROWS:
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
