"""The exports of a model of values, run by other engines.

SPARQL and SHACL must give the triples of `complete`, and OWL those that its chains' paths give.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, zip_longest

from kgml._util.arrays import Ints, distinct
from kgml.export.owl.expressions import THING, And, Expression, Not, OneOf, Property, Some
from kgml.export.sparql import FEW_ENTITIES
from kgml.export.values_owl import Chains
from kgml.export.values_shacl import values_to_shacl
from kgml.export.values_sparql import values_to_sparql
from kgml.models.applied import Applied
from kgml.models.rules import plain_path
from kgml.models.values import values_of
from kgml.rdf.graph import Triple
from kgml.rdf.terms import to_rdflib
from kgml.values.chains import inferred
from kgml.values.suggesting import suggested
from kgml.verification import owl, shacl
from kgml.verification.pacing import batches

# An entity, with what kgml gives it and what the engine does.
Answers = Iterator[tuple[str, str, str]]


class Comparison:
    """Each engine answers for as many of the entities as it can before a deadline."""

    def __init__(self, applied: Applied, entities: Sequence[str], min_precision: float) -> None:
        self._applied, self._listed, self._least = applied, entities, min_precision
        self.chains = Chains(applied.model)

    @cached_property
    def expected(self) -> dict[str, set[Triple]]:
        """The triples of `complete`, for the entities that get any."""
        applied, found = self._applied, defaultdict[str, set[Triple]](set)
        for part in applied.model.parts:
            for each in suggested(applied, part, self._nodes(self._listed), self._least, None):
                found[each.object if values_of(part).step.inverse else each.subject].add(each[:3])
        return dict(found)

    def by_sparql(self, deadline: float) -> Answers:
        source = self._applied.source

        def run(batch: list[str]) -> Iterable[Iterable[object]]:
            query = values_to_sparql(self._applied.model, batch, self._least)
            return source.query(query).graph or ()

        # A server would cut a long answer short.
        return self._compared(run, deadline, FEW_ENTITIES if source.server else None)

    def by_shacl(self, deadline: float) -> Answers:
        model = self._applied.model
        predicates = {to_rdflib(values_of(part).predicate) for part in model.parts}
        with suppress(shacl.OutOfTimeError):
            data = shacl.timed_graph(self._applied.source.graph, deadline)

            def run(batch: list[str]) -> Iterable[Iterable[object]]:
                return shacl.added(values_to_shacl(model, batch, self._least), data, predicates)

            yield from self._compared(run, deadline)

    def by_owl(self, deadline: float) -> Answers:
        network, nodes = self._applied.network, self._nodes(self._listed)
        starts = (network.degrees(plain_path(each.rule)[0]) > 0 for each in self.chains.held)
        moving = {iri for own in starts for iri in self._applied.nodes.iris_of(nodes[own[nodes]])}
        right = "the values of its chains"
        for batch in batches(self._in_turn(moving.__contains__), deadline):
            findings = owl.findings(list(map(self._asking, batch)), deadline)
            for entity, finding in zip(batch, findings, strict=False):
                yield entity, right, "(other values)" if finding else right

    def _compared(
        self,
        run: Callable[[list[str]], Iterable[Iterable[object]]],
        deadline: float,
        most: int | None = None,
    ) -> Answers:
        names = self._applied.source.names

        def shown(triples: Iterable[Sequence[str]]) -> str:
            return (
                ", ".join(sorted(" ".join(map(names.shorten, t)) for t in triples)) or "(nothing)"
            )

        for batch in batches(self._in_turn(self.expected.__contains__), deadline, most):
            found = {tuple(map(str, triple)) for triple in run(batch)}
            extra = defaultdict(list)
            for triple in found.difference(*(self.expected.get(entity, ()) for entity in batch)):
                extra[next((end for end in triple[::2] if end in batch), batch[0])].append(triple)
            for entity in batch:
                own = self.expected.get(entity, set())
                yield entity, shown(own), shown([*(own & found), *extra[entity]])

    def _in_turn(self, gets_any: Callable[[str], bool]) -> list[str]:
        """So that even a short check meets both entities that get values and those that don't."""
        sorts = ([e for e in self._listed if gets_any(e) == wanted] for wanted in (True, False))
        return list(filter(None, chain(*zip_longest(*sorts))))

    def _asking(self, entity: str) -> str:
        """The entity can have no other values than the paths give, and can't lack one of them."""
        applied, signature = self._applied, self.chains.signature()
        itself = OneOf((signature.individual(entity),))
        links = self.chains.links(applied, [entity])
        everyone = {signature.individual(end) for link in links for end in link[::2]}
        has, has_only = list[Expression]([THING, THING]), list[Expression]([THING])
        for iri, rule, *_ in self.chains.held:
            link = Property(iri, bool(rule.step and rule.step.inverse))
            pairs = inferred(applied.network, plain_path(rule), self._nodes([entity]))
            ends = (end for _, own in pairs for end in applied.nodes.terms_of(own))
            values = set(map(signature.individual, ends))
            has += (Some(link, OneOf((value,))) for value in sorted(values))
            if others := sorted(everyone - values):
                has_only.append(Not(Some(link, OneOf(tuple(others)))))
        inside, outside = And((itself, *has_only)), And((itself, Not(And(tuple(has)))))
        return owl.with_questions(self.chains.turtle(signature, links), inside, outside)

    def _nodes(self, entities: Sequence[str]) -> Ints:
        return distinct(self._applied.nodes.among(entities))
