"""Decompresses an LZF block a part at a time, which the library cannot.

A token's first byte holds a length in its top three bits. If that is 0, the low five count the literal bytes that
follow. Otherwise they and the token's last byte give the distance back to bytes that repeat.
"""

import numpy as np

from surfrbf.compute.jit import kernel, signed
from surfrbf.core.arrays import Bytes

_WINDOW = 1 << 13  # The farthest that a token refers back.
_LONGEST_TOKEN = 264  # In decompressed bytes.
_LENGTH_SHIFT, _LOW_BITS = 5, 31
_EXTENDED = 7  # A length that the next byte adds to.
_SKIPPED = 1 << 20  # Bytes at a time.


class LzfStream:
    """A place in the decompressed bytes. A shallow copy goes on from there by itself. Damage raises ValueError."""

    def __init__(self, block: Bytes) -> None:
        self._block, self._read = block, 0
        self._tail = np.empty(0, np.uint8)  # The window of bytes that were taken, and then those not yet taken.
        self._taken = 0

    @property
    def is_at_end(self) -> bool:
        return self._read == len(self._block) and self._taken == len(self._tail)

    def take(self, count: int) -> Bytes:
        start, stop = self._taken, self._taken + count
        output = np.empty(stop + _LONGEST_TOKEN, np.uint8)
        output[: len(self._tail)] = self._tail
        self._read, written = _expand(self._block, self._read, output, len(self._tail), stop)
        if written < stop:
            raise ValueError("the block is damaged or ends early")
        self._taken = min(stop, _WINDOW)
        self._tail = output[stop - self._taken : written].copy()
        return output[start:stop]

    def skip(self, count: int) -> None:
        for done in range(0, count, _SKIPPED):
            self.take(min(_SKIPPED, count - done))


@kernel
def _expand(block: Bytes, read: int, output: Bytes, written: int, stop: int) -> tuple[int, int]:
    """Expand whole tokens until `stop` bytes are written, or one is invalid. Returns the new `read` and `written`."""
    while written < stop and read < len(block):
        length, low = signed(block[read]) >> _LENGTH_SHIFT, signed(block[read]) & _LOW_BITS
        size = low + 2 if length == 0 else 3 if length == _EXTENDED else 2
        if read + size > len(block):
            break
        if length == 0:
            length = low + 1
            for at in range(length):
                output[written + at] = block[read + 1 + at]
        else:
            length += 2 + (signed(block[read + 1]) if length == _EXTENDED else 0)
            source = written - (low << 8) - signed(block[read + size - 1]) - 1
            if source < 0:
                break
            for at in range(length):
                output[written + at] = output[source + at]
        read, written = read + size, written + length
    return read, written
