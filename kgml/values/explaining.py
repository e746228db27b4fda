"""The triples behind a value: a few ways along each path that its reason names."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints, distinct, expand_ranges, incidence, positions
from kgml._util.progress import stage
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.models.applicability import OnNetwork
from kgml.models.applied import Applied
from kgml.models.explanations import Explanation, Reason
from kgml.models.ranking import Ranker
from kgml.models.values import values_of
from kgml.rdf.graph import Triple
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.titles import titled
from kgml.truth.best_traits import BestTraits
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes
from kgml.truth.reach import Room
from kgml.truth.similarity import rarest_trait, similar
from kgml.truth.traits import SOME, Trait, holders_of
from kgml.values.reasons import Grounds, grounds, with_traits_titled

Way = tuple[Steps, list[int]]  # a path, and the nodes along it
MAX_WAYS = 3  # that are shown for a condition


class Answer(NamedTuple):
    part: int  # the position of the part of the model that gave it
    entity: str
    value: str  # empty if the entity got none
    probability: float


class Explainable(ABC):
    """Values that a model has given on a source."""

    applied: Applied

    @abstractmethod
    def answers(self) -> list[Answer]:
        """One for each row, as `kgml.explain` reads them."""


def explanations(given: Explainable, source: "SourceLike | None", most: int) -> list[Explanation]:
    """One for each answer, with the triples that `source` has, or else the answers' own source."""
    applied, answers = given.applied, given.answers()
    shown = applied if source is None else Applied(applied.model, source)
    if shown is not applied:
        shown.read(
            [each.entity for each in answers], [each.value for each in answers if each.value]
        )
        shown.network = replace(shown.network, afresh=applied.network.afresh)
    steps = [values_of(part).step for part in applied.model.parts]
    found: dict[Answer, tuple[Reason, ...]] = {}
    with stage("Explaining"):
        for index, part in enumerate(applied.model.parts):
            own = [each for each in answers if each.part == index and each.value]
            asked = _grounds(applied.ranker(part), applied.network, *_nodes(applied, own))
            names = with_traits_titled(part.names, asked, applied)
            for answer, said, *pair in zip(own, asked, *_nodes(shown, own), strict=True):
                found[answer] = with_triples(
                    said.conditions[:most], shown.network, shown.nodes, names, steps[index], *pair
                )
    named = (iri for each in answers for iri in (each.entity, each.value))
    names = names_for(named, found.values(), applied.model.parts[0].names, shown.source)
    return [
        Explanation(
            each.entity,
            Label(each.value, is_iri=bool(each.value)),
            each.probability,
            found.get(each, ()),
            names,
            steps[each.part],
        )
        for each in answers
    ]


def reasons_for(
    ranker: Ranker, on: OnNetwork, names: Names, entity: Ints, value: Ints
) -> list[tuple[Reason, ...]]:
    """For each entity and value, the conditions of its reason, each with its triples.

    A triple that the network holds has none: hide it first, with `Network.without`.
    """
    asked = _grounds(ranker, on.network, entity, value)
    names = with_traits_titled(names, asked, on)
    return [
        with_triples(said.conditions, on.network, on.nodes, names, ranker.step, *pair)
        for said, *pair in zip(asked, entity, value, strict=True)
    ]


def with_triples(
    conditions: Sequence[OfCandidate],
    network: Network,
    nodes: Nodes,
    names: Names,
    target: Step,
    entity: int,
    value: int,
) -> tuple[Reason, ...]:
    """Conditions that are true of the entity and the value, each with the triples of a few ways."""

    def triples(ways: list[Way]) -> Iterator[Triple]:
        for path, way in ways:
            for link in zip(way, path, way[1:], strict=False):
                for start, predicate, end in network.behind(*link):
                    first, last = nodes.terms_of(np.array([start, end]))
                    yield first, predicate, last

    def reason(condition: OfCandidate) -> Reason:
        ways, telling = list[Way](), None
        if min(entity, value) >= 0:
            if condition.measure.compares:
                best = BestTraits(network, target, condition.path)
                shares = best.shares(np.array([entity]), Room(network))
                telling = best.traits(shares, np.zeros(1, int), np.array([value]))[0]
            if condition.measure != Measure.TRAIT:
                ways = _ways(network, condition, target, entity, value)
            elif telling:
                ways = _by_trait(network, telling.trait, target, entity, value)
        words = Grounds((condition,), "", telling).words(names, nodes)
        return Reason(condition, True, None, tuple(dict.fromkeys(triples(ways))), words)

    return tuple(map(reason, conditions))


