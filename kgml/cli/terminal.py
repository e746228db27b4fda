"""Results go to standard output. Notes, progress and refusals go to standard error."""

import logging
import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import TYPE_CHECKING, TextIO

from kgml._util.text import TABLE_ROOM, fill, hanging, painted, visible, words_of
from kgml.files import write_text
from kgml.messages import LOGGER, KgmlError, Note

if TYPE_CHECKING:
    from kgml.models.learned import Learned, LearnedValues


def coloured(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show_model(model: "Learned | LearnedValues") -> None:
    from kgml.export.text import to_text

    parts = getattr(model, "parts", [model])
    show(lambda: "\n".join(to_text(part, coloured(sys.stdout), line_width()) for part in parts))


def line_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 100


def show(make_text: Callable[[], str]) -> None:
    """Print text for reading. On a terminal, its tables and lines are fitted to the width."""
    if not sys.stdout.isatty():
        say(make_text())
        return
    room, fitting = line_width(), copy_context()
    fitting.run(TABLE_ROOM.set, room)
    lines = fitting.run(make_text).split("\n")
    say("\n".join(row for line in lines for row in hanging(line, room)))


def say(text: str = "") -> None:
    """Print text for reading, whose writer has made what came from the graph `visible`."""
    _write(text if text.endswith("\n") else text + "\n")


def deliver(data: str, path: str | None = None) -> None:
    """Write data for programs, exactly. Only on a terminal are control characters spelled out."""
    if path and path != "-":
        write_text(path, data)
        tell(f"Wrote {path}.")
    else:
        _write(visible(data, but="\t\n") if sys.stdout.isatty() else data)


def _write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        raise KgmlError(f"Can't write the output: {error.strerror}.") from error


def tell(message: str, opening: str = "", style: str = "0") -> None:
    lines = visible(f"{opening} {message}".lstrip(), but="\n").split("\n")
    if sys.stderr.isatty():  # which would break lines in the middle of a word
        room = shutil.get_terminal_size().columns
        lines = [row for line in lines for row in fill(words_of(line, room), room)]
    marked = painted(opening, style, bool(opening) and coloured(sys.stderr))
    sys.stderr.write(marked + "\n".join(lines).removeprefix(opening) + "\n")


def complain(message: str) -> None:
    tell(message, "error:", "1;31")


class _Notes(logging.Handler):
    """Shows each note once, though a report reads the same features several times."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.msg.for_shell if isinstance(record.msg, Note) else record.getMessage()
        if message not in self.seen:
            self.seen.add(message)
            tell(message, "note:", "1;33")


@contextmanager
def listening() -> Iterator[None]:
    """Show kgml's notes and progress, and nothing that other libraries have to say."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for name, handler in (LOGGER, _Notes()), (None, logging.NullHandler()):
            logger = logging.getLogger(name)
            logger.addHandler(handler)
            stack.callback(logger.removeHandler, handler)
        if sys.stderr.isatty():
            from kgml.cli.bars import progress_bars

            stack.enter_context(progress_bars())
        yield
