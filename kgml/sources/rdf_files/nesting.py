"""A limit on nesting. pyoxigraph recurses, and a stack that overflows ends the process."""

import io
import re
from typing import IO

MAX_NESTING = 500

_OPENING = b"<<("
_FLAT = re.compile(rb'"|\)>>')  # a literal or a closing: only the innermost triple term has one


def too_deep(what: str, most: int = MAX_NESTING, line: int | None = None) -> SyntaxError:
    return SyntaxError(f"{what} nested more than {most:,} deep", ("", line, 0, ""))


class Shallow(io.RawIOBase):
    """Turtle or its like, which raises SyntaxError before triple terms get too deep."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._depth, self._last = file, 0, b""

    def read(self, size: int = -1) -> bytes:
        piece = self._file.read(size)
        text = self._last + piece
        self._last = text[-2:]  # too short to hold a bracket, but it may begin one
        if self._depth or _OPENING in text:
            depths = [run.count(_OPENING) for run in _FLAT.split(text)]
            depths[0] += self._depth
            if max(depths) > MAX_NESTING:
                raise too_deep("triple terms are")
            self._depth = depths[-1]
        return piece
