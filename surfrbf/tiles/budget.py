"""Whether a job fits in memory, and how large its tiles may be if it does not."""

from dataclasses import dataclass

from surfrbf.compute.memory import usable_memory
from surfrbf.errors import OptionError
from surfrbf.options import Options, in_bytes

LEAST_LIMIT = 250_000_000
_SHARE = 0.75  # Of the machine's memory: the rest is for the system and its cache.
_BASE = 170_000_000  # Python, the libraries and the compiled kernels.
_WHOLE_POINT_BYTES = 750  # At the peak of an untiled run.
_TILE_POINT_BYTES = 1500  # Twice that of a tile with its overlap: the rest is for results, and pages of the files.
_AT_ONCE = 2  # Tiles that the limit must hold.
_SIMPLIFIED_FACE_BYTES = 600
_LARGEST_TILE = 1_000_000  # Points: larger ones are no faster.
_FEWEST_TILES, _SMALLEST_TILE = 8, 10_000  # For a cluster to share out, unless they would be mostly overlap.
_RESIDENT = 0.6  # Of the memory for tiles: pages come in for some milliseconds before any are handed back.
_SPARE = 500_000_000  # More mapped pages than this, beside the tiles, make nothing faster.


@dataclass(frozen=True)
class Budget:
    """The bytes that one process may hold, and whether the user set them."""

    limit: int
    is_set: bool

    @classmethod
    def of(cls, size: str | None) -> "Budget":
        if size is None:
            return cls(max(int(_SHARE * usable_memory()), LEAST_LIMIT), False)
        if in_bytes(size) < LEAST_LIMIT:
            raise OptionError(f"memory limit must be at least {LEAST_LIMIT // 10**6}MB, not {size}")
        return cls(in_bytes(size), True)

    def holds(self, points: int, options: Options) -> bool:
        """Whether an untiled run surely fits. Some options make the mesh take more, by no known factor."""
        if self.is_set and any(value is not None for value in (options.resolution, options.accuracy)):
            return False
        simplifying = 4 * _SIMPLIFIED_FACE_BYTES if options.max_faces else 0
        return _BASE + points * max(_WHOLE_POINT_BYTES, simplifying) <= self.limit

    def tile(self, points: int) -> int:
        """The points in a tile of a scan with so many."""
        most = min((self.limit - _BASE) // (_AT_ONCE * _TILE_POINT_BYTES), _LARGEST_TILE)
        return min(most, max(points // _FEWEST_TILES, _SMALLEST_TILE))

    def at_once(self, tile: int) -> int:
        """How many tiles of so many points fit."""
        return (self.limit - _BASE) // (tile * _TILE_POINT_BYTES)

    def resident(self, points: int) -> int:
        """The bytes above which pages of the files are handed back, while so many points are worked on."""
        return int(_BASE + _RESIDENT * min(self.limit - _BASE, _SPARE + points * _TILE_POINT_BYTES))

    @property
    def simplifiable(self) -> int:
        """The faces of a mesh that can be simplified whole."""
        return (self.limit - _BASE) // _SIMPLIFIED_FACE_BYTES
