"""Whom a part of a model of values applies to, and which of those have no value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml.conditions import Anything, AtLeast, Is, Resource, Under
from kgml.conditions.reads import reads_of
from kgml.messages import Note, Topic, option, warn
from kgml.models.learned import Learned
from kgml.models.values import stratum_links, values_of
from kgml.rdf.paths import Step
from kgml.sources.base import Source, having_of, sampled
from kgml.tasks.precision import Stratum
from kgml.truth import truth_of
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes
from kgml.truth.reading import Reading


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

    def lacking(self, part: Learned, peers: Ints, most: int) -> Lacking:
        """Of at `most` so many peers with no value, those to which the predicate applies.

        The peers of a part that has a class are its members.
        """
        has = self.network.degrees(values_of(part).step)[peers] > 0
        sample = np.sort(np.random.default_rng(0).permutation(peers[~has])[:most])
        sample = sample if part.scope else sample[self.applies(part, sample)]
        weight = max(int((~has).sum()) / most, 1) / max(int(has.sum()), 1)
        return Lacking(sample[~self.have_values(part, sample)], weight)

    def gaps(self, part: Learned, entities: Ints) -> Ints:
        """Those that have no value, though the predicate applies to them."""
        empty = entities[~self.have_values(part, entities)]
        return empty[self.applies(part, empty)]

    def by_stratum(self, part: Learned, entities: Ints) -> Iterator[tuple[Stratum | None, Ints]]:
        """Those of the entities that are in each. Those that have values are in None."""
        filled = self.have_values(part, entities)
        left, strata = entities[~filled], values_of(part).strata
        for stratum, link in zip(strata, stratum_links(part), strict=False):
            fits = self._any_of([link], left) == stratum.has
            yield stratum, left[fits]
            left = left[~fits]
        yield strata[-1], left
        yield None, entities[filled]

    def have_values(self, part: Learned, entities: Ints) -> Bools:
        """Whether each has any value, be it only a literal."""
        step = values_of(part).step
        has = self.network.degrees(step)[entities] > 0
        if values_of(part).hierarchy:  # owl:Thing is no type
            return has
        some = AtLeast(1, (step,), Anything())
        truth = truth_of([some], self.source, self.nodes.iris_of(entities[~has]))
        has[~has] = np.diff(truth.indptr) > 0
        return has

    def applies(self, part: Learned, entities: Ints) -> Bools:
        """Whether each is in the task's class or, if it had none, in the predicate's domain."""
        if part.scope:
            return self._any_of([part.scope], entities)
        target = values_of(part)
        signs, bars = target.domain
        has = self.network.degrees(target.step)[entities] > 0
        return has | self._any_of(signs, entities) & ~self._any_of(bars, entities)

    def _any_of(self, conditions: Sequence[AtLeast], entities: Ints) -> Bools:
        """That an entity has a link is told by a count, with no need to fetch it."""
        source, (steps, others) = self.source, _links_and_others(conditions)
        nodes, found = self.nodes.ids(entities), np.zeros(len(entities), bool)
        owner, by = source.adjacencies(nodes, list(map(source.step_id, steps)))
        found[owner[source.count_resources(nodes[owner], by).owner]] = True
        if others:
            found |= np.diff(truth_of(others, source, self.nodes.iris_of(entities)).indptr) > 0
        return found


def signs_of(part: Learned) -> list[AtLeast]:
    target = values_of(part)
    return (
        [part.scope]
        if part.scope
        else [AtLeast(1, (target.step,), Resource()), *target.domain.signs]
    )


def read_traits(reading: Reading, entities: Ints, traits: Sequence[AtLeast]) -> None:
    """Read the entities' classes, if a trait names one. So a snapshot that lacks them says so."""
    if others := _links_and_others(traits)[1]:
        typed = Step(reading.source.profile.type_predicate)
        reading.take([(entities, typed)])
        for hierarchy in {read.hierarchy for read in reads_of(*others)} - {()}:
            reading.closure(reading.ends(entities, typed), hierarchy)


def likely_entities(source: Source, signs: Sequence[AtLeast]) -> list[str]:
    """All that have a sign, and maybe others; or a sample, of more than the source gives."""
    steps, others = _links_and_others(signs)
    classes = [each.test.value for each in others if isinstance(each.test, Is)]
    classes += [each.test.concept for each in others if isinstance(each.test, Under)]
    searches = [*((None, having_of(step)) for step in steps), *((kind, None) for kind in classes)]
    size = source.profile.sample
    found = [source.select(*search, size) for search in dict.fromkeys(searches)]
    iris = set[str]().union(*(selection.entities for selection in found))
    if len(iris) > size or any(selection.total > size for selection in found):
        fact = f"Took a sample of {size:,} of the entities that the model may apply to."
        warn(Note(fact, "Name others with ", option("entities"), ".", topic=Topic.LEFT_OUT))
    return sampled(iris, size)


def _links_and_others(conditions: Sequence[AtLeast]) -> tuple[list[Step], list[AtLeast]]:
    """The steps of those that ask only for a link to a resource, and the other conditions."""
    steps, others = [], []
    for each in conditions:
        step = each.path[0]
        if isinstance(step, Step) and each == AtLeast(1, (step,), Resource()):
            steps.append(step)
        else:
            others.append(each)
    return steps, others
