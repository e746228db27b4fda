"""An endpoint, and any local triples beside it, as one graph."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, compact, distinct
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
    BACKWARDS,
    EVERY_STEP,
    FORWARDS,
    HUB_LINKS,
    Predicates,
    Profile,
    Selection,
    Source,
    any_predicate,
    are_crowded,
    as_degrees,
    by_steps,
    having_of,
    holders_in,
    merged,
    step_of,
)
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.address import Address
from kgml.sources.endpoint.answers import Answers, is_count, number
from kgml.sources.endpoint.classes import MemberCounts, members_among_holders, nearest_subclasses
from kgml.sources.endpoint.client import Row, TooHeavyError
from kgml.sources.endpoint.links import Adjacency, Links, TooManyLinksError
from kgml.sources.endpoint.members import is_member, most_hashed, select_members
from kgml.sources.endpoint.patterns import EdgeRequest
from kgml.sources.hierarchy import fetched_members
from kgml.sources.hubs import too_many_links
from kgml.sources.queries import filled
from kgml.sources.runs import join_run
from kgml.sources.titles import codes_titled, in_message
from kgml.sources.wikibase import SIGNS, profile_of
from kgml.sparql import select_true
from kgml.sparql.query_parts import split_query

if TYPE_CHECKING:
    from rdflib.query import Result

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
        self._members = MemberCounts(self, self._links)
        self._given = compact(local.coded())  # before any are fetched into the same graph
        sizes = np.bincount(self._given[:, 1], minlength=len(local.predicates)).tolist()
        self._local = dict(zip(local.predicates, sizes, strict=True))  # how many triples each has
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

    def are_local(self, triples: Ints) -> Bools:
        shape = len(self.graph.terms), len(self.graph.predicates), len(self.graph.terms)
        own, given = (np.ravel_multi_index(tuple(each.T), shape) for each in (triples, self._given))
        return np.isin(own, given)

    @property
    def oldest_answer(self) -> str:
        cache = self._answers.cache
        if cache.oldest is None or not (cache.seconds or cache.has_old):
            return ""
        return datetime.fromtimestamp(cache.oldest, UTC).isoformat(timespec="seconds")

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
        if having != ANY_LINK or of_class:
            return self._select(of_class, having, sample)
        with suppress(TooHeavyError):
            if not self.is_vast:
                return self._select(None, having, sample)
        raise KgmlError(
            f"{self.address.title} has too many triples to sample all its entities."
            " Say which the target is for, with ",
            option("of_class"),
            ".",
        )

    def _select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        graph, typed = self.graph, Step(self.profile.type_predicate)
        types, classes, nearest = None, None, 0
        if of_class:
            most = most_hashed(sample)
            below = nearest_subclasses(self, self.locate([of_class]), self.profile.class_hierarchy)
            classes, nearest = below.nodes, len(below.nodes) if len(below.cut) else 0
            if nearest and having and self._has_few_triples(step_of(having).predicate, most):
                return members_among_holders(self, of_class, having, sample)
            types = self._class_sizes(classes, most + 1)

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
        known = set(graph.terms_of(nodes))
        chosen = select_members(self._links, types, having, sample, known)
        return self._without_unknown(chosen._replace(classes=nearest))

    def _has_few_triples(self, predicate: str, most: int) -> bool:
        return self.count_triples(predicate, most + 1) <= most

    def few_holders(self, step: Step, most: int, most_triples: int) -> list[str] | None:
        local = self._local.get(step.predicate, 0)
        here = super().few_holders(step, most, most_triples) if local else []
        there = self.count_triples(step.predicate, most_triples + 1)
        if here is None or local + there > most_triples:
            return None
        pattern = patterns.having(having_of(step), self._links.makes_invalid_iris)
        select = filled("members", pattern=pattern, bound="")
        if there > most and self._answers.count(f"{select} LIMIT {most + 1}") > most:
            return None
        rows = self._answers.rows(select, is_member, watched=True)
        iris = sorted({*here, *(row[0] or "" for row in rows)})
        return iris if len(iris) <= most else None

    def _class_sizes(self, classes: Ints, most: int) -> dict[EdgeRequest, int]:
        links, back = self._links, self.step_id(Step(self.profile.type_predicate, inverse=True))
        links.count(adjacencies := [(node, back) for node in classes.tolist()])
        return {
            request: sum(links.resources(*each, most) for each in meant)
            for request, meant in links.requests(adjacencies).items()
        }

    @property
    def is_vast(self) -> bool:
        return self._links.is_vast

    def answer(self, select: str, watched: bool = False) -> Sequence[Sequence[Term | None]]:
        return self._answers.rows(select, watched=watched)

    def count_triples(self, predicate: str, most: int) -> int:
        pattern = patterns.having(predicate, self._links.makes_invalid_iris)
        return self._answers.count(filled("some-triples", pattern=pattern, limit=most))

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
            select = filled("found", searches=" UNION ".join(searches))
            rows = self._answers.rows(select, partial(_is_position, len(asked)), watched=True)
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
        join_run(self._answers)  # a job that asks nothing new may still use unconfirmed answers
        return self.graph.intern(terms)

    def step_id(self, step: Step) -> int:
        self.graph.intern_predicates([step.predicate])
        return self.graph.step_id(step)

    def present(self, entities: Sequence[str]) -> Bools:
        nodes, found = self.locate(entities), super().present(entities)
        for way in (FORWARDS, BACKWARDS):  # whatever comes next needs these counts
            asked = nodes[~found].tolist()
            self._links.count((node, way) for node in asked)
            found[~found] = [
                bool(self._links.sizes.get(node)) or (node, way) in self._links.crowded
                for node in asked
            ]
        return found

    def count(self, nodes: Ints, steps: Sequence[int] = (FORWARDS, BACKWARDS)) -> Degrees:
        ways = set(filter(self._may_have, steps))
        asked = [(node, step) for node in nodes[nodes >= 0].tolist() for step in ways]
        self._links.count(asked)
        self._links.count_crowded(asked)
        there = by_steps(self._counted(nodes), steps)
        self._fetch_shared(nodes, there, HUB_LINKS)
        return merged(there, super().count(nodes, steps))

    def crowded(self, nodes: Ints) -> Bools:
        return self._listing(nodes)[1]

    def count_listed(self, nodes: Ints, wanted: Predicates = any_predicate) -> Degrees:
        degrees, crowded = self._listing(nodes)
        if crowded.any():
            steps = degrees.step[~crowded[degrees.owner, degrees.step % 2]]
            self._links.count(self._at_crowds(nodes, crowded, steps, wanted))
            degrees = self._listing(nodes)[0]
        return self._listed(degrees, crowded, wanted)

    def count_resources(
        self, nodes: Ints, steps: Ints, wanted: Predicates = any_predicate
    ) -> Degrees:
        links, every = self._links, np.where(steps == EVERY_STEP, nodes, -1)
        crowded, named = self.crowded(every), set[Adjacency]()
        links.count(self._adjacencies(nodes, steps))
        if crowded.any():  # the others' steps come first, which say what these are asked about
            own = self._resources(every, steps, crowded, named)
            own = merged(own, self._resources_here(every, steps))
            listed = own.step[~crowded[own.owner, own.step % 2]]
            links.count(named := self._at_crowds(every, crowded, listed, wanted))
        there = self._resources(nodes, steps, crowded, named)
        self._fetch_shared(nodes, there, np.inf)
        degrees = merged(there, self._resources_here(nodes, steps))
        return self._listed_resources(degrees, nodes, steps, wanted)

    def _listing(self, nodes: Ints) -> tuple[Degrees, Bools]:
        """All that is known of the nodes once they are listed, and where they are crowded."""
        links, listed = self._links, nodes.tolist()
        links.count((node, way) for node in listed if node >= 0 for way in (FORWARDS, BACKWARDS))
        self._fetch_shared(nodes, there := self._counted(nodes), HUB_LINKS)
        degrees = merged(there, self.graph.degrees(nodes))
        crowded = are_crowded(degrees, len(nodes))
        if links.crowded:
            ways = ((node, way) for node in listed for way in (FORWARDS, BACKWARDS))
            crowded |= np.fromiter(map(links.crowded.__contains__, ways), bool).reshape(-1, 2)
        return degrees, crowded

    def _counted(self, nodes: Ints) -> Degrees:
        return as_degrees(
            (owner, step, size)
            for owner, node in enumerate(nodes.tolist())
            for step, size in self._links.sizes.get(node, {}).items()
        )

    def _at_crowds(
        self, nodes: Ints, crowded: Bools, steps: Ints, wanted: Predicates
    ) -> set[Adjacency]:
        """Each crowded node with each of the wanted steps in that direction."""
        return {
            (node, step)
            for step in filter(self._may_have, self._wanted(steps, wanted))
            for node in nodes[crowded[:, step % 2]].tolist()
        }

    def _resources(
        self, nodes: Ints, steps: Ints, crowded: Bools, named: set[Adjacency]
    ) -> Degrees:
        """On the server, of what was counted. Where a node is crowded, only the `named`."""
        links = self._links
        asked = enumerate(zip(nodes.tolist(), steps.tolist(), crowded.tolist(), strict=True))
        return as_degrees(
            (owner, step, size)
            for owner, (node, way, at_crowd) in asked
            if (sizes := links.sizes.get(node))
            for step in (sizes if way == EVERY_STEP else [way])
            if step >= 0 and (not at_crowd[step % 2] or (node, step) in named)
            if (size := links.resources(node, step))
        )

    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        if self.profile.type_predicate in self._local:
            return fetched_members(self, classes, hierarchy)
        return self._members.of(classes, hierarchy)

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
            new = (b for b, n in counts if n != links.size(*b) or n > HUB_LINKS)
            try:
                links.fetch(new, language)
            except TooManyLinksError as error:
                raise too_many_links(self, *links.requests(wanted)[error.request][0]) from None

    def are_hubs(self, nodes: Ints, steps: Ints) -> Bools:
        links, pairs = self._links, zip(nodes.tolist(), steps.tolist(), strict=True)
        links.count(self._adjacencies(nodes, steps))
        hubs = (pair in links.crowded or (links.size(*pair) or 0) > HUB_LINKS for pair in pairs)
        return np.fromiter(hubs, bool)

    def decide(self, condition: Atom, entities: Sequence[str]) -> set[str]:
        if needed := self._local_predicates_in(condition):
            raise KgmlError(
                f"{self._through_hub(entities)}, but {in_message(self, needed[0])} is in a local"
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
                answer = complete_select(
                    self._answers, query, lambda row: row[0] in entities, resumes=True
                )
                return {row[0] or "" for row in answer.rows}
            except TooHeavyError:
                if len(entities) == 1:
                    raise TooHeavyError(
                        f"{self._through_hub(entities)}, and that is too much work for it. Leave"
                        " the entity out, or predict from a file."
                    ) from None
        half = len(entities) // 2
        return self._decide(condition, entities[:half]) | self._decide(condition, entities[half:])

    def _through_hub(self, entities: Sequence[str]) -> str:
        named = some_of(map(codes_titled(self, entities[:4]).show, entities))
        return (
            f"The way from {named} runs through a hub, so {self.address.title} must test a"
            " condition by itself"
        )

    def _adjacencies(self, nodes: Ints, steps: Ints) -> set[Adjacency]:
        possible = {step for step in set(steps.tolist()) if self._may_have(step)}
        pairs = zip(nodes.tolist(), steps.tolist(), strict=True)
        return {(node, step) for node, step in pairs if node >= 0 and step in possible}

    def _may_have(self, step: int) -> bool:
        if step < 0:
            return step in (FORWARDS, BACKWARDS)
        return self._on_server.get(self.graph.predicates[step // 2], True)

    def _is_local(self, steps: Ints) -> Bools:
        return steps < 2 * len(self._local)  # the local predicates were the first to get ids

    def _local_predicates_in(self, condition: Atom) -> list[str]:
        steps = steps_of(condition)
        return sorted(p for p in self._local if any(step.may_take(p) for step in steps))

    def _vocabulary(self, *searches: str) -> set[str]:
        found: Iterable[str] = (
            row[0] or ""
            for search in searches
            for row in self._answers.send(filled("vocabulary", pattern=search)).rows
        )
        return {term for term in found if not is_blank(term) and not is_literal(term)}


def _is_position(length: int, row: Row) -> bool:
    return is_count(row[0]) and number(row[0]) < length
