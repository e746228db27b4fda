"""A source whose triples are all here."""

from typing import TYPE_CHECKING, Any

from kgml._util.arrays import NONE, Ints, distinct
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.vocabulary import WORDNET_NODES
from kgml.sources.base import Selection, Source, holders_in, sampled
from kgml.sources.hierarchy import descendants, fetched_members

if TYPE_CHECKING:
    from rdflib.query import Result

    from kgml.sparql.engine import Engine


class MemorySource(Source):
    _engine: "Engine | None" = None

    def query(self, text: str) -> "Result":
        if self._engine is None:  # filling it takes longer than loading, so only on demand
            self._engine = self._make_engine()
        return self._engine.query(text, self.names.prefixes)

    def select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        graph, nodes = self.graph, NONE
        if of_class:
            classes = descendants(self, self.locate([of_class]), self.profile.class_hierarchy).nodes
            nodes = distinct(self.follow(classes, Step(self.profile.type_predicate, True))[1])
            if having:
                nodes = nodes[self.has(nodes, having)]
        elif having:
            nodes = holders_in(graph, having)
        entities = graph.terms_of(nodes[~graph.is_blank[nodes]])
        blank = len(nodes) - len(entities)
        if not of_class and having == self.profile.type_predicate:
            # Beside another graph, WordNet is background, though all its nodes have types.
            background = tuple(WORDNET_NODES.values())
            entities = [iri for iri in entities if not iri.startswith(background)] or entities
        return self._without_unknown(Selection(sampled(entities, sample), len(entities), blank))

    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        return fetched_members(self, classes, hierarchy)

    def has_predicate(self, predicate: str) -> bool:
        return len(self.graph.pairs(predicate)[0]) > 0

    def known_predicates(self) -> list[str]:
        return sorted(self.graph.predicates)

    def known_classes(self) -> list[str]:
        classes = distinct(self.graph.pairs(self.profile.type_predicate)[1])
        above = self.graph.pairs(self.profile.class_hierarchy[0].predicate)[1]
        return sorted({*self.graph.terms_of(classes), *self.graph.terms_of(distinct(above))})

    def _make_engine(self) -> "Engine":
        from kgml.sparql.engine import Engine

        return Engine.of(self.graph)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engine": None}
