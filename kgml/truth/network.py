"""A source's links between resources as sparse matrices, from which some can be hidden."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from operator import is_
from typing import Any, TypeVar, cast

import numpy as np

from kgml._util.arrays import (
    NONE,
    Bools,
    Floats,
    Ints,
    Matrix,
    distinct,
    incidence,
    positions,
    rows_of,
)
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step

T = TypeVar("T")
_MAX_MADE = 2


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes are numbered by their IRIs in order, and blank nodes come last. So nothing that is
    worked out here depends on the order in which triples were loaded.

    It may hold only the part of a source that some paths read. So ask it about given entities,
    their ways and their candidates, and take no sum over all its nodes.
    """

    size: int
    named: int  # how many of the nodes are IRIs
    triples: dict[str, tuple[Ints, Ints]]  # subjects and objects, by predicate
    thing: Ints  # by node, a number that it shares with its owl:sameAs twins
    rare: frozenset[Step]  # steps of few triples, that at most MAX_HOLDERS IRIs have at all
    # By step, the nodes that have links which were counted and not read, and how many.
    unread: dict[Step, tuple[Ints, Ints]] = field(default_factory=dict)
    afresh: bool = False  # whether an entity that is asked about is blind to its own values
    _made: dict[Any, Any] = field(default_factory=dict)  # shared with the networks made from it
    _once: dict[Any, Any] = field(default_factory=dict, init=False)
    _degrees: dict[Step, Ints] = field(default_factory=dict, init=False)
    _links: dict[Step, Matrix] = field(default_factory=dict)
    _weights: dict[Step, Ints] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        """Each predicate, forwards and then backwards."""
        return [Step(predicate, inverse) for predicate in self.triples for inverse in (False, True)]

    def links(self, step: Step) -> Matrix:
        """Nodes by nodes, with 1 for each link."""
        if step not in self._links:
            starts, ends = self.pairs(step)
            self._links[step] = incidence(starts, ends, (self.size, self.size)).astype(np.int64)
        return self._links[step]

    def weights(self, step: Step) -> Ints:
        """By node, what each of its links weighs in a walk."""
        if step not in self._weights:
            degrees = np.maximum(self.degrees(step), 1)
            self._weights[step] = (-(-WHOLE_WALK // degrees)).astype(np.int32)
        return self._weights[step]

    def once(self, make: Callable[..., T], *steps: Step) -> T:
        """What a function makes of this very network, and of any steps."""
        if (make, steps) not in self._once:
            self._once[make, steps] = make(self, *steps)
        return cast(T, self._once[make, steps])

    def made(self, make: "Callable[[Network, tuple[Step, ...]], T]", steps: tuple[Step, ...]) -> T:
        """What a function makes of some steps' links, kept for as long as those are the same."""
        links = [self.triples.get(step.predicate) for step in steps]
        before, found = self._made.pop((make, steps), ((), None))
        if found is None or not all(map(is_, links, before)):
            found = make(self, steps)
        self._made[make, steps] = links, found
        if len(self._made) > _MAX_MADE:
            del self._made[next(iter(self._made))]
        return cast(T, found)

    def degrees(self, step: Step) -> Ints:
        """How many links each node has, whether or not they were read.

        Past WHOLE_WALK no measure tells them apart, so a server need not count a hub to its end.
        """
        if step in self._degrees:
            return self._degrees[step]
        if step in self._links:
            degrees = np.diff(self._links[step].indptr).astype(np.int64)
        else:
            degrees = np.bincount(self.pairs(step)[0], minlength=self.size)
        nodes, more = self.unread.get(step, (NONE, NONE))
        degrees[nodes] += more
        np.minimum(degrees, WHOLE_WALK, out=degrees).flags.writeable = False
        if step in self._links:  # of the few steps that are walked
            self._degrees[step] = degrees
        return degrees

    def degrees_at(self, step: Step, nodes: Ints) -> Ints:
        """Of some nodes, at a cost that follows the step's links and not the network's size."""
        starts = self.pairs(step)[0]
        if step in self._degrees or self.size < 20 * (len(starts) + len(nodes)):
            return self.degrees(step)[nodes]
        starts, (own, more) = np.sort(starts), self.unread.get(step, (NONE, NONE))
        degrees = starts.searchsorted(nodes, "right") - starts.searchsorted(nodes)
        order = np.argsort(own)
        degrees += np.append(more[order], 0)[positions(own[order], nodes)]
        return np.asarray(np.minimum(degrees, WHOLE_WALK))

    def having(self, step: Step) -> Ints:
        """The nodes that have any link by the step, in order."""
        return distinct(np.append(self.pairs(step)[0], self.unread.get(step, (NONE,))[0]))

    def pairs(self, step: Step) -> tuple[Ints, Ints]:
        """Where each link starts and ends, in no order."""
        subjects, objects = self.triples.get(step.predicate, (NONE, NONE))
        return (objects, subjects) if step.inverse else (subjects, objects)

    def values(self, step: Step) -> tuple[Ints, Ints]:
        """The links from an IRI to another, in order."""
        links = self.links(step)
        starts, ends = rows_of(links), links.indices.astype(np.int64)
        kept = (starts < self.named) & (ends < self.named) & (starts != ends)
        return starts[kept], ends[kept]

    def has(self, step: Step, starts: Ints, ends: Ints) -> Bools:
        links = self.links(step)
        keys = rows_of(links) * self.size + links.indices
        return positions(keys, starts.astype(np.int64) * self.size + ends) >= 0

    def without(self, step: Step, starts: Ints, ends: Ints) -> "Network":
        """The network less some links, and less their twins' copies of them."""
        own, reached = self.pairs(step)
        hidden = self.thing[starts] * self.size + self.thing[ends]
        kept = ~np.isin(self.thing[own] * self.size + self.thing[reached], hidden)
        subjects, objects = self.pairs(Step(step.predicate))
        return self.with_pairs(step.predicate, subjects[kept], objects[kept])

    def gives_away(self, step: Step, entities: Ints, others: Ints) -> Bools:
        """Whether each other node is a twin, whose values would show those hidden `afresh`."""
        return np.asarray(self.blind_spots(step, entities) == self.thing[others])

    def blind_spots(self, step: Step, entities: Ints) -> Ints:
        """For each entity, the `thing` whose values it may not see, or -1."""
        if not self.afresh:
            return np.full(len(entities), -1)
        return np.where(self.degrees(step)[entities] > 0, self.thing[entities], -1)

    def without_all(self, triples: Mapping[str, tuple[Ints, Ints]]) -> "Network":
        """Less these subjects and objects, by predicate, where -1 is a node that it lacks."""
        network = self
        for predicate, (subjects, objects) in triples.items():
            if predicate in self.triples:
                there = np.minimum(subjects, objects) >= 0
                network = network.without(Step(predicate), subjects[there], objects[there])
        return network

    def behind(self, start: int, step: Step, end: int) -> list[tuple[int, str, int]]:
        """The source's triples that make a link."""
        return [(end, step.predicate, start) if step.inverse else (start, step.predicate, end)]

    def may_be_value(self, step: Step) -> Bools:
        """By node."""
        return self.once(_are_named)

    def implied(self, step: Step, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The links, and those that follow from them in a `Taxonomy`. Links in order stay so."""
        return starts, ends

    def narrowest(self, step: Step, starts: Ints, ends: Ints, scores: Floats | Bools) -> Bools:
        """Whether each link follows from no other that scores above 0 and as high as it."""
        return np.ones(len(starts), bool)

    def with_pairs(self, predicate: str, subjects: Ints, objects: Ints) -> "Network":
        """The network with these links by a predicate, in place of those that it has."""
        links = {step: each for step, each in self._links.items() if step.predicate != predicate}
        weights = {s: each for s, each in self._weights.items() if s.predicate != predicate}
        triples = self.triples | {predicate: (subjects, objects)}
        return replace(self, triples=triples, _links=links, _weights=weights)

    def __getstate__(self) -> dict[str, Any]:
        """A worker makes the few matrices that it needs sooner than it is sent them all."""
        return self.__dict__ | {
            "_made": {},
            "_once": {},
            "_degrees": {},
            "_links": {},
            "_weights": {},
        }


def _are_named(network: Network) -> Bools:
    return np.arange(network.size) < network.named
