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
_MAX_KEPT = 5_000_000  # pairs of a trait and a value


class Telling(NamedTuple):
    """A trait that speaks for a value."""

    trait: Trait
    having: int  # the value, of the others
    others: int  # that have the trait, beside the entity


class BestTraits:
    """A share is out of WHOLE_WALK, and of one more than a trait's holders, so that few prove
    little."""

    def __init__(self, network: Network, target: Step, steps: Sequence[Step]) -> None:
        self._network, self._target = network, target
        self._own, self._others = own, others = seen_by(network, target, steps)
        # Many entities have each trait, so the values that it speaks for are counted once and kept.
        spans = np.zeros((len(own.node) + len(others.node) + 1, 2), np.int64)
        self._kept = spans, np.empty((_MAX_KEPT + 2 * network.size + 2, 2), np.uint32)

    def shares(self, entities: Ints, room: Room) -> Reach:
        """With the greatest share of a trait's holders that have the value, and that trait."""
        network, traits = self._network, (self._own.arrays, self._others.arrays)
        links, blind = network.links(self._target), network.blind_spots(self._target, entities)
        values = links.indptr, links.indices
        return room.reach(
            _best(entities, traits, *values, network.thing, blind, *self._kept, room.parts)
        )

    def traits(self, shares: Reach, rows: Ints, values: Ints) -> list[Telling | None]:
        """For positions among the entities, each with a value."""
        first, node, numbers = shares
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
    first_value: Ints,
    values: Ints,
    thing: Ints,
    blind: Ints,
    spans: Ints,
    kept: Ints,
    room: Parts,
) -> Ints:
    """`spans` says where each trait's values and shares are `kept`, and last how many are.

    The sums are the best share, the trait that gives it, and a count of holders.
    """
    sums, node, numbers, most = room
    first, size = np.zeros(len(entities) + 1, np.int64), 0
    for i, entity in enumerate(entities):
        touched, before = size, 0
        for first_trait, traits_had, _, first_holder, holders in traits:
            for trait in traits_had[first_trait[entity] : first_trait[entity + 1]]:
                number, own = before + trait, holders[first_holder[trait] : first_holder[trait + 1]]
                start, end = spans[number, 0], spans[number, 1]
                if not start or blind[i] >= 0:
                    if spans[-1, 1] + len(sums) + 2 > len(kept):
                        spans.fill(0)
                    start = end = found = spans[-1, 1] + 1
                    for holder in own:
                        if thing[holder] != blind[i]:
                            for link in range(first_value[holder], first_value[holder + 1]):
                                kept[found, 0] = value = np.uint32(values[link])
                                found += sums[value, 2] == 0
                                sums[value, 2] += 1
                    for at in range(start, found):
                        kept[end, 0] = value = kept[at, 0]
                        having, sums[value, 2] = sums[value, 2], 0
                        kept[end, 1] = having * WHOLE_WALK // (len(own) + 1)
                        end += (having >= MIN_HAVING) & (having * ONE_IN > len(own))
                    if blind[i] < 0:
                        spans[number, 0], spans[number, 1], spans[-1, 1] = start, end, end - 1
                for at in range(start, end):
                    node[touched] = value = kept[at, 0]
                    touched += sums[value, 0] == 0
                    if kept[at, 1] >= sums[value, 0]:
                        sums[value, 0], sums[value, 1] = kept[at, 1], number
            before += len(first_holder) - 1
        for at in range(size, touched):
            value = node[at]
            numbers[at, 0], numbers[at, 1], numbers[at, 2] = sums[value, 0], sums[value, 1], 0
            sums[value, 0] = sums[value, 1] = 0
        first[i + 1] = size = touched
        if size > most:
            return first[: i + 2]
    return first
