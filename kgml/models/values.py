"""A model of values as plain values, and how it meets a source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml.conditions import Anything, AtLeast
from kgml.conditions.reads import steps_of
from kgml.messages import KgmlError, Note, some_of, warn
from kgml.models.alignment import with_prefixes_of
from kgml.models.learned import Learned, LearnedValues
from kgml.models.ranking import Ranker
from kgml.models.rules import StandaloneRule, as_chain
from kgml.rdf.paths import Step
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.presence import check_present
from kgml.tasks.entities import Entities, at_most, select_entities
from kgml.tasks.target import Values
from kgml.truth import require_hierarchy, truth_of
from kgml.truth.network import Network, Nodes
from kgml.truth.taxonomy import following


def values_of(part: Learned) -> Values:
    assert isinstance(part.target, Values)
    return part.target


def value_rules(model: LearnedValues) -> tuple[StandaloneRule, ...]:
    """Those of all parts. Where both directions have one plain path, the less precise is kept."""
    found = [rule for part in model.parts for rule in part.rules or ()]
    kept = {as_chain(rule) or rule: rule for rule in sorted(found, key=lambda r: r.precision)[::-1]}
    return tuple(rule for rule in found if kept[as_chain(rule) or rule] is rule)


class Lacking(NamedTuple):
    """A sample of the entities that have no value, though a predicate applies to them."""

    entities: Ints
    weight: float  # how many such entities one of them stands for, for each that has a value


@dataclass
class OnNetwork:
    """A source with its links, of which any part of a model can be asked whom it applies to."""

    source: Source
    nodes: Nodes
    network: Network

    def lacking(self, part: Learned, most: int) -> Lacking:
        """Of at `most` so many entities with no value, those to which the predicate applies."""
        has = self.network.degrees(values_of(part).step)[: self.network.named] > 0
        known, empty = np.flatnonzero(has), np.flatnonzero(~has)
        sample = np.sort(np.random.default_rng(0).permutation(empty)[:most])
        holders = self.applies(part, known).sum() if part.scope else len(known)
        weight = max(len(empty) / most, 1) / max(holders, 1)
        return Lacking(self.gaps(part, sample), float(weight))

    def gaps(self, part: Learned, entities: Ints) -> Ints:
        """Those that have no value, though the predicate applies to them."""
        empty = entities[~self.have_values(part, entities)]
        return empty[self.applies(part, empty)]

    def have_values(self, part: Learned, entities: Ints) -> Bools:
        """Whether each has any value, be it only a literal."""
        step = values_of(part).step
        has = self.network.degrees(step)[entities] > 0
        some = AtLeast(1, (step,), Anything())
        truth = truth_of([some], self.source, self.nodes.iris_of(entities[~has]))
        has[~has] = np.diff(truth.indptr) > 0
        return has

    def applies(self, part: Learned, entities: Ints) -> Bools:
        """Whether each is in the task's class or, if it had none, in the predicate's domain."""
        target, iris = values_of(part), self.nodes.iris_of(entities)

        def any_of(conditions: Sequence[AtLeast]) -> Bools:
            return np.diff(truth_of(conditions, self.source, iris).indptr) > 0

        if part.scope:
            return any_of([part.scope])
        has = self.network.degrees(target.step)[entities] > 0
        return has | any_of(target.domain.signs) & ~any_of(target.domain.bars)


class Applied(OnNetwork):
    """A model of values on a source."""

    def __init__(self, model: LearnedValues, source: SourceLike) -> None:
        self.source = source = with_prefixes_of(model.parts[0], source)
        self.nodes, self.model = Nodes(source), model
        tested = steps_of(*(each for part in model.parts for each in part.predictor.conditions))
        read = {step.predicate for step in tested if isinstance(step, Step)}
        needed = read | {values_of(part).predicate for part in model.parts}
        self.network = self.nodes.network(needed.__contains__)
        if lacking := sorted(map(source.names.shorten, read - self.network.triples.keys())):
            fact = f"The model follows {some_of(lacking)}, by which {source.name} links nothing."
            if len(lacking) == len(read):
                raise KgmlError(f"{fact} Give a graph like the one that it was learned from.")
            warn(Note(fact))
        target = values_of(model.parts[0])
        require_hierarchy(target.hierarchy, source)
        self.network = following(target.hierarchy, target.predicate, self.network, self.nodes)

    def ranker(self, part: Learned) -> Ranker:
        target = values_of(part)
        common = self.nodes.find(list(target.common))
        return Ranker(target.step, part.predictor, common[common >= 0])

    def chosen(
        self, entities: Entities | None, of_class: str | None, sample: int | None
    ) -> list[str]:
        """Those that are given or in the class, or else all to which a predicate applies."""
        if entities is not None or of_class:
            listed = select_entities(self.source, entities, of_class=of_class, sample=sample)
            warn(*check_present(self.source, listed))
            return listed
        every = np.arange(self.network.named)
        applies = np.any([self.applies(part, every) for part in self.model.parts], axis=0)
        return at_most(self.nodes.iris_of(every[applies]), sample)
