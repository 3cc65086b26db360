"""Standard output and error that may be closed or full, or in an encoding that lacks some letters."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TextIO

from surfrbf.errors import OutputError

_STANDARD_DESCRIPTORS = 3
_PLAIN = {"²": "^2", "ᵀ": "'", "₀": "0", "×": "x", "λ": "lambda", "−": "-", "–": "-", "…": "..."}  # In our own texts.
_RAW_BYTES = {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)}  # As Python keeps them in a file's name.


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Output that cannot be written raises OutputError. A message that cannot be written is dropped."""
    _occupy_closed_descriptors()
    with redirect_stdout(_Guarded(sys.stdout, is_vital=True)), redirect_stderr(_Guarded(sys.stderr, is_vital=False)):
        yield


class _Guarded(io.TextIOBase):
    """It has no `buffer`, through which click would write around it. Python gives None for a closed stream."""

    def __init__(self, stream: TextIO | None, is_vital: bool) -> None:
        self._stream, self._is_vital = stream, is_vital

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return getattr(self._stream, "encoding", None) or "utf-8"

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        return super().fileno() if self._stream is None else self._stream.fileno()

    def write(self, text: str) -> int:
        try:
            if legible := _legible(text, self.encoding):
                self._send(legible)
        except OSError as error:
            if self._is_vital:
                raise OutputError(f"standard output: {(error.strerror or str(error)).lower()}") from error
        return len(text)

    def _send(self, text: str) -> None:
        if self._stream is None:
            raise OSError("it is closed")
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # What is left in its buffer would fail again as Python ends, with a report and a status of its own.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
            raise


def _legible(text: str, encoding: str) -> str:
    """Signs that the encoding lacks are spelled out, and other such letters escaped."""
    lacking = {ord(sign): plain for sign, plain in _PLAIN.items() if not sign.encode(encoding, "ignore")}
    return str.translate(text, _RAW_BYTES | lacking).encode(encoding, "backslashreplace").decode(encoding)


def _occupy_closed_descriptors() -> None:
    """Otherwise a mesh's file would get the number of standard error, and a library's messages would end up in it."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) < _STANDARD_DESCRIPTORS:
        pass
    os.close(descriptor)
