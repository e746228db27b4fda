"""Making gaps to learn from or to test on, by hiding known triples in the way that gaps arise."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from enum import Flag, auto
from itertools import tee
from sys import maxsize
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Ints, distinct, positions
from kgml.rdf.paths import Step
from kgml.truth.network import Network

ROUNDS = 8  # each hides its share of the triples, or of the entities
_MANY_HOLDERS = 50  # among which one more gives no hidden triple away


class Hiding(Flag):
    TRIPLES = auto()  # one by one, so that an entity may keep other values
    ENTITIES = auto()  # all of an entity's values at once


class Gaps(NamedTuple):
    """One round."""

    network: Network  # without the hidden triples
    entity: Ints  # by hidden triple, in order
    value: Ints
    asked: Ints  # entities, in order

    def are_hidden(self, entity: Ints, value: Ints) -> Bools:
        size = self.network.size
        return positions(self.entity * size + self.value, entity * size + value) >= 0


def gaps_in(
    network: Network,
    step: Step,
    entities: Ints,
    hiding: Hiding,
    most: int,
    seed: int,
    ask_all: bool = False,
) -> Iterator[Gaps]:
    """Rounds that hide values of the entities, until `most` entities have been asked about.

    Those are asked that lost a value. With `ask_all`, all are that still have one.
    """
    random = np.random.default_rng(seed)
    entity, value = network.values(step)
    own = np.isin(entity, entities)
    entity, value = entity[own], value[own]
    having, owner = np.unique(entity, return_inverse=True)
    by_triple = random.permutation(len(entity)) % ROUNDS
    by_entity = (random.permutation(len(having)) % ROUNDS)[owner]
    for number in range(ROUNDS):
        hidden = (by_triple == number) & (Hiding.TRIPLES in hiding)
        hidden |= (by_entity == number) & (Hiding.ENTITIES in hiding)
        asked = random.permutation(distinct(entity[~hidden if ask_all else hidden]))[:most]
        if len(asked) and hidden.any():
            most -= len(asked)
            rest = network.without(step, entity[hidden], value[hidden])
            starts, ends = network.implied(step, entity[hidden], value[hidden])
            lost = ~rest.has(step, starts, ends)
            rest = _with_holders_of(network, rest, step.reversed)
            yield Gaps(rest, starts[lost], ends[lost], np.sort(asked))


class Rounds:
    """Those in which a step is learned. Each is made once, when it is first needed."""

    def __init__(self, network: Network, step: Step, entities: Ints, hiding: Hiding) -> None:
        self.network, self.step, self.entities = network, step, entities
        self._rounds = tee(gaps_in(network, step, entities, hiding, maxsize, seed=0), 1)[0]

    def __iter__(self) -> Iterator[Gaps]:
        return copy(self._rounds)

    def asking(self, most: int, after: int = 0) -> Iterator[Gaps]:
        """`most` questions: those `after` so many, and the earlier ones if those are too few."""
        for gaps in self._between(after, after + most):
            most -= len(gaps.asked)
            yield gaps
        yield from self._between(0, min(most, after))

    def _between(self, start: int, stop: int) -> Iterator[Gaps]:
        rounds, random = iter(self), np.random.default_rng(0)
        while stop > 0 and (gaps := next(rounds, None)):
            if len(asked := random.permutation(gaps.asked)[max(start, 0) : stop]):
                yield gaps._replace(asked=np.sort(asked))
            start, stop = start - len(gaps.asked), stop - len(gaps.asked)


def _with_holders_of(whole: Network, rest: Network, back: Step) -> Network:
    """The rest, in which a common value still counts all its holders.

    Otherwise a model would know such a value by a count that it outgrows once nothing is hidden.
    """
    holders, read = whole.degrees(back), np.diff(rest.links(back).indptr)
    unread = np.where(holders >= _MANY_HOLDERS, holders, rest.degrees(back)) - read
    # Made first, so that a walk is still shared out among the links that there are.
    rest.weights(back)
    return replace(rest, unread=rest.unread | {back: (np.flatnonzero(unread), unread[unread > 0])})
