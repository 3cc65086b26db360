"""Whether a job fits in memory, and how large its tiles may be if it does not."""

from dataclasses import dataclass

from surfrbf.compute.memory import usable_memory
from surfrbf.compute.store import POINT_BYTES
from surfrbf.core.options import FEWEST_TRIANGLES, TRIANGLES_PER_POINT, Options, in_bytes
from surfrbf.errors import OptionError

LEAST_LIMIT = 300_000_000
_SHARE = 0.75  # Of the machine's memory: the rest is for the system and its cache.
_BASE = 190_000_000  # Python, the libraries and the compiled kernels.
_EXTRAS = 200_000_000  # The libraries that simplify, draw or write text, and their buffers.
_REFINING = 4  # An accuracy can make the mesh so many times as large.
_TILE_POINT_BYTES = 1500  # Twice that of a tile with its halo: the rest is for results, and pages of the files.
_AT_ONCE = 2  # Tiles that the limit must hold.
_SIMPLIFIED_FACE_BYTES = 800
_LARGEST_TILE = 1_000_000  # Points: larger ones are no faster.
_FEWEST_TILES, _SMALLEST_TILE = 8, 10_000  # For a cluster to share out, unless they would be mostly halo.
_RESIDENT = 0.4  # Of the memory for tiles: pages come in for some milliseconds before any are handed back.
_SPARE = 500_000_000  # More mapped pages than this, beside the tiles, make nothing faster.


@dataclass(frozen=True)
class Budget:
    """The bytes that one process may hold, whether the user set them, and how many it holds without any scan."""

    limit: int
    is_set: bool
    base: int

    @classmethod
    def of(cls, size: str | int | None, with_extras: bool) -> "Budget":
        """Extras are simplifying, drawing and writing text. They count as far as they leave room for tiles."""
        limit = max(int(_SHARE * usable_memory()), LEAST_LIMIT) if size is None else in_bytes(str(size))
        if limit < LEAST_LIMIT:
            raise OptionError(f"memory limit must be at least {LEAST_LIMIT // 10**6}MB, not {size}")
        return cls(limit, size is not None, _BASE + min(_EXTRAS * with_extras, limit - LEAST_LIMIT))

    @property
    def free(self) -> int:
        return self.limit - self.base

    def holds(self, points: int, options: Options) -> bool:
        """Whether an untiled run is likely to fit. Its store has the last word."""
        faces = max(TRIANGLES_PER_POINT * points, FEWEST_TRIANGLES) if options.max_faces else 0
        refining = _REFINING if options.accuracy else 1
        return refining * max(points * POINT_BYTES, faces * _SIMPLIFIED_FACE_BYTES) <= self.free

    def tile(self, points: int) -> int:
        """The points in a tile of a scan with so many."""
        most = min(self.free // (_AT_ONCE * _TILE_POINT_BYTES), _LARGEST_TILE)
        return min(most, max(points // _FEWEST_TILES, _SMALLEST_TILE))

    def at_once(self, tile: int) -> int:
        """How many tiles of so many points fit."""
        return self.free // (tile * _TILE_POINT_BYTES)

    def resident(self, points: int) -> int:
        """The bytes above which pages of the files are handed back, while so many points are worked on."""
        return int(self.base + _RESIDENT * min(self.free, _SPARE + points * _TILE_POINT_BYTES))

    @property
    def simplifiable(self) -> int:
        """The faces of a mesh that can be simplified whole."""
        return self.free // _SIMPLIFIED_FACE_BYTES
