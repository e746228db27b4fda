"""Counting and fetching a server's links, each at most once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from kgml.messages import KgmlError, option
from kgml.rdf.graph import Graph, Triple
from kgml.rdf.terms import Term, is_blank, is_literal, literal, split_literal, text_of
from kgml.rdf.vocabulary import XSD
from kgml.sources.base import FORWARDS, HUB_LINKS, MAX_COUNTED
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.answers import Answers, TooLongError, is_iri, number
from kgml.sources.endpoint.client import REMOTE_BLANK, Row, TooHeavyError
from kgml.sources.endpoint.counting import Counting, some_links
from kgml.sources.endpoint.patterns import EdgeRequest, Route
from kgml.sources.endpoint.questions import Asker, Batch, Finder, Question
from kgml.sources.hubs import MAX_FETCHED
from kgml.sources.queries import filled

Adjacency = tuple[int, int]  # a node and a step, by their ids. The step may be a whole direction

MAX_STORE = 20_000_000  # triples, for a server to be asked to go through them all
_FEW_STEPS = 4  # for more, it is cheaper to list a node's links than to name each step
_ROUNDED = (f"^^{XSD}double", f"^^{XSD}float")
_FIRST_OF_AN_ANSWER = re.compile(rf"{REMOTE_BLANK}[A-Za-z]*0*[01]")


class TooManyLinksError(Exception):
    def __init__(self, request: EdgeRequest) -> None:
        self.request = request


@dataclass(frozen=True)
class Fetching(Question):
    language: str | None
    task = "Fetching triples"
    reads_triples = True

    def select(self, batch: Batch) -> str:
        links = patterns.links(batch, self.makes_invalid_iris)
        return filled("links", links=links, language=patterns.in_language(self.language))

    def request_of(self, row: Row, find: Finder) -> EdgeRequest | None:
        return find(row[0], row[1], row[2] is None) if _is_link(row) else None

    def ask(self, asker: Asker, batch: Batch) -> tuple[list[Row], Batch]:
        select, fits = self.select(batch), self.fits(batch)
        try:
            return asker.checked(select, fits, len(batch) > 1, most=MAX_FETCHED).rows, []
        except TooLongError:
            raise TooManyLinksError(batch[0]) from None


class Links:
    def __init__(self, answers: Answers, graph: Graph) -> None:
        self.answers = answers
        self.graph = graph
        # By node, then step. A hub's count stops at a bound, and its resources are counted later.
        self.sizes: dict[int, dict[int, int]] = defaultdict(dict)
        self._resources: dict[Adjacency, int] = {}
        self.crowded: set[Adjacency] = set()  # directions with too many links to list
        self._counted: set[Adjacency] = set()
        self._fetched: dict[str | None, set[Adjacency]] = defaultdict(set)  # by language
        self._routes: dict[Term, Route] = {}  # to blank nodes
        self._blanks_keep_names: bool | None = None
        self._lenient: bool | None = None

    @cached_property
    def is_vast(self) -> bool:
        try:
            select = filled("some-triples", pattern="?i ?p ?o", limit=MAX_STORE + 1)
            return self.answers.count(select, divisible=True) > MAX_STORE
        except TooHeavyError:
            return True

    def size(self, node: int, step: int) -> int | None:
        """How many links the server has, or at least has, if they have been counted."""
        if (node, FORWARDS + step % 2) in self._counted or (node, step) in self._counted:
            return self.sizes[node].get(step, 0)
        return None

    def resources(self, node: int, step: int, most: int = MAX_COUNTED) -> int:
        """The links to resources of an adjacency that was counted. It may stop at `most`."""
        if (node, step) in self._resources or not (size := self.size(node, step)):
            return self._resources.get((node, step), 0)
        if step % 2 and size <= HUB_LINKS:
            return size
        pattern = patterns.links(list(self.requests([(node, step)])), self.makes_invalid_iris, "?o")
        kept = "" if step % 2 else "FILTER(!isLiteral(?o))"

        def counted(distinct: str, divisible: bool = False) -> int:
            select = filled("hub-links", distinct=distinct, links=pattern, limit=most, kept=kept)
            return self.answers.count(select, divisible)

        # DISTINCT takes forty times as long, and only several graphs can hold a triple twice.
        if self.answers.address.graph or self.answers.address.public:
            return counted("")
        try:
            return counted("DISTINCT", divisible=True)
        except TooHeavyError:
            return counted("")

    def is_fetched(self, adjacency: Adjacency, language: str | None) -> bool:
        return adjacency in self._fetched[None] or adjacency in self._fetched[language]

    def count(self, adjacencies: Iterable[Adjacency]) -> None:
        """Count each by its step, or list it if that is a direction, unless it proves crowded."""
        wanted = {a for a in adjacencies if self.size(*a) is None and a not in self.crowded}
        ways = Counter((node, FORWARDS + step % 2) for node, step in wanted)
        listed = {way for way, steps in ways.items() if steps > _FEW_STEPS or way in wanted}
        self._count(listed - self.crowded, is_listing=True)
        self._count({a for a in wanted if a[1] >= 0 and self.size(*a) is None}, is_listing=False)

    def count_crowded(self, ways: Iterable[Adjacency]) -> None:
        """Count by every step even so. To find the steps, the server goes through all the links."""
        for node, way in sorted(self.crowded.intersection(ways)):
            for request in self.requests([(node, way)]):
                links = some_links([request], self.makes_invalid_iris, MAX_COUNTED + 1)
                if self.answers.count(links) > MAX_COUNTED:
                    raise KgmlError(
                        f"Can't read {request}. An exact answer needs all their predicates, and"
                        f" they are over {MAX_COUNTED:,}, too many for"
                        f" {self.answers.address.title} to go through. A file has no such limit."
                    )
                rows = self.answers.rows(filled("steps", links=self.pattern([request])), _is_step)
                predicates = self.graph.intern_predicates(sorted(row[1] or "" for row in rows))
                self.count((node, 2 * each + way % 2) for each in predicates.tolist())

    def _count(self, wanted: set[Adjacency], is_listing: bool) -> None:
        for inverse in (False, True):
            requests = list(self.requests(a for a in wanted if a[1] % 2 == inverse))
            question = Counting(self.makes_invalid_iris, inverse, is_listing)
            guess = 1 if not is_listing else 4 if inverse else 20
            rows = self.answers.gather(question, requests, guess) if requests else []
            nodes = self.graph.find([row[0] or "" for row in rows]).tolist()
            named = iter(self.graph.intern_predicates([row[1] for row in rows if row[1]]).tolist())
            for node, (_, predicate, size, resources) in zip(nodes, rows, strict=True):
                if not predicate:
                    self.crowded.add((node, FORWARDS + inverse))
                    continue
                step = 2 * next(named) + inverse
                self.sizes[node][step] = number(size)
                if resources:
                    self._resources[node, step] = number(resources)
        self._counted |= wanted - self.crowded
        for node, _ in wanted if is_listing and self._routes else ():
            is_listed = {(node, FORWARDS), (node, FORWARDS + 1)} <= self._counted
            if is_listed and self.graph.terms[node] in self._routes and not self.sizes[node]:
                raise KgmlError(
                    f"{self.answers.address.title} no longer has a blank node that it gave before."
                    " If its data has changed, run again with ",
                    option("refresh", True),
                    ".",
                )

    def fetch(self, adjacencies: Iterable[Adjacency], language: str | None) -> None:
        wanted = {b for b in adjacencies if not self.is_fetched(b, language) and self.size(*b) != 0}
        requests = self.requests(wanted)
        for request, meant in requests.items():  # a hub that was counted is refused unread
            if (self.size(*meant[0]) or 0) > HUB_LINKS and self.resources(*meant[0]) > MAX_FETCHED:
                raise TooManyLinksError(request)
        if requests:
            sizes = [sum(self.size(*each) or 0 for each in meant) for meant in requests.values()]
            question = Fetching(self.makes_invalid_iris, language)
            rows = self.answers.gather(question, list(requests), sizes if all(sizes) else 3)
            self.graph.add(self._triples(rows))
        self._fetched[language] |= wanted
        self._fetched[None] |= {a for a in wanted if a[1] % 2}  # never a literal

    def requests(self, adjacencies: Iterable[Adjacency]) -> dict[EdgeRequest, list[Adjacency]]:
        """A request for each adjacency that a server can have, in an order free of ids."""
        found = defaultdict(list)
        for node, step in adjacencies:
            if route := self._route(self.graph.terms[node]):
                predicate = "" if step < 0 else self.graph.predicates[step // 2]
                found[EdgeRequest(route, predicate, bool(step % 2))].append((node, step))
        return {request: found[request] for request in sorted(found, key=EdgeRequest.order)}

    def pattern(self, requests: Sequence[EdgeRequest]) -> str:
        return patterns.links(requests, self.makes_invalid_iris)

    def makes_invalid_iris(self) -> bool:
        if self._lenient is None:
            try:
                self._lenient = bool(self.answers.rows(filled("lenient")))
            except KgmlError:  # a strict server may refuse; a real failure shows in the next query
                self._lenient = False
        return self._lenient

    def _route(self, term: Term) -> Route | None:
        if is_blank(term):
            return self._routes.get(term)
        return None if is_literal(term) else Route((term,))

    def _triples(self, rows: list[Row]) -> list[Triple]:
        triples = list(map(_triple, rows))
        with_blanks = [
            (row, triple)
            for row, triple in zip(rows, triples, strict=True)
            if triple[0].startswith(REMOTE_BLANK) or triple[2].startswith(REMOTE_BLANK)
        ]
        if with_blanks and self._blanks_keep_names is not False:
            routes: dict[Term, Route] = {}
            for (node, _, value, subject, _), (_, predicate, _) in with_blanks:
                end, before = value or subject or "", self._route(node or "")
                if before and end.startswith(REMOTE_BLANK) and end not in self._routes:
                    route = before.then(predicate, value is None)
                    routes[end] = min(route, routes.get(end, route))
            if self._blanks_keep_names is None and not self._keep_names(routes):
                self.graph.add(map(_triple, self._all_with_blanks()))
                self._blanks_keep_names = False
            else:
                self._blanks_keep_names = True
                self._routes |= routes
        if self._blanks_keep_names is False:
            mixed = {triple for _, triple in with_blanks}
            return [triple for triple in triples if triple not in mixed]
        return triples

    def _all_with_blanks(self) -> list[Row]:
        """Where each answer names them anew, only one answer that holds all can tell them apart."""
        select = filled("links", links="?s ?p ?o FILTER(isBlank(?s) || isBlank(?o))", language="")
        with suppress(TooLongError):
            if not self.is_vast:
                return self.answers.rows(select, _is_link, paged=False)
        raise KgmlError(
            f"{self.answers.address.title} names blank nodes anew in each answer, so all must be"
            " read at once, and it has too many triples for that. Read a smaller ",
            option("graph"),
            " or a file, or ",
            option("exclude"),
            " the predicates that lead to blank nodes.",
        )

    def _keep_names(self, routes: dict[Term, Route]) -> bool:
        """Whether the server calls a blank node the same in every answer. Jena starts at b0."""
        if any(map(_FIRST_OF_AN_ANSWER.fullmatch, routes)):
            return False
        blank, route = min(routes.items(), key=lambda item: item[1])
        links = self.pattern([EdgeRequest(route, inverse=inverse) for inverse in (False, True)])
        rows = self.answers.rows(filled("steps", links=links), _is_step)
        return any(row[0] == blank for row in rows)


def _is_step(row: Row) -> bool:
    node, predicate = row[:2]
    return bool(node and predicate and not is_literal(node)) and is_iri(predicate)


def _is_link(row: Row) -> bool:
    value, subject = row[2:4]
    return _is_step(row) and (value is None) != (subject is None) and not is_literal(subject or "")


def _triple(row: Row) -> Triple:
    node, predicate, value, subject, digits = (term or "" for term in row)
    if subject:
        return subject, predicate, node
    if value.endswith(_ROUNDED) and is_literal(value) and text_of(digits):
        value = literal(text_of(digits), split_literal(value).datatype)
    return node, predicate, value
