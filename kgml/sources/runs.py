"""A run: one job, whose answers from a server must all be of one state of its data."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Protocol

from kgml.messages import KgmlError
from kgml.sources.base import Source


class ServerError(KgmlError):
    """A server failed. That interrupts a run, and the next one resumes."""


class Asked(Protocol):
    """The answers that one server gave."""

    @property
    def is_resumed(self) -> bool:
        """Whether some are from an interrupted run."""

    def confirm(self) -> None:
        """Ask for some of them again, and refuse if they have changed."""

    def release(self, is_last: bool) -> None:
        """Drop what was kept to resume from: by this run and, if it `is_last`, by earlier ones."""


_asked: ContextVar[list[Asked] | None] = ContextVar("asked", default=None)


def join_run(asked: Asked) -> bool:
    """Have the answers confirmed when the run ends. False if none is under way."""
    joined = _asked.get()
    if joined is not None and asked not in joined:
        joined.append(asked)
    return joined is not None


@contextmanager
def one_run(is_last: bool = True, is_continued: bool = False) -> Iterator[None]:
    """Around a job, or as its decorator. A job inside another is part of that one's run.

    Only one that `is_last` drops what an interrupted run has kept. One that `is_continued` leaves
    its fresh answers to be confirmed by the next job on the source.
    """
    if _asked.get() is not None:
        yield
        return
    joined: list[Asked] = []
    token = _asked.set(joined)
    try:
        yield
    except ServerError:
        raise
    except KgmlError:
        for asked in joined:
            with suppress(ServerError):
                asked.confirm()  # a change would be the true cause
            asked.release(is_last=True)
        raise
    else:
        for asked in joined:
            if asked.is_resumed or not is_continued:
                asked.confirm()
            asked.release(is_last)
    finally:
        _asked.reset(token)


def preparing(source: object) -> AbstractContextManager[None]:
    """Around a step before a job. Only on an open source can that job confirm its answers."""
    return one_run(is_last=False, is_continued=isinstance(source, Source))
