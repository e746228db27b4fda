"""What a batch of entities reach, taken a step further for all three measures at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, Matrix, expand_ranges
from kgml._util.compiled import compiled
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import Network

_MAX_PAIRS_AT_ONCE = 100_000  # of an entity and a node, along one path
WAYS, THERE, BACK = range(3)
Parts = tuple[Ints, Ints, Ints, int]  # of a `Room`: sums, nodes, numbers, and the most pairs


class Reach(NamedTuple):
    """Each entity's nodes in turn, and three numbers for each.

    So that memory stays bounded however far paths fan out, it may be of only the first few of the
    entities that were asked about.
    """

    first: Ints  # by entity, and one past the last
    node: Ints
    numbers: Ints

    @property
    def entities(self) -> int:
        return len(self.first) - 1

    def of_first(self, entities: int) -> "Reach":
        end = self.first[entities]
        return Reach(self.first[: entities + 1], self.node[:end], self.numbers[:end])


class Room:
    """Where the compiled loops work. They stop after the entity that takes them past `most`."""

    def __init__(self, network: Network) -> None:
        pairs = _MAX_PAIRS_AT_ONCE + network.size + 1
        self.sums = np.zeros((network.size, 3), np.int64)  # by node; all 0 between entities
        # Unsigned, since the loops would otherwise ask of each whether it counts from the end.
        self._node, self._numbers = np.empty(pairs, np.uint32), np.empty((pairs, 3), np.int64)
        self.parts: Parts = self.sums, self._node, self._numbers, _MAX_PAIRS_AT_ONCE

    def reach(self, first: Ints) -> Reach:
        return Reach(first, self._node[: first[-1]].copy(), self._numbers[: first[-1]].copy())


def themselves(entities: Ints) -> Reach:
    count = len(entities)
    return Reach(np.arange(count + 1), entities.astype(np.uint32), np.ones((count, 3), np.int64))


def linked(matrix: Matrix, entities: Ints) -> tuple[Ints, Ints]:
    """A matrix's rows, as the first two fields of a `Reach`."""
    starts = matrix.indptr[entities]
    sizes = matrix.indptr[entities + 1] - starts
    return np.append(0, sizes.cumsum()), matrix.indices[expand_ranges(starts, sizes)[1]]


def onward(
    network: Network, step: Step, entities: Ints, before: Reach, room: Room, blindly: bool = False
) -> Reach:
    """No way comes back to its entity. `blindly`, it and its twins lack its own links."""
    links, weights = network.links(step), (network.weights(step), network.weights(step.reversed))
    blind = network.thing, network.blind_spots(step, entities) if blindly else NONE
    first = _onward(entities, *before, links.indptr, links.indices, *weights, *blind, room.parts)
    reach = room.reach(first)
    if blindly:  # such a value has one holder less to go back to
        own = network.has(step, entities[: reach.entities].repeat(np.diff(first)), reach.node)
        holders = network.degrees(step.reversed)[reach.node[own]]
        reach.numbers[own, BACK] //= weights[1][reach.node[own]]
        reach.numbers[own, BACK] *= -(-WHOLE_WALK // np.maximum(holders - 1, 1))
    return reach


def paired(
    parts: Sequence[tuple[Ints, Ints]], entities: int, room: Room
) -> tuple[Ints, Ints, list[Ints]]:
    """The distinct pairs of an entity's position and a node, in the order of the entities; and for
    each part, which pair each of its nodes makes."""
    firsts = np.array([first[: entities + 1] for first, _ in parts], np.int64)
    nodes = [own[:end] for (_, own), end in zip(parts, firsts[:, -1].tolist(), strict=True)]
    ends = np.cumsum(firsts[:, -1])
    starts, pair = ends - firsts[:, -1], np.concatenate(nodes, dtype=np.uint32, casting="unsafe")
    counts, node = _paired(firsts + starts[:, None], pair, room.sums)
    by_part: list[Ints] = [
        pair[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    return np.arange(entities).repeat(counts), node, by_part


@compiled
def _onward(
    entities: Ints,
    first_before: Ints,
    node_before: Ints,
    before: Ints,
    first_link: Ints,
    ends: Ints,
    leaving: Ints,
    arriving: Ints,
    thing: Ints,
    blind: Ints,
    room: Parts,
) -> Ints:
    sums, node, numbers, most = room
    first, size = np.zeros(len(entities) + 1, np.int64), 0
    for i in range(len(entities)):
        touched = size
        for at in range(first_before[i], first_before[i + 1]):
            start = node_before[at]
            if len(blind) and thing[start] == blind[i]:
                continue
            ways, there, back = before[at, WAYS], before[at, THERE], before[at, BACK]
            there *= leaving[start]
            for link in range(first_link[start], first_link[start + 1]):
                node[touched] = end = np.uint32(ends[link])
                touched += sums[end, WAYS] == 0
                sums[end, WAYS] += ways
                sums[end, THERE] += there
                sums[end, BACK] += back
        for at in range(size, touched):
            node[size] = end = node[at]
            numbers[size, WAYS], numbers[size, THERE] = sums[end, WAYS], sums[end, THERE]
            numbers[size, BACK] = sums[end, BACK] * arriving[end]
            sums[end, WAYS] = sums[end, THERE] = sums[end, BACK] = 0
            size += end != entities[i]
        first[i + 1] = size
        if size > most:
            return first[: i + 2]
    return first


@compiled
def _paired(firsts: Ints, nodes: Ints, sums: Ints) -> tuple[Ints, Ints]:
    """Each of the nodes is replaced by the number of its pair."""
    counts = np.zeros(firsts.shape[1] - 1, np.int64)
    of_pair, size = np.empty(len(nodes), np.int64), 0
    for i in range(len(counts)):
        start = size
        for part in range(len(firsts)):
            for at in range(firsts[part, i], firsts[part, i + 1]):
                node = nodes[at]
                if not sums[node, 0]:
                    of_pair[size] = node
                    sums[node, 0] = size = size + 1
                nodes[at] = sums[node, 0] - 1
        for at in range(start, size):
            sums[of_pair[at], 0] = 0
        counts[i] = size - start
    return counts, of_pair[:size]
