"""A network whose types follow the class hierarchy.

An entity is linked to every class that its types imply. So a graph that states the superclasses
and one that does not are the same network, and no class that an entity is in is a candidate.
"""

from dataclasses import dataclass, fields

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, Matrix, incidence, ones_like, positions, rows_of
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.vocabulary import OWL, RDF, RDFS
from kgml.sources.base import Source
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes

# Their classes, such as owl:Thing and owl:NamedIndividual, say nothing of an entity.
SCHEMA_NAMESPACES = (OWL, RDF, RDFS)


@dataclass(frozen=True, eq=False, kw_only=True)
class Taxonomy(Network):
    typed: Step
    hierarchy: Hierarchy
    stated: Network  # the source's own types and hierarchy
    upwards: Matrix  # nodes by nodes: the hierarchy's links
    classes: Bools  # by node, whether it may be a type
    foremost: Bools  # and whether it is then the first IRI among its equivalent classes

    def may_be_value(self, step: Step) -> Bools:
        return self.foremost if step == self.typed else super().may_be_value(step)

    def behind(self, start: int, step: Step, end: int) -> list[tuple[int, str, int]]:
        """For a type, the shortest way up from one that is stated."""
        if step.predicate != self.typed.predicate:
            return super().behind(start, step, end)
        entity, kind = (end, start) if step.inverse else (start, end)
        ways: dict[int, list[tuple[int, str, int]]] = {}
        pending = [(entity, self.typed, list[tuple[int, str, int]]())]
        for node, by, before in pending:  # grows on the way
            for above in self.stated.links(by)[[node]].indices.tolist():
                if above not in ways:
                    ways[above] = before + self.stated.behind(node, by, above)
                    pending += [(above, each, ways[above]) for each in self.hierarchy]
        return ways[kind]

    def values(self, step: Step) -> tuple[Ints, Ints]:
        """Of types, only those that no other type of the entity implies."""
        starts, ends = super().values(step)
        if step.predicate != self.typed.predicate:
            return starts, ends
        entity, kind = (ends, starts) if step.inverse else (starts, ends)
        kept = self.narrowest(self.typed, entity, kind, np.ones(len(kind)))
        return starts[kept], ends[kept]

    def implied(self, step: Step, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        if step.predicate != self.typed.predicate:
            return starts, ends
        entity, kind = (ends, starts) if step.inverse else (starts, ends)
        link, above = self._above(kind)
        pairs = (above, entity[link]) if step.inverse else (entity[link], above)
        closed = incidence(*pairs, (self.size, self.size))
        return rows_of(closed), closed.indices.astype(np.int64)

    def narrowest(self, step: Step, starts: Ints, ends: Ints, scores: Floats | Bools) -> Bools:
        if step != self.typed:
            return super().narrowest(step, starts, ends, scores)
        keys, kept = starts * self.size + ends, self.foremost[ends]
        order, scoring = np.argsort(keys, stable=True), np.flatnonzero(kept & (scores > 0))
        link, above = self._above(ends[scoring])
        at = positions(keys[order], starts[scoring[link]] * self.size + above)
        lower, upper = scoring[link[at >= 0]], order[at[at >= 0]]
        kept[upper[(lower != upper) & (scores[lower] >= scores[upper])]] = False
        return kept

    def without(self, step: Step, starts: Ints, ends: Ints) -> Network:
        """A type goes with those that imply it, and with those that only they imply."""
        if step.predicate != self.typed.predicate:
            return super().without(step, starts, ends)
        entities, kinds = (ends, starts) if step.inverse else (starts, ends)
        entity, kind = self.pairs(self.typed)
        own = self.narrowest(self.typed, entity, kind, np.ones(len(kind)))
        entity, kind = entity[own], kind[own]
        link, above = self._above(kind)
        hidden = self.thing[entities] * self.size + self.thing[kinds]
        kept = np.ones(len(kind), bool)
        kept[link[np.isin(self.thing[entity[link]] * self.size + self.thing[above], hidden)]] = (
            False
        )
        return self.with_pairs(step.predicate, *self.implied(self.typed, entity[kept], kind[kept]))

    def _above(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Each position among the nodes, with each class that the node is or lies under."""
        own, position = np.unique(nodes, return_inverse=True)
        reached, before = incidence(np.arange(len(own)), own, (len(own), self.size)), 0
        while reached.nnz > before:
            reached, before = ones_like(reached + reached @ self.upwards), reached.nnz
        above = reached[position]
        kept = self.classes[above.indices]
        return rows_of(above)[kept], above.indices[kept].astype(np.int64)


def hierarchy_of(source: Source, step: Step) -> Hierarchy:
    """That which the step's values follow: the source's classes for types, and else none."""
    if step.predicate != source.profile.type_predicate:
        return ()
    return tuple(s for s in source.profile.class_hierarchy if source.has_predicate(s.predicate))


def following(hierarchy: Hierarchy, predicate: str, network: Network, nodes: Nodes) -> Network:
    """The network, with the types by the predicate that the hierarchy implies.

    It must hold all the source's links by the predicate: a class's members are its subclasses' too.
    """
    from scipy.sparse.csgraph import connected_components

    if not hierarchy:
        return network
    stated = nodes.network({predicate, *(step.predicate for step in hierarchy)}.__contains__)
    lower, upper = np.hstack([stated.pairs(step) for step in hierarchy])
    upwards = incidence(lower, upper, (network.size, network.size))
    classes = np.zeros(network.size, bool)
    classes[: network.named] = [not iri.startswith(SCHEMA_NAMESPACES) for iri in nodes.iris]
    cycle, foremost = connected_components(upwards, connection="strong")[1], np.zeros_like(classes)
    foremost[np.flatnonzero(classes)[np.unique(cycle[classes], return_index=True)[1]]] = True
    taxonomy = Taxonomy(
        **{field.name: getattr(network, field.name) for field in fields(Network) if field.init},
        typed=Step(predicate),
        hierarchy=hierarchy,
        stated=stated,
        upwards=upwards,
        classes=classes,
        foremost=foremost,
    )
    types = taxonomy.implied(Step(predicate), *network.pairs(Step(predicate)))
    return taxonomy.with_pairs(predicate, *types)
