"""Progress reports. The library never prints: the command line listens here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A stretch of long work. Call what it yields with the number of units just done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda done: None)


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    with stage(description, total) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
