"""Answers that are asked for again when a run ends, to tell whether the data has changed.

They are the choice of entities, the first links that were fetched, among which are the labels, and
a few requests of every later batch.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import NamedTuple

from kgml.sources.endpoint.client import REMOTE_BLANK, Answer, Row
from kgml.sources.endpoint.patterns import EdgeRequest
from kgml.sources.endpoint.questions import Batch, Question

FIRST_LINKS = 25_000  # that are all witnesses
OF_A_BATCH = 40
_MAX_ROWS = 1000  # of one request
_MIN_CHANGED = 5  # of one predicate's witnesses, to be more than a live store's daily edits

Again = Callable[[Question, Batch, list[int]], list[Row]]  # takes the rows that each had


class _Witness(NamedTuple):
    digest: bytes
    rows: int
    is_lasting: bool  # or only until it has been confirmed once


class Changes(NamedTuple):
    changed: int
    asked: int
    are_sweeping: bool  # most of a predicate's, as against an edit here and there


class Witnesses:
    def __init__(self) -> None:
        self._requests = defaultdict[Question, dict[EdgeRequest, _Witness]](dict)
        self._queries: dict[str, tuple[Callable[[], Answer], bytes]] = {}
        self._first_left = FIRST_LINKS

    def note_query(self, query: str, ask: Callable[[], Answer], answer: Answer) -> None:
        self._queries.setdefault(query, (ask, _digest(answer.rows)))

    def note_batch(self, question: Question, batch: Batch, rows: list[Row]) -> None:
        found, stride = question.by_request(batch, rows), -(-len(batch) // OF_A_BATCH)
        for position, request in enumerate(batch):
            own, is_lasting = found.get(request, []), position % stride == 0
            is_first = question.reads_triples and self._first_left > 0
            if (is_first or is_lasting) and not request.route.inverse and len(own) <= _MAX_ROWS:
                self._first_left -= is_first * max(len(own), 1)
                witness = _Witness(_digest(map(question.gist, own)), len(own), is_lasting)
                self._requests[question].setdefault(request, witness)

    def changes(self, again: Again) -> Changes:
        asked, changed = Counter[object](), Counter[object]()
        for ask, digest in self._queries.values():
            asked[None] += 1
            changed[None] += _digest(ask().rows) != digest
        for question, witnesses in self._requests.items():
            batch = sorted(witnesses, key=EdgeRequest.order)
            rows = again(question, batch, [witnesses[request].rows for request in batch])
            found = question.by_request(batch, rows)
            for request in batch:
                now, then = found.get(request, []), witnesses[request]
                if now or then.rows:
                    kind = question.task, request.predicate, request.inverse
                    asked[kind] += 1
                    changed[kind] += _digest(map(question.gist, now)) != then.digest
        sweeping = any(n >= _MIN_CHANGED and 2 * n > asked[kind] for kind, n in changed.items())
        return Changes(changed.total(), asked.total(), sweeping)

    def thin(self) -> None:
        """After they were confirmed, so that the next job on the source asks for few."""
        self._queries.clear()
        for question, witnesses in self._requests.items():
            self._requests[question] = {r: each for r, each in witnesses.items() if each.is_lasting}


def nameless(rows: Iterable[Row]) -> Iterable[Row]:
    """A server may name a blank node anew in each answer."""
    return (tuple(t and ("_:" if t.startswith(REMOTE_BLANK) else t) for t in row) for row in rows)


def _digest(rows: Iterable[Row]) -> bytes:
    return sha256("".join(sorted(map(ascii, nameless(rows)))).encode()).digest()
