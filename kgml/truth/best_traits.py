"""For each entity and value, the one trait of the entity that speaks best for the value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.compiled import compiled
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.truth.reach import Parts, Reach, Room
from kgml.truth.traits import Trait, seen_by

# A trait speaks for a value only if this many of its holders have that, and one in so many.
MIN_HAVING, ONE_IN = 2, 20
_KEPT = 20  # times as many counts as a batch has pairs


class Telling(NamedTuple):
    """A trait that speaks for a value."""

    trait: Trait
    having: int  # the value, of the others
    others: int  # that have the trait, beside the entity


class BestTraits:
    """The first number of `reach` is the greatest share of a trait's holders that have the value.

    It is out of WHOLE_WALK, and of one more than the holders, so that few prove little.
    """

    def __init__(
        self, network: Network, target: Step, steps: Sequence[Step], entities: Ints, room: Room
    ) -> None:
        self._own, self._others = own, others = seen_by(network, target, steps)
        links, blind = network.links(target), network.blind_spots(target, entities)
        traits, count = (own.arrays, others.arrays), len(own.node) + len(others.node)
        values = links.indptr, links.indices
        self.reach: Reach = room.reach(
            _best(entities, traits, count, *values, network.thing, blind, room.parts)
        )

    def traits(self, rows: Ints, values: Ints) -> list[Telling | None]:
        """For positions among the entities, each with a value."""
        first, node, numbers = self.reach
        found = (
            first[row] + np.flatnonzero(node[first[row] : first[row + 1]] == value)
            for row, value in zip(rows.tolist(), values.tolist(), strict=True)
        )
        return [self._telling(*numbers[at[0], :2].tolist()) if len(at) else None for at in found]

    def _telling(self, share: int, number: int) -> Telling:
        before = len(self._own.node)
        shared, number = (self._own, number) if number < before else (self._others, number - before)
        holders = int(shared.holders.indptr[number + 1] - shared.holders.indptr[number])
        having = -(-share * (holders + 1) // WHOLE_WALK)  # the share was rounded down
        return Telling(shared.trait(number), having, holders - 1)


@compiled
def _best(
    entities: Ints,
    traits: tuple[tuple[Ints, ...], ...],
    count: int,
    first_value: Ints,
    values: Ints,
    thing: Ints,
    blind: Ints,
    room: Parts,
) -> Ints:
    """Its sums are the best share, the trait that gives it, and a count of holders."""
    sums, node, numbers, most = room
    first, size = np.zeros(len(entities) + 1, np.int64), 0
    # Many entities have each trait, so the values that it speaks for are counted once and kept.
    span, spoken, shares = np.zeros((count, 2), np.int64), [np.uint32(0)], [0]
    counted = np.empty(len(sums) + 1, np.uint32)
    for i, entity in enumerate(entities):
        touched, before = size, 0
        for first_trait, traits_had, _, first_holder, holders in traits:
            for trait in traits_had[first_trait[entity] : first_trait[entity + 1]]:
                number, own = before + trait, holders[first_holder[trait] : first_holder[trait + 1]]
                start, end = span[number, 0], span[number, 1]
                if not start or blind[i] >= 0:
                    start, found = len(spoken), 0
                    for holder in own:
                        if thing[holder] != blind[i]:
                            for link in range(first_value[holder], first_value[holder + 1]):
                                counted[found] = value = np.uint32(values[link])
                                found += sums[value, 2] == 0
                                sums[value, 2] += 1
                    for value in counted[:found]:
                        having, sums[value, 2] = sums[value, 2], 0
                        if having >= MIN_HAVING and having * ONE_IN > len(own):
                            spoken.append(value)
                            shares.append(having * WHOLE_WALK // (len(own) + 1))
                    end = len(spoken)
                    if blind[i] < 0:
                        span[number, 0], span[number, 1] = start, end
                for at in range(start, end):
                    node[touched] = value = spoken[at]
                    touched += sums[value, 0] == 0
                    if shares[at] >= sums[value, 0]:
                        sums[value, 0], sums[value, 1] = shares[at], number
            before += len(first_holder) - 1
        for at in range(size, touched):
            value = node[at]
            numbers[at, 0], numbers[at, 1], numbers[at, 2] = sums[value, 0], sums[value, 1], 0
            sums[value, 0] = sums[value, 1] = 0
        first[i + 1] = size = touched
        if size > most or len(spoken) > _KEPT * most:
            return first[: i + 2]
    return first
