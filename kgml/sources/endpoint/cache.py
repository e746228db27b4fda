"""A server's answers on disk: to resume an interrupted run or, where that is wanted, for hours."""

import gzip
import json
import os
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from kgml._util.text import counted
from kgml.files import writing
from kgml.messages import KgmlError, Note, option, warn
from kgml.sources.cache import cache_folder
from kgml.sources.endpoint.address import Address
from kgml.sources.endpoint.client import Answer, Row

KEPT_FOR = 24 * 3600  # seconds: a public endpoint's answers, and those of an interrupted run


class AnswerCache:
    def __init__(self, address: Address, refresh: bool) -> None:
        self._address, self._opened = address, time.time()
        self._not_before = self._opened if refresh else 0.0
        self.seconds = _seconds_kept(address)  # for which a finished run's answers serve
        self.oldest: float | None = None  # when the oldest answer that was used was given
        self.has_old = False  # whether one was given before the source was opened
        self._used: set[Path] = set()
        self._swept = False

    def read(self, query: str, fits: Callable[[Row], bool]) -> Answer | None:
        """Nothing if the entry is missing, too old or damaged."""
        path, earliest = self._path(query), time.time() - (self.seconds or KEPT_FOR)
        with suppress(OSError, EOFError, ValueError, TypeError, RecursionError, zlib.error):
            checksum, _, content = gzip.decompress(path.read_bytes()).partition(b"\n")
            if checksum != _checksum(path, content):
                return None
            made, names, listed = json.loads(content)
            rows = list(map(tuple, listed))
            is_recent = min(made, path.stat().st_mtime) >= earliest
            if is_recent and made >= self._not_before and all(map(fits, rows)):
                self._use(path, made)
                return Answer(names, rows)
        return None

    def write(self, query: str, answer: Answer) -> None:
        path, made = self._path(query), time.time()
        self._sweep(path.parent)
        content = json.dumps([made, *answer]).encode()
        with writing(path) as file:
            file.write(gzip.compress(_checksum(path, content) + b"\n" + content, 1))
        self._use(path, made)

    def release(self, is_last: bool) -> None:
        """After a run that was not interrupted. The last of a job also ends one that it resumed."""
        if not self.seconds:
            if is_last and (self.has_old or self._not_before):
                self.clear()
            for path in self._used:
                path.unlink(missing_ok=True)
        self._used.clear()

    def clear(self) -> None:
        """Drop all of this server's answers."""
        for path in cache_folder("answers").glob(f"{self._server}-*.json.gz"):
            path.unlink(missing_ok=True)

    @property
    def _server(self) -> str:
        # What a finished run has kept must not pass for an interrupted one's.
        address = self._address
        return _digest([address.url, address.graph, address.viewer(), bool(self.seconds)])[:16]

    def _path(self, query: str) -> Path:
        return cache_folder("answers") / f"{self._server}-{_digest(query)}.json.gz"

    def _use(self, path: Path, made: float) -> None:
        self._used.add(path)
        self.oldest = min(made, self.oldest or made)
        if made < self._opened and not self.has_old:
            self.has_old, title = True, self._address.title
            fact = f"Resuming a run on {title} from {_span(time.time() - made)} ago."
            if self.seconds:
                fact = f"Using answers that {title} gave in the last {_span(self.seconds)}."
            warn(Note(fact, option("refresh", True), " asks again."))

    def _sweep(self, folder: Path) -> None:
        if not self._swept:
            self._swept = True
            for path in folder.glob("*.json.gz"):
                with suppress(OSError):  # another process may be sweeping too
                    if path.stat().st_mtime < time.time() - max(KEPT_FOR, self.seconds):
                        path.unlink()


def _seconds_kept(address: Address) -> float:
    given = os.environ.get("KGML_CACHE_HOURS", "").strip()
    if given and not re.fullmatch(r"\d{1,6}(\.\d*)?", given):
        raise KgmlError(f"KGML_CACHE_HOURS must be a number of hours, not '{given}'.")
    return 3600 * float(given) if given else KEPT_FOR * address.public


def _span(seconds: float) -> str:
    if seconds < 2 * 3600:
        return counted(max(round(seconds / 60), 1), "minute")
    return counted(round(seconds / 3600), "hour")


def _digest(parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()


def _checksum(path: Path, content: bytes) -> bytes:
    """With the name, so that one query's entry can't serve for another's."""
    return sha256(path.name.encode() + content).hexdigest().encode()
