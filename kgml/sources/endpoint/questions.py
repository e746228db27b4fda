"""What is asked of a server about many nodes, a batch at a time."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from kgml.rdf.terms import Term, is_blank
from kgml.sources.endpoint.client import Answer, Row, TooHeavyError
from kgml.sources.endpoint.patterns import EdgeRequest

Batch = Sequence[EdgeRequest]
Fits = Callable[[Row], bool]  # whether a row can be part of the answer
Finder = Callable[[Term | None, Term | None, bool], EdgeRequest | None]


class Asker(Protocol):
    """Asks past the cache."""

    def send(self, query: str, divisible: bool = False) -> Answer:
        """The answer, perhaps cut."""

    def checked(
        self, select: str, fits: Fits, divisible: bool = False, *, most: int = ...
    ) -> Answer:
        """The whole answer, unless it has more rows than the `most`."""

    def total(self, select: str) -> int:
        """How many rows it has."""

    def cut(self) -> TooHeavyError:
        """For an answer that is too short."""

    def wrong(self, what: str) -> TooHeavyError:
        """For one that can't be true."""


@dataclass(frozen=True)
class Question(ABC):
    makes_invalid_iris: Callable[[], bool]
    task: ClassVar[str]  # as progress shows it
    reads_triples: ClassVar[bool] = False  # as against counting them

    @abstractmethod
    def select(self, batch: Batch) -> str:
        """The query, by which the cache knows the batch."""

    @abstractmethod
    def request_of(self, row: Row, find: Finder) -> EdgeRequest | None:
        """The request that a row answers. None if it is malformed, or was not asked for."""

    @abstractmethod
    def ask(self, asker: Asker, batch: Batch) -> tuple[list[Row], Batch]:
        """Rows, and the requests that are left to ask in smaller batches. One leaves none."""

    def gist(self, row: Row) -> Row:
        """What of a row must stay the same, however it was asked for."""
        return row

    def fits(self, batch: Batch) -> Fits:
        find = _finder(batch)
        return lambda row: self.request_of(row, find) is not None

    def by_request(self, batch: Batch, rows: list[Row]) -> dict[EdgeRequest | None, list[Row]]:
        found, find = defaultdict(list), _finder(batch)
        for row in rows:
            found[self.request_of(row, find)].append(row)
        return found


def _finder(batch: Batch) -> Finder:
    """By node, predicate and direction. Any blank node may be one that a route leads to."""
    asked = {
        (None if each.route.inverse else each.route.iris[0], each.predicate, each.inverse): each
        for each in batch
    }

    def find(node: Term | None, predicate: Term | None, inverse: bool) -> EdgeRequest | None:
        if node is None or (predicate and predicate.startswith(('"', "_:"))):
            return None
        start = None if is_blank(node) else node
        return asked.get((start, predicate or "", inverse)) or asked.get((start, "", inverse))

    return find
