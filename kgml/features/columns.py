"""Which kinds of column each path gets. Simpler kinds come first, since ties go to them."""

from collections.abc import Iterator

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml.conditions import Is
from kgml.features.blocks import count_block, links_block
from kgml.features.concepts import Concepts, concepts_above
from kgml.features.frontier import Frontier
from kgml.features.leaks.guard import SAME_THING, Guard
from kgml.features.literals import FrontierLiterals
from kgml.features.settings import FEW_VALUES, required_support
from kgml.features.table import Block, Kind
from kgml.features.walk import Walk
from kgml.messages import KgmlError, Note, Topic, option, some_of
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.vocabulary import CONCEPT_HIERARCHIES
from kgml.sources.base import Needs


class ColumnMaker:
    def __init__(self, walk: Walk, guard: Guard) -> None:
        self._walk, self._guard = walk, guard
        self._source, self._settings = walk.source, guard.settings
        self._classes = self._allowed(self._source.profile.class_hierarchy)
        self.hierarchies: list[Hierarchy] = [
            (step,) for step in self._allowed(self._upward_steps())
        ]
        self._identifiers: set[str] = set()

    @property
    def notes(self) -> list[Note]:
        names = sorted(map(self._source.names.shorten, self._identifiers))
        fact = f"Left out as identifiers: {some_of(names, 10)}."
        return [Note(fact, option("keep"), " keeps one.", topic=Topic.LEFT_OUT)] if names else []

    def blocks(self, frontier: Frontier) -> Iterator[Block]:
        graph, profile = self._source.graph, self._source.profile
        min_support = required_support(len(self._walk.nodes), frontier.paths.depth)
        is_resource = ~graph.is_literal[frontier.node]
        is_class = frontier.paths.ending_in(Step(profile.type_predicate))[frontier.path]
        by_any = frontier.paths.by_any_predicate
        literals = FrontierLiterals(graph, frontier, profile.language, self._guard.kept)

        def own_nodes(path_nodes: Bools | Ints) -> tuple[Ints, Ints]:
            return np.arange(len(frontier.node))[path_nodes], frontier.node[path_nodes]

        if is_class.any():
            yield self._above(frontier, own_nodes(is_class & is_resource), self._classes).block(
                None, min_support
            )

        named = is_resource & ~graph.is_blank[frontier.node] & ~is_class
        named[literals.values()] = True
        # A small nominal attribute keeps even its rarest value, so that each can have a branch.
        few = (np.bincount(frontier.path, minlength=len(frontier.paths)) <= FEW_VALUES) & ~by_any
        needed = np.where(few & (frontier.paths.depth == 1), 1, min_support)
        yield count_block(frontier, Kind.VALUE, own_nodes(named), graph.terms, Is, needed)

        links = links_block(frontier, is_resource, profile.language, min_support)
        # The size of everything two links away is no rule that a person could use.
        yield links.keeping(~by_any[links.path] | (frontier.paths.depth == 1))
        yield from literals.numbers(min_support)
        self._identifiers.update(literals.serial_numbers)

        if not self._guard(profile.type_predicate):
            types = self._walk.values_of(frontier, profile.type_predicate)
            if len(types[0]):
                yield self._above(frontier, types, self._classes).block(
                    profile.type_predicate, min_support
                )
        for hierarchy in self.hierarchies:
            nodes = own_nodes(is_resource & ~by_any[frontier.path])
            yield self._above(frontier, nodes, hierarchy, own=False).block(None, min_support)
        yield from literals.words(min_support, self._settings.hypernyms)

    def labels_nearby(self, first: Frontier) -> Concepts | None:
        """The target's values on the entities' neighbours."""
        target = self._guard.target
        if not target or self._settings.depth < 2 or self._guard.excluded(target):
            return None
        path_node, value = self._walk.values_of(first, target)
        itself = first.paths.ending(
            lambda step: isinstance(step, Step) and step.predicate in SAME_THING
        )
        labels = path_node[~itself[first.path[path_node]]], value[~itself[first.path[path_node]]]
        typed = target == self._source.profile.type_predicate
        return (
            self._above(first, labels, self._classes if typed else ()) if len(labels[0]) else None
        )

    def _above(
        self, frontier: Frontier, facts: tuple[Ints, Ints], hierarchy: Hierarchy, own: bool = True
    ) -> Concepts:
        limit = self._settings.pair_budget(len(self._walk.nodes))
        return concepts_above(self._source, frontier, facts, hierarchy, limit, own)

    def _allowed(self, steps: Hierarchy) -> Hierarchy:
        return tuple(step for step in steps if not self._guard(step.predicate))

    def _upward_steps(self) -> Hierarchy:
        source = self._source
        steps = [Step(iri) for iri in CONCEPT_HIERARCHIES if source.has_predicate(iri)]
        for name in self._settings.hierarchies:
            step = Step(source.names.expand(name.removeprefix("^")), name.startswith("^"))
            if not source.has_predicate(step.predicate):
                raise KgmlError(f"No triple has {name}, which was given as a hierarchy.")
            steps.append(step)
        source.require(Needs(hierarchies=steps[len(steps) - len(self._settings.hierarchies) :]))
        return tuple(dict.fromkeys(steps))
