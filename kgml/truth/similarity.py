"""How similar entities are, by the traits that they share.

A trait counts for more the fewer have it. Another entity's weight grows with the fourth power of
what it shares, so that a few close ones outvote many distant ones. Every number is whole, so that
an engine's are the same.
"""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.compiled import compiled
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.truth.reach import Parts, Reach, Room
from kgml.truth.traits import Trait, seen_by, shared_by

MAX_SHARED = 2000  # with which the greatest product fits 64 bits
ROOT_SCALE = 16  # of a weight's square root


def similar(
    network: Network, target: Step, steps: Sequence[Step], entities: Ints, room: Room
) -> Reach:
    """The others that each entity is like. The first number is their part of WHOLE_WALK, rounded
    down.

    Those with no value get their parts too, so that a vote is weak where values are unusual.
    """
    own, others = seen_by(network, target, steps)
    links = shared_by(network, target, steps)[0].links, others.links
    blind = network.blind_spots(target, entities)
    return room.reach(
        _similar(entities, (own.arrays, others.arrays), *links, network.thing, blind, room.parts)
    )


def rarest_trait(
    network: Network, target: Step, steps: Sequence[Step], entity: int, other: int
) -> Trait:
    """Of those that two similar entities share."""
    found = (
        (shared.holders.indptr[trait + 1] - shared.holders.indptr[trait], shared.trait(trait))
        for shared in seen_by(network, target, steps)
        for trait in np.intersect1d(shared.worth[[entity]].indices, shared.worth[[other]].indices)
    )
    return min(found, key=itemgetter(0))[1]


@compiled
def _similar(
    entities: Ints,
    traits: tuple[tuple[Ints, ...], ...],
    own_links: Ints,
    other_links: Ints,
    thing: Ints,
    blind: Ints,
    room: Parts,
) -> Ints:
    sums, node, numbers, most = room
    first, size = np.zeros(len(entities) + 1, np.int64), 0
    for i, entity in enumerate(entities):
        touched, total = size, 0
        for first_trait, trait, worth, first_holder, holders in traits:
            for has in range(first_trait[entity], first_trait[entity + 1]):
                for at in range(first_holder[trait[has]], first_holder[trait[has] + 1]):
                    node[touched] = other = np.uint32(holders[at])
                    touched += sums[other, 0] == 0
                    sums[other, 0] += worth[has]
        for other in node[size:touched]:
            shared = min(sums[other, 0], MAX_SHARED)
            root = shared * shared * ROOT_SCALE // (own_links[other] + other_links[other] + 1)
            sums[other, 0] = root * root * (other != entity) * (thing[other] != blind[i])
            total += sums[other, 0]
        for at in range(size, touched):
            node[size] = other = node[at]
            numbers[size, 0] = sums[other, 0] * WHOLE_WALK // max(total, 1)
            sums[other, 0] = numbers[size, 1] = numbers[size, 2] = 0
            size += numbers[size, 0] > 0
        first[i + 1] = size
        if size > most:
            return first[: i + 2]
    return first
