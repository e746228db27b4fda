"""Counting links with bounded work: a query goes through so many, however large a hub is."""

from collections.abc import Callable
from dataclasses import dataclass

from kgml.rdf.terms import literal
from kgml.sources.base import HUB_LINKS, MAX_LISTED
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.answers import any_row, columns_of, is_count, number
from kgml.sources.endpoint.client import Row, TooHeavyError
from kgml.sources.endpoint.patterns import EdgeRequest
from kgml.sources.endpoint.questions import Asker, Batch, Finder, Question
from kgml.sources.queries import filled

MAX_SCANNED = 40_000  # links that one batch goes through; more than MAX_LISTED
_COLUMNS = ("rows", "s", "p", "size", "resources")


@dataclass(frozen=True)
class Counting(Question):
    """Rows of a node, a predicate, its links, and those of them that lead to resources.

    A count that stopped at its bound lacks the last, and that of a crowded node its predicate too.
    A batch has one direction, since Virtuoso miscounts a UNION of both.
    """

    inverse: bool
    is_listing: bool  # whether the requests name no predicate
    task = "Counting links"

    def select(self, batch: Batch) -> str:
        return self._query(batch, self._limit(batch))

    def request_of(self, row: Row, find: Finder) -> EdgeRequest | None:
        node, predicate, size, resources = row
        if not is_count(size) or not number(size):
            return None
        if resources and not (predicate and is_count(resources)):
            return None
        return find(node, predicate, self.inverse) if number(resources) <= number(size) else None

    def gist(self, row: Row) -> Row:
        return row[1], str(min(number(row[2]), HUB_LINKS + 1))

    def ask(self, asker: Asker, batch: Batch) -> tuple[list[Row], Batch]:
        limit = self._limit(batch)
        try:
            rows, total = self._counted(asker, batch, limit)
            # A route leads to a blank node's siblings too, which share the bound.
            while len(batch) == 1 and batch[0].route.inverse and total == limit:
                rows, total = self._counted(asker, batch, limit := 4 * limit)
        except TooHeavyError:
            if len(batch) > 1 or batch[0].route.inverse:
                raise
            return self._step_by_step(asker, batch[0]), []
        found, kept, left = self.by_request(batch, rows), list[Row](), []
        for request in batch:
            own = found.get(request, [])
            if not request.route.inverse and sum(number(row[2]) for row in own) > self._most:
                kept.append(_stopped(request, self._most + 1))
            elif total == limit:
                left.append(request)
            else:
                kept += own
        return kept, left

    @property
    def _most(self) -> int:
        return MAX_LISTED if self.is_listing else HUB_LINKS

    def _limit(self, batch: Batch) -> int:
        return min(len(batch) * (self._most + 1), MAX_SCANNED)

    def _links(self, batch: Batch, limit: int) -> str:
        return some_links(batch, self.makes_invalid_iris, limit)

    def _query(self, batch: Batch, limit: int) -> str:
        links = self._links(batch, limit)
        return filled("counted", links=links, degrees=filled("degrees", links=links))

    def _counted(self, asker: Asker, batch: Batch, limit: int) -> tuple[list[Row], int]:
        """The sizes must add up to the links that the server went through."""
        reply = columns_of(asker.send(self._query(batch, limit), divisible=True), _COLUMNS)
        totals = [number(row[0]) for row in reply if is_count(row[0])]
        # Some servers count an empty group.
        rows = [row[1:] for row in reply if row[0] is None and (row[1] or row[2])]
        self._require_whole(asker, batch, rows)
        if totals == [sum(number(row[2]) for row in rows)]:
            return rows, totals[0]
        if len(batch) > 1 or not batch[0].route.inverse:
            raise asker.cut()
        links = self._links(batch, limit)  # the siblings' rows may be too many for one answer
        rows = [
            row for row in asker.checked(filled("degrees", links=links), any_row).rows if row[0]
        ]
        self._require_whole(asker, batch, rows)
        if (total := asker.total(links)) != sum(number(row[2]) for row in rows):
            raise asker.wrong("counts that don't add up")
        return rows, total

    def _require_whole(self, asker: Asker, batch: Batch, rows: list[Row]) -> None:
        fits = self.fits(batch)
        is_whole = all(all(row) and fits(row) for row in rows)
        if not is_whole or len({row[:2] for row in rows}) < len(rows):
            raise asker.wrong("a count that is no answer to what was asked")

    def _step_by_step(self, asker: Asker, request: EdgeRequest) -> list[Row]:
        """By the simplest queries, for a node whose own count fails."""
        links = self._links([request], self._most + 1)
        if (total := asker.total(links)) > self._most or not self.is_listing:
            return [_stopped(request, total)] if total else []
        steps = asker.checked(filled("steps", links=f"{{ {links} }}"), self._fits_step(request))
        named = [request._replace(predicate=row[1] or "") for row in sorted(steps.rows, key=str)]
        sizes = [asker.total(self._links([each], HUB_LINKS + 1)) for each in named]
        if not all(sizes) or (sum(sizes) != total and max(sizes, default=0) <= HUB_LINKS):
            raise asker.wrong("counts that don't add up")
        return list(map(_stopped, named, sizes))

    def _fits_step(self, request: EdgeRequest) -> Callable[[Row], bool]:
        fits = self.fits([request])
        return lambda row: all(row) and fits((*row, '"1"', None))


def some_links(batch: Batch, makes_invalid_iris: Callable[[], bool], limit: int) -> str:
    links = patterns.links(batch, makes_invalid_iris, backwards_to="?o")
    return filled("some-links", links=links, limit=limit)


def _stopped(request: EdgeRequest, size: int) -> Row:
    return request.route.iris[0], request.predicate or None, literal(str(size)), None
