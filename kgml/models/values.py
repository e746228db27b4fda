"""A model of values as plain values, and how it meets a source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml._util.progress import stage
from kgml.conditions import Anything, AtLeast, Is, Resource, Under
from kgml.conditions.candidates import Measure
from kgml.conditions.reads import reads_of, steps_of
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.models.alignment import in_words_of, with_prefixes_of
from kgml.models.learned import Learned, LearnedValues
from kgml.models.ranking import Ranker
from kgml.models.rules import StandaloneRule, as_chain
from kgml.rdf.paths import Step
from kgml.sources import SourceLike
from kgml.sources.base import Source, having_of, sampled
from kgml.sources.fit.requirements import Requirements, Use, requirements_of
from kgml.sources.presence import check_present
from kgml.tasks.entities import Entities, at_most, select_entities
from kgml.tasks.precision import Stratum
from kgml.tasks.target import Values
from kgml.truth import require_hierarchy, truth_of
from kgml.truth.network import Network, Nodes
from kgml.truth.reading import Reading
from kgml.truth.taxonomy import following


def values_of(part: Learned) -> Values:
    assert isinstance(part.target, Values)
    return part.target


def value_rules(
    model: LearnedValues, precision: Callable[[StandaloneRule], float] = attrgetter("precision")
) -> tuple[StandaloneRule, ...]:
    """Those of all parts. Where both directions have one plain path, the less precise is kept."""
    found = [rule for part in model.parts for rule in part.rules or ()]
    kept = {as_chain(rule) or rule: rule for rule in sorted(found, key=precision)[::-1]}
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
        left = entities[~filled]
        for stratum in values_of(part).strata:
            fits = np.ones(len(left), bool)
            if stratum.step:
                fits = self._any_of([AtLeast(1, (stratum.step,), Resource())], left) == stratum.has
            yield stratum, left[fits]
            left = left[~fits]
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
        ids = np.array([source.step_id(step) for step in steps], np.int64)
        nodes = np.repeat(self.nodes.ids(entities), len(ids))
        found = np.zeros(len(entities), bool)
        found[
            source.count_resources(nodes, np.tile(ids, len(entities))).owner // max(len(ids), 1)
        ] = True
        if others:
            found |= np.diff(truth_of(others, source, self.nodes.iris_of(entities)).indptr) > 0
        return found


class Applied(OnNetwork):
    """A model of values on a source.

    Of an endpoint or a snapshot, `nodes` and `network` hold only the ways of the entities that were
    given to `chosen` or to `read`, each of which numbers the nodes anew.
    """

    def __init__(self, model: LearnedValues, source: SourceLike) -> None:
        self.source = source = with_prefixes_of(model.parts[0], source)
        self.model = model = in_words_of(source, model, values_requirements(model))
        target = values_of(model.parts[0])
        tested = steps_of(*(each for part in model.parts for each in part.predictor.conditions))
        read = {step.predicate for step in tested if isinstance(step, Step)}
        self._needed = read | {values_of(part).predicate for part in model.parts}
        require_hierarchy(target.hierarchy, source)
        self.reading = None if source.is_whole else Reading(source, target.hierarchy)
        if self.reading:
            self.renumber()
            there = set(filter(source.has_predicate, sorted(read)))
        else:
            self.nodes = Nodes(source)
            self.network = self.network_of(self._needed.__contains__)
            there = set(self.network.triples)
        if lacking := sorted(map(source.names.shorten, read - there)):
            fact = f"The model follows {some_of(lacking)}, by which {source.name} links nothing."
            if len(lacking) == len(read):
                raise KgmlError(f"{fact} Give a graph like the one that it was learned from.")
            warn(Note(fact))

    def read(self, entities: Sequence[str], values: Sequence[str] = ()) -> None:
        """Read all that the model tests of the entities, with these `values` as candidates too.

        No limit applies, since a prediction must not depend on one.
        """
        if not (reading := self.reading):
            return
        with stage("Following paths"):
            ids, given = reading.meet(entities), reading.meet(values)
            read_traits(reading, ids, [c for part in self.model.parts for c in traits_of(part)])
            reading.targets((ids, values_of(part).step) for part in self.model.parts)
            for part in self.model.parts:
                target, ranker = values_of(part), self.ranker(part)
                common = reading.meet(target.common, by=target.step.reversed)
                counted = [c.path[0] for c in ranker.conditions if c.measure == Measure.VALUE_LINKS]
                own = reading.ends(ids, target.step)  # candidates too, once they are hidden
                offered = np.concatenate(
                    [common, given, own, reading.similar(ids, target.step, ranker.compared)]
                )
                reading.ways(ids, target.step, ranker.paths, counted, offered)
            self.renumber()

    def renumber(self) -> None:
        """Put all that has been read in the network."""
        if self.reading:
            self.nodes, self.network = self.reading.network(self._needed.__contains__)

    def network_of(self, wanted: Callable[[str], bool]) -> Network:
        """With the same numbers, and other predicates."""
        if self.reading:
            return self.reading.network(wanted)[1]
        target = values_of(self.model.parts[0])
        return following(target.hierarchy, target.predicate, self.nodes.network(wanted), self.nodes)

    def require_triples(self) -> None:
        """Refuse a snapshot from which an outside engine would count too few links."""
        traits = steps_of(*(each for part in self.model.parts for each in traits_of(part)))
        named = self._needed | {step.predicate for step in traits if isinstance(step, Step)}
        strata = (each for part in self.model.parts for each in values_of(part).strata)
        named |= {each.step.predicate for each in strata if each.step}
        if (pulled := self.source.pulled) and (
            lacking := sorted(filter(pulled.only_counts, named))
        ):
            raise KgmlError(
                f"The snapshot has only counts for some links by"
                f" {self.source.names.shorten(lacking[0])},"
                " which another engine can't read. Use the original source."
            )

    def ranker(self, part: Learned) -> Ranker:
        target = values_of(part)
        common = self.nodes.find(list(target.common))
        return Ranker(target.step, part.predictor, common[common >= 0])

    def chosen(
        self, entities: Entities | None, of_class: str | None, sample: int | None
    ) -> list[str]:
        """As `listed`, and with their ways read."""
        self.read(listed := self.listed(entities, of_class, sample))
        return listed

    def listed(
        self, entities: Entities | None, of_class: str | None, sample: int | None
    ) -> list[str]:
        """Those that are given or in the class, or else all to which a predicate applies."""
        if entities is None and not of_class:
            return at_most(self._all_that_apply(), sample)
        listed = select_entities(self.source, entities, of_class=of_class, sample=sample)
        warn(*check_present(self.source, listed))
        return listed

    def _all_that_apply(self) -> list[str]:
        if reading := self.reading:
            parts = self.model.parts
            listed = likely_entities(self.source, [c for part in parts for c in _signs_of(part)])
            ids = reading.meet(listed, present=True)
            read_traits(reading, ids, [each for part in parts for each in traits_of(part)])
            reading.measure(*reading.adjacencies((ids, values_of(part).step) for part in parts))
            self.renumber()
            every = self.nodes.find(listed)
        else:
            every = np.arange(self.network.named)
        applies = np.any([self.applies(part, every) for part in self.model.parts], axis=0)
        return self.nodes.iris_of(every[applies])


def values_requirements(model: LearnedValues) -> Requirements:
    parts = model.parts
    needed = requirements_of(
        [each for part in parts for each in part.predictor.conditions],
        [each for part in parts for each in traits_of(part)],
        [values_of(part).predicate for part in parts],
        [each for part in parts for each in values_of(part).common],
    )
    # Literals count for nothing here, and which links are lacking is told by the network.
    uses = tuple((predicate, Use()) for predicate, _ in needed.uses)
    return needed._replace(uses=uses, is_for_values=True)


def traits_of(part: Learned) -> list[AtLeast]:
    """The conditions that say whom a part applies to."""
    return [part.scope] if part.scope else [*chain(*values_of(part).domain)]


def _signs_of(part: Learned) -> list[AtLeast]:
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
