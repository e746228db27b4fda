"""Counting and fetching a server's links, each at most once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from kgml.messages import KgmlError, option
from kgml.rdf.graph import Graph, Triple
from kgml.rdf.terms import Term, is_blank, is_literal, literal, split_literal, text_of
from kgml.rdf.vocabulary import XSD
from kgml.sources.base import EVERY_STEP, HUB_LINKS
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.answers import Answers, number
from kgml.sources.endpoint.client import REMOTE_BLANK, Answer, Row
from kgml.sources.endpoint.patterns import EdgeRequest, Route
from kgml.sources.queries import filled

Adjacency = tuple[int, int]  # a node and a step, by their ids

_FEW_STEPS = 4  # for more, it is cheaper to count all of a node's links than to name each step
_MAX_COUNTED = 1_000_000  # links to resources, if counting them all times out; past any threshold
_ROUNDED = (f"^^{XSD}double", f"^^{XSD}float")
_FIRST_OF_AN_ANSWER = re.compile(rf"{REMOTE_BLANK}[A-Za-z]*0*[01]")


class Counts:
    """The sizes of adjacencies, with their literals or without."""

    def __init__(self, kept: str, most: int) -> None:
        self.kept = kept  # a filter on the links
        self.most = most  # where a count stops, if the whole one takes too long
        self.sizes: dict[int, dict[int, int]] = defaultdict(dict)  # by node, then step
        self.done: set[Adjacency] = set()

    def size(self, node: int, step: int) -> int | None:
        if (node, EVERY_STEP) in self.done or (node, step) in self.done:
            return self.sizes[node].get(step, 0)
        return None


class Links:
    def __init__(self, answers: Answers, graph: Graph) -> None:
        self.answers = answers
        self.graph = graph
        self.all = Counts("", HUB_LINKS + 1)
        self.resources = Counts(patterns.NO_LITERALS, _MAX_COUNTED)
        self._fetched: dict[str | None, set[Adjacency]] = defaultdict(set)  # by language
        self._routes: dict[Term, Route] = {}  # to blank nodes
        self._blanks_keep_names: bool | None = None
        self._lenient: bool | None = None

    def size(self, node: int, step: int) -> int | None:
        """How many links the server has, if they have been counted."""
        size = self.all.size(node, step)
        return self.resources.size(node, step) if size is None and step % 2 else size

    def is_fetched(self, adjacency: Adjacency, language: str | None) -> bool:
        return adjacency in self._fetched[None] or adjacency in self._fetched[language]

    def count(self, adjacencies: Iterable[Adjacency], counts: Counts) -> None:
        wanted = {adjacency for adjacency in adjacencies if counts.size(*adjacency) is None}
        if counts is self.all:
            steps = Counter(node for node, _ in wanted)
            wanted = {(n, step if steps[n] <= _FEW_STEPS else EVERY_STEP) for n, step in wanted}
        requests = self.requests(wanted)
        if requests:
            guess = 25 if any(not request.predicate for request in requests) else 1
            select = partial(self._select, "degrees", kept=counts.kept)
            rows = self.answers.gather(
                "Counting links", list(requests), select, guess, partial(self._bounded, counts)
            )
            rows = [row for row in rows if row[0] and row[1]]  # some servers count an empty group
            nodes = self.graph.find([row[0] or "" for row in rows]).tolist()
            predicates = self.graph.intern_predicates([row[1] or "" for row in rows]).tolist()
            for node, predicate, row in zip(nodes, predicates, rows, strict=True):
                for step, size in enumerate(map(number, row[2:]), 2 * predicate):
                    if size:
                        counts.sizes[node][step] = size
        for node, step in wanted:
            if (
                step == EVERY_STEP
                and self.graph.terms[node] in self._routes
                and not counts.sizes[node]
            ):
                raise KgmlError(
                    f"{self.answers.address.title} no longer has a blank node that it gave before."
                    " If its data has changed, run again with ",
                    option("refresh", True),
                    ".",
                )
        counts.done |= wanted

    def fetch(self, adjacencies: Iterable[Adjacency], language: str | None) -> None:
        wanted = {b for b in adjacencies if not self.is_fetched(b, language) and self.size(*b) != 0}
        requests = self.requests(wanted)
        if requests:
            sizes = [
                sum(self.size(*each) or self.resources.size(*each) or 0 for each in meant)
                for meant in requests.values()
            ]
            select = partial(self._select, "links", language=patterns.in_language(language))
            task = "Fetching triples"
            rows = self.answers.gather(task, list(requests), select, sizes if all(sizes) else 3)
            self.graph.add(self._triples(rows))
        self._fetched[language] |= wanted
        self._fetched[None] |= {
            adjacency for adjacency in wanted if adjacency[1] % 2
        }  # never a literal

    def requests(self, adjacencies: Iterable[Adjacency]) -> dict[EdgeRequest, list[Adjacency]]:
        """A request for each adjacency that a server can have, in an order free of ids."""
        found = defaultdict(list)
        for node, step in adjacencies:
            if route := self._route(self.graph.terms[node]):
                way = (
                    ("", False) if step < 0 else (self.graph.predicates[step // 2], bool(step % 2))
                )
                found[EdgeRequest(route, *way)].append((node, step))
        return dict(sorted(found.items()))

    def pattern(self, requests: Sequence[EdgeRequest]) -> str:
        return patterns.links(requests, self.makes_invalid_iris)

    def makes_invalid_iris(self) -> bool:
        if self._lenient is None:
            try:
                self._lenient = bool(self.answers.rows(filled("lenient")))
            except KgmlError:  # a strict server may refuse; a real failure shows in the next query
                self._lenient = False
        return self._lenient

    def _select(self, template: str, requests: Sequence[EdgeRequest], **parts: object) -> str:
        return filled(template, links=self.pattern(requests), **parts)

    def _route(self, term: Term) -> Route | None:
        if is_blank(term):
            return self._routes.get(term)
        return None if is_literal(term) else Route((term,))

    def _bounded(self, counts: Counts, request: EdgeRequest) -> list[Row]:
        """The degrees of a node whose links take too long to count: each stops at a bound."""
        if request.route.inverse:
            raise self.answers.incomplete(0, None)
        ways = [request]
        if not request.predicate:
            found = sorted(
                row[1] or "" for row in self.answers.rows(self._select("steps", [request]))
            )
            ways = [
                EdgeRequest(request.route, p, inverse) for p in found for inverse in (False, True)
            ]
        rows: list[Row] = []
        for way in ways:
            total = self.total(
                self._select("some-links", [way], kept=counts.kept, limit=counts.most)
            )
            sizes = (literal(str(total)), None)
            rows.append(
                (way.route.iris[0], way.predicate, *(sizes[::-1] if way.inverse else sizes))
            )
        return rows

    def total(self, select: str) -> int:
        def ask() -> Answer:
            return Answer([], [(literal(str(self.answers.total(select))),)])

        return number(self.answers.kept(filled("total", select=select), ask).rows[0][0])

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
                # Then only one answer can tell them apart, so it must hold them all.
                pattern = "?s ?p ?o FILTER(isBlank(?s) || isBlank(?o))"
                every = self.answers.rows(filled("links", links=pattern, language=""), paged=False)
                self.graph.add(map(_triple, every))
                self._blanks_keep_names = False
            else:
                self._blanks_keep_names = True
                self._routes |= routes
        if self._blanks_keep_names is False:
            mixed = {triple for _, triple in with_blanks}
            return [triple for triple in triples if triple not in mixed]
        return triples

    def _keep_names(self, routes: dict[Term, Route]) -> bool:
        """Whether the server calls a blank node the same in every answer. Jena starts at b0."""
        if any(map(_FIRST_OF_AN_ANSWER.fullmatch, routes)):
            return False
        blank, route = min(routes.items(), key=lambda item: item[1])
        return any(
            row[0] == blank
            for row in self.answers.rows(self._select("steps", [EdgeRequest(route)]))
        )


def _triple(row: Row) -> Triple:
    node, predicate, value, subject, digits = (term or "" for term in row)
    if subject:
        return subject, predicate, node
    if value.endswith(_ROUNDED) and is_literal(value) and text_of(digits):
        value = literal(text_of(digits), split_literal(value).datatype)
    return node, predicate, value
