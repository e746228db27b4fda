"""Complete answers. Servers cut results and still answer 200, so each is checked: its length by a
count, and its rows against what was asked."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from operator import itemgetter

from kgml._util.progress import stage
from kgml.messages import KgmlError, Note, option, warn
from kgml.rdf.terms import Term, is_literal, literal, text_of
from kgml.sources.endpoint.address import Address
from kgml.sources.endpoint.cache import AnswerCache
from kgml.sources.endpoint.client import ASK_FOR_LESS, Answer, Client, Row, TooHeavyError
from kgml.sources.endpoint.questions import Batch, Fits, Question
from kgml.sources.endpoint.witnesses import Witnesses, nameless
from kgml.sources.queries import filled
from kgml.sources.runs import join_run

MAX_ROWS = 2_000_000  # in one answer
_PAGE = 100_000  # rows asked for at once; a server may give fewer
_BATCH_ROWS = 8_000  # DBpedia gives 10,000
_BATCH_ITEMS = 2_000  # Virtuoso takes 4,094 in a VALUES
_BATCH_BLOCKS = 100  # of a UNION, one for each predicate
_WAVE = 6  # batches between looks at how large answers are
_SMALL_BATCH = 50


class CutError(TooHeavyError):
    """An answer is longer than the server gives at once."""


class WrongAnswerError(TooHeavyError):
    """An answer can't be true. Virtuoso gives such when its time runs out."""


class TooLongError(KgmlError):
    """An answer has more rows than are taken."""


def any_row(row: Row) -> bool:
    return True


