"""The lines of a text file, with their numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

# UTF-8, with or without the mark that Windows programs put first.
ENCODING = "utf-8-sig"


class Lines:
    """A text stream that counts its lines and can look ahead."""

    def __init__(self, stream: TextIO) -> None:
        self.number = 0  # Of the last line taken.
        self._stream = stream
        self._ahead: list[str] = []

    def take(self, count: int) -> list[str]:
        """The next `count` lines, or as many as are left."""
        lines = self._ahead[:count]
        lines += islice(self._stream, count - len(lines))
        del self._ahead[:count]
        self.number += len(lines)
        return lines

    def __iter__(self) -> Iterator[str]:
        """Takes one line at a time."""
        while line := self.take(1):
            yield line[0]

    def take_text(self, characters: int) -> str:
        """At least this many characters, up to the end of a line, or as many as are left."""
        text = "".join([*self._ahead, self._stream.read(characters), self._stream.readline()])
        self._ahead.clear()
        self.number += text.count("\n")
        return text

    def peek(self, count: int) -> list[str]:
        """The same as `take`, but the lines stay to be taken."""
        self._ahead += islice(self._stream, max(count - len(self._ahead), 0))
        return self._ahead[:count]

    def peek_words(self) -> list[str]:
        """The words of the next line that is not blank or a comment; an empty list at the end of the file."""
        while line := self.peek(1):
            if words := line[0].partition("#")[0].split():
                return words
            self.take(1)
        return []

    def take_words(self) -> list[str]:
        """The same as `peek_words`, and the line is taken."""
        words = self.peek_words()
        self.take(1)
        return words


@contextmanager
def open_lines(path: Path, encoding: str = ENCODING, errors: str = "replace") -> Iterator[Lines]:
    """Opens as `open` does. Replaced bytes do no harm in titles and comments, and are never read as digits."""
    with path.open(encoding=encoding, errors=errors) as stream:
        yield Lines(stream)
