"""How similar entities are, by the links that they share.

A link here is a step and the node that it leads to, and counts for more the fewer have it. Another
entity's weight grows with the fourth power of what it shares, so that a few close ones outvote
many distant ones. Every number is whole, so that an engine's are the same.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Ints, Matrix, factorize, incidence, rows_of
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import Network

# A link is worth 1 for each of these that its holders don't exceed.
HOLDERS = (1000, 300, 100, 30, 10, 3)
MAX_SHARED = 2000  # with which the greatest product fits 64 bits
ROOT_SCALE = 16  # of a weight's square root


class _Shared(NamedTuple):
    worth: Matrix  # nodes by the links that are shared
    holders: Matrix  # those links by nodes
    links: Ints  # by node, how many it has by the steps


def similar(network: Network, target: Step, steps: Sequence[Step], entities: Ints) -> Matrix:
    """Entities by the others: each one's part of WHOLE_WALK, rounded down.

    Those with no value get their parts too, so that a vote is weak where values are unusual.
    """
    changing, others = own, _ = _shared(network, target, steps)
    if network.afresh:
        own, _ = _shared(network, target, [step for step in steps if step != target])
    shared: Matrix = own.worth[entities] @ own.holders + others.worth[entities] @ others.holders
    row, other = rows_of(shared), shared.indices
    roots = np.minimum(shared.data, MAX_SHARED) ** 2 * ROOT_SCALE
    roots //= (changing.links + others.links + 1)[other]
    apart = (other != entities[row]) & ~network.gives_away(target, entities[row], other)
    shared.data = roots**2 * apart
    shared.data = shared.data * WHOLE_WALK // np.maximum(shared.sum(axis=1), 1)[row]
    shared.eliminate_zeros()
    return shared


def most_work(network: Network, target: Step, steps: Sequence[Step], entities: Ints) -> Ints:
    """For each entity, at least as many as the similar ones, and as their values."""
    work = np.zeros(len(entities), np.int64)
    for each in _shared(network, target, steps):
        work += each.worth[entities].sign() @ (
            each.holders @ np.maximum(network.degrees(target), 1)
        )
    return np.minimum(work, network.size)


def _shared(network: Network, target: Step, steps: Sequence[Step]) -> tuple[_Shared, _Shared]:
    """By the target's predicate, and by the others, which hiding its triples leaves as they are."""
    own = tuple(step for step in steps if step.predicate == target.predicate)
    others = tuple(step for step in steps if step not in own)
    return network.made(_shared_by, own), network.made(_shared_by, others)


def _shared_by(network: Network, steps: tuple[Step, ...]) -> _Shared:
    links, parts = np.zeros(network.size, np.int64), [(NONE, NONE, NONE)]
    for number, step in enumerate(steps):
        starts, ends = network.pairs(step)
        holders = network.degrees(step.reversed)[ends]
        kept = (holders > 1) & (holders <= HOLDERS[0])
        parts.append(
            (starts[kept], ends[kept].astype(np.int64) + number * network.size, holders[kept])
        )
        links += network.degrees(step)
    starts, keys, holders = map(np.concatenate, zip(*parts, strict=True))
    kinds, kind = factorize(keys)
    has, worth = incidence(starts, kind, (network.size, len(kinds))), np.zeros(len(kinds), int)
    worth[kind] = np.count_nonzero(np.less_equal.outer(holders, HOLDERS), axis=1)
    return _Shared(
        csr_array((worth[has.indices], has.indices, has.indptr), has.shape), csr_array(has.T), links
    )