class Answers:
    def __init__(self, address: Address, refresh: bool) -> None:
        self.address = address
        self.cache = AnswerCache(address, refresh)
        self.witnesses = Witnesses()
        self._client = Client(address)
        self._known: dict[str, Answer] = {}  # to kgml's own single queries
        self._largest: dict[str, int] = {}  # batch of each task, after time-outs
        self._in_run = self._is_unconfirmed = False

    def rows(
        self, select: str, fits: Fits = any_row, paged: bool = True, watched: bool = False
    ) -> list[Row]:
        """All rows of one of kgml's own SELECTs, which are distinct, in its variables' order.

        One that is `watched` is asked again when the run ends.
        """
        if select not in self._known:
            ask = partial(self.checked, select, fits, False, paged)
            self._known[select] = self.kept(select, ask, fits)
            if watched:
                self.witnesses.note_query(select, ask, self._known[select])
        return self._known[select].rows

    def count(self, select: str, divisible: bool = False) -> int:
        """As `total`, through the cache."""

        def ask() -> Answer:
            return Answer([], [(literal(str(self.total(select, divisible=divisible))),)])

        if (query := filled("total", select=select)) not in self._known:
            self._known[query] = self.kept(query, ask)
        return number(self._known[query].rows[0][0])

    def gather(self, question: Question, requests: Batch, sizes: Sequence[int] | int) -> list[Row]:
        """The rows for many requests, asked for in batches.

        `sizes` is the most rows of each, or one guess for all that answers then correct.
        Batches depend on nothing but requests and answers, so a second run finds them in the cache.
        """
        self._in_run = join_run(self)
        return self._gather(question, requests, sizes, fresh=False)

    def kept(
        self, query: str, ask: Callable[[], Answer], fits: Fits = any_row, resumes: bool = True
    ) -> Answer:
        """The answer from the cache or else, once it has come in full, into the cache.

        Unless it `resumes`, it is kept only where a finished run's answers are.
        """
        self._in_run = join_run(self) and resumes
        return self._kept(query, ask, fits)

    @property
    def is_resumed(self) -> bool:
        return self.cache.has_old and not self.cache.seconds

    def confirm(self) -> None:
        if not self._is_unconfirmed:
            return
        changed, asked, sweeping = self.witnesses.changes(partial(self._gather, fresh=True))
        told = (
            f"The data of {self.address.title} changed while it was read: {changed:,} of {asked:,}"
            " answers differed when they were asked for again."
        )
        # Whoever takes answers that are hours old has accepted the edits of those hours.
        if sweeping or (changed and not self.cache.seconds):
            self.cache.clear()
            edited = " If it is edited all the time, set KGML_CACHE_HOURS=1 to accept a few edits."
            raise KgmlError(
                f"{told} Start again once the data is at rest; in Python, open the source anew."
                + edited * (not sweeping)
            )
        if changed:
            warn(Note(told))
        self.witnesses.thin()
        self._is_unconfirmed = False

    def release(self, is_last: bool) -> None:
        self.cache.release(is_last)

    def send(self, query: str, divisible: bool = False) -> Answer:
        return self._client.send(query, divisible)

    def checked(
        self,
        select: str,
        fits: Fits,
        divisible: bool = False,
        paged: bool = True,
        *,
        most: int = MAX_ROWS,
    ) -> Answer:
        """A `divisible` one that is cut or wrong is left for the caller to split.

        The server stops counting once it is past the `most` rows that are taken.
        """
        try:
            return self._checked(select, fits, divisible, paged, most)
        except WrongAnswerError:
            if divisible:
                raise
            return self._checked(select, fits, divisible, paged, most)

    def total(self, select: str, wrap: Callable[[str], str] = str, divisible: bool = False) -> int:
        """How many rows a SELECT has."""
        for _ in range(2):
            rows = self.send(wrap(filled("total", select=select)), divisible).rows
            if len(rows) == 1 and len(rows[0]) == 1 and is_count(rows[0][0]):
                return number(rows[0][0])
        raise self.wrong("no count where one was asked for")

    def pages(
        self, select: str, first: Answer, total: int, wrap: Callable[[str], str] = str
    ) -> list[Row]:
        """Page through a sorted SELECT, in pages as long as the cut answer `first` was."""
        if total > MAX_ROWS:
            raise self._too_long(f"{total:,}", MAX_ROWS)
        rows: list[Row] = []
        size, names = len(first.rows) or _BATCH_ROWS, variables(first.variables)
        with stage("Paging through a long answer", total) as advance:
            while len(rows) < total:
                text = filled("page", variables=names, select=select, size=size, start=len(rows))
                page = self.send(wrap(text))
                if not page.rows:
                    break
                rows += columns_of(page, first.variables)
                advance(len(page.rows))
        return rows

    def cut(self) -> CutError:
        return CutError(f"{self.address.title} gave only part of an answer.", *ASK_FOR_LESS)

    def wrong(self, what: str) -> WrongAnswerError:
        return WrongAnswerError(
            f"{self.address.title} gave {what}. Its time may have run out, or its data changed.",
            *ASK_FOR_LESS,
        )

    def incomplete(self, got: int, total: int) -> WrongAnswerError:
        return self.wrong(f"{got:,} rows of an answer that has {total:,}")

    def require_among(self, first: list[Row], pages: list[Row]) -> None:
        if not set(nameless(first)) <= set(nameless(pages)):
            raise self.wrong("pages that contradict the start of their answer")

    def _too_long(self, rows: str, most: int) -> TooLongError:
        return TooLongError(
            f"An answer from {self.address.title} would have {rows} rows, and the limit is"
            f" {most:,}. Ask for less: add a LIMIT, or ",
            option("exclude"),
            " the predicate.",
        )

    def _kept(self, query: str, ask: Callable[[], Answer], fits: Fits) -> Answer:
        is_cached = self._in_run or self.cache.seconds
        if is_cached and (answer := self.cache.read(query, fits)):
            self._is_unconfirmed |= self.is_resumed
            return answer
        answer, self._is_unconfirmed = ask(), True
        if is_cached:
            self.cache.write(query, answer)
        return answer

    def _gather(
        self, question: Question, requests: Batch, sizes: Sequence[int] | int, fresh: bool
    ) -> list[Row]:
        rows: list[Row] = []
        done, task = 0, "Checking that the data is the same" if fresh else question.task
        with stage(task, len(requests)) as advance, ThreadPool(self.address.at_once) as pool:
            while done < len(requests):
                if isinstance(sizes, int):
                    guesses = [1.25 * len(rows) / done if done else sizes] * (_WAVE * _BATCH_ITEMS)
                    wave = _batches(requests[done : done + len(guesses)], guesses)
                    batches = list(islice(wave, _WAVE if done else 1))
                else:
                    batches = list(_batches(requests, sizes))
                answers = pool.imap(partial(self._batch, question, fresh), batches)
                for batch, answer in zip(batches, answers, strict=True):
                    if not fresh:
                        self.witnesses.note_batch(question, batch, answer.rows)
                    rows += answer.rows
                    done += len(batch)
                    advance(len(batch))
        return rows

    def _batch(
        self, question: Question, fresh: bool, batch: Batch, largest: int = _BATCH_ITEMS
    ) -> Answer:
        def ask() -> Answer:
            rows, left = list[Row](), batch
            limit = min(largest, self._largest.get(question.task, largest))
            try:
                if len(batch) <= limit:
                    rows, left = question.ask(self, batch)
            except TooHeavyError as error:
                if len(batch) == 1:
                    raise TooHeavyError(f"Can't read {batch[0]}. ", *error.args) from None
                if not isinstance(error, CutError):
                    limit = self._shrunk(question.task, len(batch))
            for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
                rows += self._batch(question, fresh, half, limit).rows
            return Answer([], rows)

        return ask() if fresh else self._kept(question.select(batch), ask, question.fits(batch))

    def _shrunk(self, task: str, size: int) -> int:
        limit = max(size // 4, 1)
        if limit >= _SMALL_BATCH:  # below this, one heavy request is the likelier cause
            if not self._largest:
                warn(Note(f"{self.address.title} is slow, so batches are made smaller."))
            self._largest[task] = min(self._largest.get(task, limit), limit)
        return limit

    def _checked(self, select: str, fits: Fits, divisible: bool, paged: bool, most: int) -> Answer:
        names = _selected(select)
        limit = min(_PAGE, most) if paged else most
        reply = self.send(filled("checked", select=select, limit=limit, most=most + 1), divisible)
        if "rows" not in reply.variables:
            raise KgmlError(f"{self.address.title} answered another query. Check the address.")
        counted = columns_of(reply, ["rows", *names])
        totals = [number(row[0]) for row in counted if is_count(row[0])]
        rows = [row[1:] for row in counted if row[0] is None]
        self._require_fitting(rows, fits)
        if totals == [len(rows)] == [len(set(rows))]:
            return Answer(names, rows)
        if divisible:
            raise self.cut()
        total = totals[0] if totals else self.total(f"{select} LIMIT {most + 1}")
        if total > most:
            raise self._too_long("too many", most)
        if paged:
            first, rows = (
                rows,
                self.pages(f"{select} ORDER BY {variables(names)}", Answer(names, counted), total),
            )
            self._require_fitting(rows, fits)
            if len(set(rows)) == total:
                self.require_among(first, rows)
        if not len(rows) == len(set(rows)) == total:
            raise self.incomplete(len(set(rows)), total)
        return Answer(names, rows)

    def _require_fitting(self, rows: list[Row], fits: Fits) -> None:
        if not all(map(fits, rows)):
            raise self.wrong("a row that is no answer to what was asked")


def is_count(term: Term | None) -> bool:
    return bool(term and is_literal(term) and text_of(term).isascii() and text_of(term).isdigit())


def is_iri(term: Term | None) -> bool:
    return bool(term and not term.startswith(('"', "_:")))


def number(term: Term | None) -> int:
    return int(text_of(term or '"0"'))


def variables(names: Sequence[str]) -> str:
    return " ".join(f"?{name}" for name in names)


def columns_of(answer: Answer, names: Sequence[str]) -> list[Row]:
    """Rows with the variables in this order. A server may leave out one that is never bound."""
    if answer.variables == list(names):
        return answer.rows
    places = [answer.variables.index(n) if n in answer.variables else -1 for n in names]
    pick = itemgetter(*places, -1)
    return [pick((*row, None))[:-1] for row in answer.rows]


def _selected(select: str) -> list[str]:
    """The variables on the first line of one of kgml's templates."""
    named = re.sub(r"\(.*? AS (\?\w+)\)", r"\1", select.partition("\n")[0])
    return re.findall(r"\?(\w+)", named)


def _batches(requests: Batch, sizes: Sequence[float]) -> Iterator[Batch]:
    start, rows, blocks = 0, 0.0, set[object]()
    for position, request in enumerate(requests):
        rows += sizes[position]
        blocks.add(request.way)
        is_full = rows > _BATCH_ROWS or len(blocks) > _BATCH_BLOCKS
        if position > start and (is_full or position - start == _BATCH_ITEMS):
            yield requests[start:position]
            start, rows, blocks = position, sizes[position], {request.way}
    if requests:
        yield requests[start:]