def names_for(
    iris: Iterable[str], reasons: Iterable[Sequence[Reason]], own: Names, source: Source
) -> Names:
    """A model's names, with the source's titles for the IRIs and for what the triples name."""
    triples = (triple for reason in chain(*reasons) for triple in reason.triples)
    return titled(source, chain(iris, *triples), own)


def _nodes(on: OnNetwork, answers: Sequence[Answer]) -> tuple[Ints, Ints]:
    return on.nodes.find([a.entity for a in answers]), on.nodes.find([a.value for a in answers])


def _grounds(ranker: Ranker, network: Network, entity: Ints, value: Ints) -> list[Grounds]:
    size, found = network.size, [Grounds((), "")] * len(entity)
    for batch in ranker.candidates(
        network, distinct(entity), incidence(entity, value, (size, size))
    ):
        rows = positions(batch.entity * size + batch.value, entity * size + value)
        here = np.flatnonzero(rows >= 0)
        asked, row = np.unique(rows[here], return_inverse=True)
        own = grounds(ranker, batch, asked)
        for pair, position in zip(here.tolist(), row.tolist(), strict=True):
            found[pair] = own[position]
    return found


def _ways(
    network: Network, condition: OfCandidate, target: Step, entity: int, value: int
) -> list[Way]:
    """Those that are shown."""
    if condition.measure == Measure.SIMILAR:
        return _by_similar(network, condition.path, target, entity, value)
    if condition.measure.joins:
        ways = _between(network, condition.path, entity, value)
    else:
        start = entity if condition.measure == Measure.ENTITY_LINKS else value
        ways = _onward(network, np.array([[start]]), condition.path[0])
        ways = ways[(ways[:, 1] != entity) | (condition.path[0] != target.reversed)][:MAX_WAYS]
    return [(condition.path, way) for way in ways.tolist()]


def _by_similar(network: Network, steps: Steps, target: Step, entity: int, value: int) -> list[Way]:
    """To each of the most similar entities that have the value, by the rarest trait it shares."""
    others = similar(network, target, steps, np.array([entity]), Room(network))
    ordered = others.node[np.lexsort((others.node, -others.numbers[:, 0]))].astype(np.int64)
    having = ordered[network.has(target, ordered, np.full(len(ordered), value))]
    ways: list[Way] = []
    for other in having[:MAX_WAYS].tolist():
        trait = rarest_trait(network, target, steps, entity, other)
        ways += _through(network, trait, target, entity, other, value)
    return ways


def _by_trait(network: Network, trait: Trait, target: Step, entity: int, value: int) -> list[Way]:
    """To a few of those that have both the trait and the value."""
    others = holders_of(network, trait)
    others = others[~network.gives_away(target, np.full(len(others), entity), others)]
    having = others[network.has(target, others, np.full(len(others), value))][:MAX_WAYS].tolist()
    return [
        way for other in having for way in _through(network, trait, target, entity, other, value)
    ]


def _through(
    network: Network, trait: Trait, target: Step, entity: int, other: int, value: int
) -> list[Way]:
    """The links by which an entity and another have a trait, and the other's to the value."""
    step, node = trait
    ways: list[Way] = [
        ((step,), [start, int(_ends(network, start, step)[0]) if node == SOME else node])
        for start in (entity, other)
    ]
    return [*ways, ((target,), [other, value])]


def _ends(network: Network, node: int, step: Step) -> Ints:
    links = network.links(step)
    return links.indices[links.indptr[node] : links.indptr[node + 1]]


def _between(network: Network, path: Steps, entity: int, value: int) -> Ints:
    """The ways through the nodes with the fewest links, which tell the most. The last step is
    taken back from the value, so that the other candidates are never listed."""
    ways = np.array([[entity]])
    for step in path[:-1]:
        ways = _onward(network, ways, step)
        ways = ways[ways[:, -1] != entity]
    ways = ways[
        np.isin(ways[:, -1], _onward(network, np.array([[value]]), path[-1].reversed)[:, 1])
    ]
    spread = np.ones(len(ways))
    for step, starts in zip(path, ways.T, strict=True):
        first = network.links(step).indptr
        spread *= first[starts + 1] - first[starts]
    ways = ways[np.argsort(spread, stable=True)[:MAX_WAYS]]
    return np.column_stack([ways, np.full(len(ways), value)])


def _onward(network: Network, ways: Ints, step: Step) -> Ints:
    links = network.links(step)
    first = links.indptr[ways[:, -1]]
    way, link = expand_ranges(first, links.indptr[ways[:, -1] + 1] - first)
    return np.column_stack([ways[way], links.indices[link]])
