"""Complete answers. Servers cut results and still answer 200, so each is checked by a count."""

import gzip
import json
import re
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import islice
from multiprocessing.pool import ThreadPool
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from kgml._util.progress import stage
from kgml.files import writing
from kgml.messages import KgmlError, Note, option, warn
from kgml.rdf.terms import Term, text_of
from kgml.sources.cache import cache_folder
from kgml.sources.endpoint.address import Address
from kgml.sources.endpoint.client import Answer, Client, Row, TooHeavyError
from kgml.sources.queries import filled

T = TypeVar("T")

KEPT_FOR = 24 * 3600  # seconds
MAX_ROWS = 2_000_000  # in one answer
_PAGE = 100_000  # rows asked for at once; a server may give fewer
_BATCH_ROWS = 8_000  # DBpedia gives 10,000
_BATCH_ITEMS = 2_000  # Virtuoso takes 4,094 in a VALUES
_WAVE = 6  # batches between looks at how large answers are
_SMALL_BATCH = 50


class _CutError(TooHeavyError):
    pass


class Answers:
    def __init__(self, address: Address, refresh: bool) -> None:
        self.address = address
        self.client = Client(address)
        self._oldest = time.time() if refresh else 0.0
        self._opened = time.time()
        self._swept = False
        self._largest = _BATCH_ITEMS  # lowered by time-outs

    def rows(self, select: str, paged: bool = True) -> list[Row]:
        """All rows of one of kgml's own SELECTs, which are distinct, in its variables' order."""
        return self.kept(select, lambda: self._checked(select, paged, False)).rows

    def gather(
        self,
        task: str,
        items: Sequence[T],
        select: Callable[[Sequence[T]], str],
        sizes: Sequence[int] | int,
        if_heavy: Callable[[T], list[Row]] | None = None,
    ) -> list[Row]:
        """The rows for many items, asked for in batches. `if_heavy` has another way for one item.

        `sizes` is the most rows of each item, or one guess for all that answers then correct.
        Batches depend on nothing but items and answers, so a second run finds them in the cache.
        """
        rows: list[Row] = []
        done, self._largest = 0, _BATCH_ITEMS
        with stage(task, len(items)) as advance, ThreadPool(self.address.at_once) as pool:
            while done < len(items):
                if isinstance(sizes, int):
                    guesses = [1.25 * len(rows) / done if done else sizes] * (_WAVE * _BATCH_ITEMS)
                    wave = _batches(items[done : done + len(guesses)], guesses)
                    batches = list(islice(wave, _WAVE if done else 1))
                else:
                    batches = list(_batches(items, sizes))
                answers = pool.imap(partial(self._batch, select, if_heavy), batches)
                for batch, answer in zip(batches, answers, strict=True):
                    rows += answer.rows
                    done += len(batch)
                    advance(len(batch))
        return rows

    def pages(
        self, select: str, first: Answer, total: int, wrap: Callable[[str], str] = str
    ) -> list[Row]:
        """Page through a sorted SELECT, in pages as long as the cut answer `first` was."""
        if total > MAX_ROWS:
            raise KgmlError(
                f"An answer from {self.address.title} would have {total:,} rows, and the limit is"
                f" {MAX_ROWS:,}. Ask for less: add a LIMIT, or ",
                option("exclude"),
                " the predicate.",
            )
        rows: list[Row] = []
        size, names = len(first.rows) or _BATCH_ROWS, variables(first.variables)
        with stage("Paging through a long answer", total) as advance:
            while len(rows) < total:
                text = filled("page", variables=names, select=select, size=size, start=len(rows))
                page = self.client.send(wrap(text))
                if not page.rows:
                    break
                rows += _columns(page, first.variables)
                advance(len(page.rows))
        return rows

    def incomplete(self, got: int, total: int | None) -> KgmlError:
        told = "a cut answer" if total is None else f"{got:,} rows of an answer that has {total:,}"
        return TooHeavyError(
            f"{self.address.title} gave {told}, and kgml could not complete it."
            " Try again later, or ask for less."
        )

    def kept(self, query: str, ask: Callable[[], Answer]) -> Answer:
        """The answer from the cache or else, once it has come in full, into the cache."""
        key = json.dumps([self.address.url, self.address.graph, self.address.viewer(), query])
        path = cache_folder("answers") / f"{sha256(key.encode()).hexdigest()}.json.gz"
        with suppress(OSError, EOFError, ValueError, zlib.error):  # as good as not there
            if path.stat().st_mtime >= time.time() - KEPT_FOR:
                made, names, rows = json.loads(gzip.decompress(path.read_bytes()))
                if made >= self._oldest:
                    self._note_age(made)
                    return Answer(names, list(map(tuple, rows)))
        answer = ask()
        self._sweep(path.parent)
        with writing(path) as file:
            file.write(gzip.compress(json.dumps([time.time(), *answer]).encode(), 1))
        return answer

    def _batch(
        self,
        select: Callable[[Sequence[T]], str],
        if_heavy: Callable[[T], list[Row]] | None,
        items: Sequence[T],
        largest: int = _BATCH_ITEMS,
    ) -> Answer:
        def ask() -> Answer:
            limit = min(largest, self._largest)
            if len(items) <= limit:
                try:
                    return self._checked(text, len(items) == 1, len(items) > 1 or bool(if_heavy))
                except _CutError:
                    pass
                except TooHeavyError:
                    if len(items) == 1 and if_heavy:
                        return Answer([], if_heavy(items[0]))
                    if len(items) == 1:
                        raise
                    limit = max(len(items) // 4, 1)
                    if limit >= _SMALL_BATCH:  # below this, one heavy item is the likelier cause
                        self._largest = min(self._largest, limit)
                        warn(Note(f"{self.address.title} is slow, so batches are made smaller."))
            halves = items[: len(items) // 2], items[len(items) // 2 :]
            parts = [self._batch(select, if_heavy, half, limit) for half in halves]
            return Answer([], parts[0].rows + parts[1].rows)

        text = select(items)
        return self.kept(text, ask)

    def _checked(self, select: str, paged: bool, divisible: bool) -> Answer:
        names = _selected(select)
        limit = _PAGE if paged or divisible else MAX_ROWS
        reply = self.client.send(filled("checked", select=select, limit=limit), divisible)
        if "rows" not in reply.variables:
            raise KgmlError(f"{self.address.title} answered another query. Check the address.")
        counted = _columns(reply, ["rows", *names])
        totals = [number(row[0]) for row in counted if row[0] is not None]
        first = Answer(names, [row[1:] for row in counted if row[0] is None])
        if totals == [len(first.rows)]:
            return first
        if divisible and not paged:
            raise _CutError
        total = totals[0] if totals else self.total(select)
        rows = first.rows
        if paged:
            first = first._replace(rows=counted)  # as many as the server gives at once
            rows = self.pages(f"{select} ORDER BY {variables(names)}", first, total)
        if len(set(rows)) != total:
            raise self.incomplete(len(set(rows)), total)
        return Answer(names, rows)

    def total(self, select: str, wrap: Callable[[str], str] = str) -> int:
        """How many rows a SELECT has."""
        rows = self.client.send(wrap(filled("total", select=select))).rows
        if len(rows) != 1 or len(rows[0]) != 1:
            raise self.incomplete(0, None)
        return number(rows[0][0])

    def _note_age(self, made: float) -> None:
        if made < self._opened:
            self._opened = 0  # once
            warn(
                Note(
                    f"Using answers that {self.address.title} gave in the last {KEPT_FOR // 3600}"
                    " hours.",
                    option("refresh", True),
                    " asks again.",
                )
            )

    def _sweep(self, folder: Path) -> None:
        if not self._swept:
            self._swept = True
            for path in folder.glob("*.json.gz"):
                with suppress(OSError):  # another process may be sweeping too
                    if path.stat().st_mtime < time.time() - KEPT_FOR:
                        path.unlink()


def number(term: Term | None) -> int:
    return int(text_of(term or '"0"'))


def variables(names: Sequence[str]) -> str:
    return " ".join(f"?{name}" for name in names)


def _selected(select: str) -> list[str]:
    """The variables on the first line of one of kgml's templates."""
    named = re.sub(r"\(.*? AS (\?\w+)\)", r"\1", select.partition("\n")[0])
    return re.findall(r"\?(\w+)", named)


def _columns(answer: Answer, names: Sequence[str]) -> list[Row]:
    """Rows with the variables in this order. A server may leave out one that is never bound."""
    if answer.variables == list(names):
        return answer.rows
    places = [answer.variables.index(n) if n in answer.variables else -1 for n in names]
    pick = itemgetter(*places, -1)
    return [pick((*row, None))[:-1] for row in answer.rows]


def _batches(items: Sequence[T], sizes: Sequence[float]) -> Iterator[Sequence[T]]:
    start, rows = 0, 0.0
    for position in range(len(items)):
        rows += sizes[position]
        if position > start and (rows > _BATCH_ROWS or position - start == _BATCH_ITEMS):
            yield items[start:position]
            start, rows = position, sizes[position]
    yield items[start:]
