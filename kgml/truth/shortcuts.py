"""Two steps at once, for a path on which many entities pass the same popular node.

`country/^country/language` would lead each entity to all its compatriots. It is far less work to
add up their languages once for each country, and to take the entity's own off again.
"""

import numpy as np

from kgml._util.arrays import Ints, distinct, factorize, positions
from kgml._util.compiled import compiled
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.truth.reach import WAYS, Parts, Reach, Room, onward, themselves

_MIN_WORK = 40_000  # links of the middle step, below which there is nothing to save
_MAX_KEPT = 3_000_000  # pairs of a popular node and where it leads


def is_shorter(network: Network, before: Reach, middle: Step, last: Step) -> bool:
    """Whether `twice_onward` is likely to be less work than `onward` twice."""
    links, last_links = network.degrees(middle), network.links(last).nnz
    passed = links.take(before.node)
    if (work := int(passed.sum())) < _MIN_WORK or not last_links:
        return False
    starts, ends = (network.once(_holders, each) for each in (last, last.reversed))
    fan_out = last_links / max(starts, 1)
    once = links.take(distinct(before.node))
    if np.minimum(once * fan_out, ends).sum() > _MAX_KEPT:
        return False
    plainly = 2 * work + min(work * fan_out, last_links * before.entities)
    return bool(once.sum() * (2 + fan_out) + np.minimum(passed * fan_out, ends).sum() < plainly)


def twice_onward(
    network: Network, middle: Step, last: Step, entities: Ints, before: Reach, room: Room
) -> Reach:
    """As `onward` by the middle step and then by the last."""
    count = len(entities)
    popular, passed = factorize(before.node.astype(np.int64))
    near = _all_onward(network, middle, themselves(popular), room)
    far = _all_onward(network, last, near, room)
    own = _all_onward(network, last, themselves(entities), room)
    # The ways that are back at the entity after the middle step count against its own links.
    owner = np.arange(count).repeat(np.diff(before.first))
    keys = np.arange(len(popular)).repeat(np.diff(near.first)) * network.size + near.node
    at = positions(keys, passed * network.size + entities[owner])
    returning = np.zeros((count, 3), np.int64)
    np.subtract.at(returning, owner[at >= 0], before.numbers[at >= 0] * near.numbers[at[at >= 0]])
    parts = (
        (before.first, passed, before.numbers, *far),
        (np.arange(count + 1), np.arange(count), returning, *own),
    )
    return room.reach(_products(entities, parts, room.parts))


def _holders(network: Network, step: Step) -> int:
    return len(network.having(step))


def _all_onward(network: Network, step: Step, before: Reach, room: Room) -> Reach:
    """With no node barred, and no limit."""
    firsts, parts, done = [np.zeros(1, np.int64)], list[Reach](), 0
    while not parts or done < before.entities:
        nobody = np.full(before.entities - done, -1)
        parts.append(
            onward(network, step, nobody, before._replace(first=before.first[done:]), room)
        )
        firsts.append(parts[-1].first[1:] + firsts[-1][-1])
        done += parts[-1].entities
    nodes, numbers = [each.node for each in parts], [each.numbers for each in parts]
    return Reach(np.concatenate(firsts), np.concatenate(nodes), np.concatenate(numbers))


@compiled
def _products(entities: Ints, parts: tuple[tuple[Ints, ...], ...], room: Parts) -> Ints:
    """Each part is what entities reach, and what those reach in turn."""
    sums, node, numbers, most = room
    first, size = np.zeros(len(entities) + 1, np.int64), 0
    for i in range(len(entities)):
        touched = size
        for first_before, passed, before, first_after, ends, after in parts:
            for at in range(first_before[i], first_before[i + 1]):
                if before[at, WAYS]:
                    for link in range(first_after[passed[at]], first_after[passed[at] + 1]):
                        node[touched] = end = ends[link]
                        touched += sums[end, WAYS] == 0
                        for number in range(3):
                            sums[end, number] += before[at, number] * after[link, number]
        for at in range(size, touched):
            node[size] = end = node[at]
            for number in range(3):
                numbers[size, number], sums[end, number] = sums[end, number], 0
            size += (end != entities[i]) & (numbers[size, WAYS] > 0)
        first[i + 1] = size
        if size > most:
            return first[: i + 2]
    return first
