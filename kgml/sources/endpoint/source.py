"""An endpoint, and any local triples beside it, as one graph."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Bools, Ints, distinct
from kgml.conditions import Atom
from kgml.conditions.reads import steps_of
from kgml.messages import KgmlError, command, option, some_of
from kgml.rdf.graph import Degrees, Graph
from kgml.rdf.names import Names
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.serializer import is_writable
from kgml.rdf.terms import Term, is_blank, is_literal
from kgml.rdf.vocabulary import CONCEPT_HIERARCHIES, OWL
from kgml.sources.base import (
    ANY_LINK,
    EVERY_STEP,
    HUB_LINKS,
    Profile,
    Selection,
    Source,
    as_degrees,
    holders_in,
    merged,
    step_of,
)
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.address import Address
from kgml.sources.endpoint.answers import Answers, number
from kgml.sources.endpoint.client import TooHeavyError
from kgml.sources.endpoint.links import Adjacency, Links
from kgml.sources.endpoint.members import CLASSES_AT_ONCE, select_members
from kgml.sources.hierarchy import descendants, fetched_members, subclasses
from kgml.sources.queries import filled
from kgml.sources.wikibase import SIGNS, profile_of
from kgml.sparql import select_true
from kgml.sparql.query_parts import split_query

if TYPE_CHECKING:
    from rdflib.query import Result

MAX_SCANNED = 20_000_000  # triples that a server may go through, to sample all its entities
_DECIDED_AT_ONCE = 100


class EndpointSource(Source):
    def __init__(
        self, name: str, local: Graph, names: Names, address: Address, refresh: bool = False
    ) -> None:
        super().__init__(name, local, replace(names, iris=self), address.profile)
        if not address.public:
            del self.profile  # the server is asked when it is first needed
        self.address = address
        self._answers = Answers(address, refresh)
        self._links = Links(self._answers, self.graph)
        self._local = frozenset(local.predicates)
        self._on_server: dict[str, bool] = {}  # by predicate
        self._schemes: dict[str, bool] = {}

    @cached_property
    def profile(self) -> Profile:  # type: ignore[override]
        return profile_of(self, self.address.profile)

    @property
    def server(self) -> Self:
        return self

    def has_iri(self, iri: str) -> bool:
        return self.graph.has_iri(iri)

    def has_scheme_of(self, iri: str) -> bool:
        scheme = iri.partition(":")[0]
        if scheme not in self._schemes:
            self._schemes[scheme] = self.graph.has_scheme_of(iri) or bool(self.present([iri])[0])
        return self._schemes[scheme]

    @property
    def has_local_triples(self) -> bool:
        return bool(self._local)

    def query(self, text: str) -> "Result":
        from kgml.sources.endpoint.free_queries import run_query

        if self._local:
            raise KgmlError(
                f"A query can't read {self.address.title} and local files together. Run ",
                command("query"),
                " on one of them; a saved table of entity and label serves as ",
                option("labels"),
                ".",
            )
        return run_query(self._answers, text, self.names.prefixes)

    def select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        if not of_class and not having:
            return Selection([], 0)
        if having == ANY_LINK and not of_class and self.is_vast:
            raise KgmlError(
                f"{self.address.title} has too many triples to sample all its entities."
                " Say which the target is for, with ",
                option("of_class"),
                ".",
            )
        graph, typed = self.graph, Step(self.profile.type_predicate)
        types, classes = None, None
        if of_class:
            classes = descendants(self, self.locate([of_class]), self.profile.class_hierarchy).nodes
            backwards = self.step_id(typed) + 1
            types = list(self._links.requests((node, backwards) for node in classes.tolist()))

        # Entities whose type or predicate is in a local file are found here.
        nodes = NONE
        if classes is not None and typed.predicate in self._local:
            nodes = graph.follow(classes, graph.step_id(typed) + 1)[1]
        if (
            having
            and self._local
            and (having == ANY_LINK or step_of(having).predicate in self._local)
        ):
            nodes = np.append(nodes, holders_in(graph, having))
        nodes = distinct(nodes[~graph.is_blank[nodes]])
        if classes is not None:
            owner, own_types = self.follow(nodes, typed)
            nodes = nodes[distinct(owner[np.isin(own_types, classes)])]
        if having:
            nodes = nodes[self.has(nodes, having)]
        return select_members(self._links, types, having, sample, set(graph.terms_of(nodes)))

    @cached_property
    def is_vast(self) -> bool:
        try:
            return self._triples("?i ?p ?o", MAX_SCANNED + 1) > MAX_SCANNED
        except TooHeavyError:
            return True

    def answer(self, select: str) -> Sequence[Sequence[Term | None]]:
        return self._answers.rows(select)

    def count_triples(self, predicate: str, most: int) -> int:
        return self._triples(patterns.having(predicate, self._links.makes_invalid_iris), most)

    def _triples(self, pattern: str, most: int) -> int:
        return self._links.total(filled("some-triples", pattern=pattern, limit=most))

    def has_predicate(self, predicate: str) -> bool:
        if predicate in self._local:
            return True
        if predicate not in self._on_server:
            # The others are sure to be asked about, and one request serves them all.
            hierarchy = [step.predicate for step in self.address.profile.class_hierarchy]
            usual = {*hierarchy, *CONCEPT_HIERARCHIES, *SIGNS}
            asked = sorted({predicate, *usual} - self._on_server.keys())
            lenient = self._links.makes_invalid_iris
            searches = (
                filled("predicate", number=i, links=patterns.having(iri, lenient))
                for i, iri in enumerate(asked)
            )
            rows = self._answers.rows(filled("found", searches=" UNION ".join(searches)))
            found = {asked[number(row[0])] for row in rows}
            self._on_server |= {iri: iri in found for iri in asked}
        return self._on_server[predicate]

    def known_predicates(self) -> list[str]:
        kinds = (OWL + "ObjectProperty", OWL + "DatatypeProperty")
        declared = patterns.union([f"?term a <{kind}>" for kind in kinds])
        return sorted({*self._local, *self._vocabulary("?s ?term ?o", declared)})

    def known_classes(self) -> list[str]:
        typed = self.profile.type_predicate
        here = self.graph.terms_of(distinct(self.graph.pairs(typed)[1]))
        there = self._vocabulary(f"?s <{typed}> ?term", f"?term a <{OWL}Class>")
        return sorted({term for term in here if not is_blank(term)} | there)

    def locate(self, terms: Sequence[Term]) -> Ints:
        return self.graph.intern(terms)

    def step_id(self, step: Step) -> int:
        self.graph.intern_predicates([step.predicate])
        return self.graph.step_id(step)

    def present(self, entities: Sequence[str]) -> Bools:
        # Whatever comes next needs these counts.
        return np.bincount(self.count(self.locate(entities)).owner, minlength=len(entities)) > 0

    def count(self, nodes: Ints, steps: Sequence[int] | None = None) -> Degrees:
        links, listed = self._links, nodes.tolist()
        ways = [EVERY_STEP] if steps is None else [step for step in steps if self._may_have(step)]
        links.count(((node, step) for node in listed if node >= 0 for step in ways), links.all)
        there = as_degrees(
            (owner, step, size)
            for owner, node in enumerate(listed)
            for step, size in links.all.sizes.get(node, {}).items()
            if steps is None or step in ways
        )
        self._fetch_shared(nodes, there, HUB_LINKS)
        return merged(there, super().count(nodes, steps))

    def count_resources(self, nodes: Ints, steps: Ints) -> Degrees:
        counts, pairs = (
            self._links.resources,
            list(zip(nodes.tolist(), steps.tolist(), strict=True)),
        )
        every = {(node, step) for node, step in pairs if node >= 0 and step == EVERY_STEP}
        self._links.count(every | self._adjacencies(nodes, steps), counts)
        there = as_degrees(
            (owner, step, size)
            for owner, (node, way) in enumerate(pairs)
            if (sizes := counts.sizes.get(node))
            for step in (sizes if way == EVERY_STEP else [way])
            if (size := sizes.get(step))
        )
        self._fetch_shared(nodes, there, np.inf)
        return merged(there, super().count_resources(nodes, steps))

    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        typed = Step(self.profile.type_predicate, inverse=True)
        if typed.predicate in self._local:
            return fetched_members(self, classes, hierarchy)
        kinds, under = subclasses(self, classes, hierarchy)
        owner, _, size = self.count_resources(kinds, np.full(len(kinds), self.step_id(typed)))
        under = csr_array(under[owner].T)  # classes by those under them that have members
        each = zip(classes.tolist(), np.split(under.indices, under.indptr[1:-1]), strict=False)
        members = (
            size[own].sum() if len(own) < 2 else self._members_of(node, kinds[owner[own]])
            for node, own in each
        )
        return np.fromiter(members, np.int64)

    def _members_of(self, node: int, kinds: Ints) -> int:
        """A member may be in several of a class's subclasses, so one query names them all."""
        if len(kinds) > CLASSES_AT_ONCE:
            raise KgmlError(
                f"{self.names.shorten(self.graph.terms[node])} has {len(kinds):,} subclasses,"
                f" too many for {self.address.title} to count its members. Learn types"
                " with ",
                option("kind", "classes"),
                ", or from a file.",
            )
        back = self.step_id(Step(self.profile.type_predicate, inverse=True))
        pattern = self._links.pattern(list(self._links.requests((k, back) for k in kinds.tolist())))
        return self._links.total(filled("holders", pattern=pattern))

    def _fetch_shared(self, nodes: Ints, there: Degrees, most: float) -> None:
        """A triple may be both on the server and in a local file, and only fetching can tell."""
        if self._local:
            shared = np.flatnonzero((there.size <= most) & self._is_local(there.step))
            starts, by = nodes[there.owner[shared]], there.step[shared]
            both = distinct(self.graph.follow(starts, by)[0])
            self.fetch(starts[both], by[both])

    def fetch(self, nodes: Ints, steps: Ints, language: str | None = None) -> None:
        links = self._links
        wanted = [b for b in self._adjacencies(nodes, steps) if not links.is_fetched(b, language)]
        if wanted:
            # Links that came from their other ends need not come again.
            starts, by = np.array(wanted).T
            held = np.bincount(self.graph.follow(starts, by)[0], minlength=len(wanted))
            held[self._is_local(by)] = 0
            counts = zip(wanted, held.tolist(), strict=True)
            links.fetch((b for b, size in counts if size != links.size(*b)), language)

    def are_hubs(self, nodes: Ints, steps: Ints) -> Bools:
        self._links.count(self._adjacencies(nodes, steps), self._links.all)
        pairs = zip(nodes.tolist(), steps.tolist(), strict=True)
        return np.array([(self._links.size(*pair) or 0) > HUB_LINKS for pair in pairs], bool)

    def decide(self, condition: Atom, entities: Sequence[str]) -> set[str]:
        if needed := self._local_predicates_in(condition):
            raise KgmlError(
                f"The way from {some_of(entities)} runs through a hub, so {self.address.title} must"
                f" test a condition by itself, but {self.names.shorten(needed[0])} is in a local"
                " file. Leave the file out, or load it into the server."
            )
        # An invalid IRI makes the query slower, so those go by themselves.
        kinds = (
            [e for e in sorted(entities) if is_writable(e) == valid] for valid in (True, False)
        )
        return set().union(*(self._decide(condition, some) for some in kinds if some))

    def _decide(self, condition: Atom, entities: list[str]) -> set[str]:
        from kgml.sources.endpoint.free_queries import complete_select

        if len(entities) <= _DECIDED_AT_ONCE:
            try:
                query = split_query(select_true(condition, entities), {})
                return {row[0] or "" for row in complete_select(self._answers, query).rows}
            except TooHeavyError:
                if len(entities) == 1:
                    raise
        half = len(entities) // 2
        return self._decide(condition, entities[:half]) | self._decide(condition, entities[half:])

    def _adjacencies(self, nodes: Ints, steps: Ints) -> set[Adjacency]:
        possible = {step for step in set(steps.tolist()) if self._may_have(step)}
        pairs = zip(nodes.tolist(), steps.tolist(), strict=True)
        return {(node, step) for node, step in pairs if node >= 0 and step in possible}

    def _may_have(self, step: int) -> bool:
        return step >= 0 and self._on_server.get(self.graph.predicates[step // 2], True)

    def _is_local(self, steps: Ints) -> Bools:
        return steps < 2 * len(self._local)  # the local predicates were the first to get ids

    def _local_predicates_in(self, condition: Atom) -> list[str]:
        steps = steps_of(condition)
        return sorted(p for p in self._local if any(step.may_take(p) for step in steps))

    def _vocabulary(self, *searches: str) -> set[str]:
        found: Iterable[str] = (
            row[0] or ""
            for search in searches
            for row in self._answers.client.send(filled("vocabulary", pattern=search)).rows
        )
        return {term for term in found if not is_blank(term) and not is_literal(term)}
