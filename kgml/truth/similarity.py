"""How entities compare, by the traits that they share.

A trait is a link, which is a step and the node that it leads to, or else having some link by a rare
step. It counts for more the fewer have it. Another entity's weight grows with the fourth power of
what it shares, so that a few close ones outvote many distant ones. Every number is whole, so that
an engine's are the same.
"""

from collections.abc import Container, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from kgml._util.arrays import NONE, Bools, Ints, Matrix, factorize, incidence, rows_of, run_starts
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import MAX_HOLDERS, Network

# A trait is worth 1 for each of these that its holders don't exceed.
HOLDERS = (MAX_HOLDERS, 300, 100, 30, 10, 3)
MAX_SHARED = 2000  # with which the greatest product fits 64 bits
ROOT_SCALE = 16  # of a weight's square root
# A trait speaks for a value only if this many of its holders have that, and one in so many.
MIN_HAVING, ONE_IN = 2, 20
_MAX_SHARES_AT_ONCE = 2_000_000


class _Shared(NamedTuple):
    worth: Matrix  # nodes by the traits that are shared
    holders: Matrix  # those traits by nodes
    links: Ints  # by node, how many it has by the steps
    steps: tuple[Step, ...]
    keys: Ints  # by trait: its step's position times one more than the nodes, plus its node and 1

    def trait(self, number: int) -> tuple[Step, int]:
        """Its step and its node, or -1 for having some link."""
        step, node = divmod(int(self.keys[number]), self.worth.shape[0] + 1)
        return self.steps[step], node - 1


def similar(network: Network, target: Step, steps: Sequence[Step], entities: Ints) -> Matrix:
    """Entities by the others: each one's part of WHOLE_WALK, rounded down.

    Those with no value get their parts too, so that a vote is weak where values are unusual.
    """
    own, others = _seen(network, target, steps)
    shared: Matrix = own.worth[entities] @ own.holders + others.worth[entities] @ others.holders
    row, other = rows_of(shared), shared.indices
    roots = np.minimum(shared.data, MAX_SHARED) ** 2 * ROOT_SCALE
    roots //= (_shared(network, target, steps)[0].links + others.links + 1)[other]
    apart = (other != entities[row]) & ~network.gives_away(target, entities[row], other)
    shared.data = roots**2 * apart
    shared.data = shared.data * WHOLE_WALK // np.maximum(shared.sum(axis=1), 1)[row]
    shared.eliminate_zeros()
    return shared


def best_shares(network: Network, target: Step, steps: Sequence[Step], entities: Ints) -> Matrix:
    """Entities by values: the greatest share of a trait's holders that have the value.

    It is out of WHOLE_WALK, and of one more than the holders, so that few prove little.
    """
    own, others = _seen(network, target, steps)
    has = hstack([own.worth[entities], others.worth[entities]], format="csr")
    used, trait = factorize(has.indices)
    split = used.searchsorted(own.holders.shape[0])
    holders = vstack(
        [own.holders[used[:split]], others.holders[used[split:] - own.holders.shape[0]]], "csr"
    )
    among = np.diff(holders.indptr) + 1
    having = csr_array(holders @ network.links(target))
    having.data[~_speaks(having.data, among[rows_of(having)])] = 0
    having.eliminate_zeros()
    owner, sizes, parts = rows_of(has), np.diff(having.indptr)[trait], []
    passed = np.append(0, np.cumsum(sizes))[has.indptr[:-1]] // _MAX_SHARES_AT_ONCE
    for first, last in pairwise([*np.flatnonzero(run_starts(passed)).tolist(), len(entities)]):
        at = slice(has.indptr[first], has.indptr[last])
        counts = having[trait[at]]
        if network.afresh:
            counts = counts - _unseen(network, target, entities[owner[at]], holders[trait[at]])
        pair = rows_of(counts)
        total = among[trait[at]][pair]
        shares = counts.data * WHOLE_WALK // total * _speaks(counts.data, total)
        shape = last - first, network.size
        parts.append(_greatest(owner[at][pair] - first, counts.indices, shares, shape))
    return csr_array(vstack(parts, "csr"))


def _speaks(having: Ints, among: Ints) -> Bools:
    return (having >= MIN_HAVING) & (having * ONE_IN >= among)


def _unseen(network: Network, target: Step, entities: Ints, holders: Matrix) -> Matrix:
    """For each entity and its row of holders, the values of those that are it or its twins."""
    row = rows_of(holders)
    own = network.gives_away(target, entities[row], holders.indices)
    unseen: Matrix = incidence(row[own], holders.indices[own], holders.shape)
    return unseen @ network.links(target)


def _greatest(rows: Ints, columns: Ints, numbers: Ints, shape: tuple[int, int]) -> Matrix:
    kinds, kind = factorize(columns)
    keys, key = factorize(rows * len(kinds) + kind)
    greatest = np.zeros(len(keys), np.int64)
    np.maximum.at(greatest, key, numbers)
    row, kind = np.divmod(keys[greatest > 0], len(kinds) or 1)
    starts = row.searchsorted(np.arange(shape[0] + 1))
    return csr_array((greatest[greatest > 0], kinds[kind], starts), shape)


def telling_trait(
    network: Network, target: Step, steps: Sequence[Step], entity: int, value: int
) -> tuple[Step, int, Ints]:
    """The step and node of the trait in `best_shares`, and its holders that have the value."""
    found = []
    for shared in _seen(network, target, steps):
        traits = shared.worth[[entity]].indices
        holders = shared.holders[traits]
        row, other = rows_of(holders), holders.indices
        seen = network.has(target, other, np.full(len(other), value))
        seen &= ~network.gives_away(target, np.full(len(other), entity), other)
        having, among = np.bincount(row[seen], minlength=len(traits)), np.diff(holders.indptr) + 1
        if len(traits):
            shares = having / among * _speaks(having, among)
            best = shares.argmax()
            found.append((shares[best], (*shared.trait(traits[best]), other[seen & (row == best)])))
    return max(found, key=itemgetter(0))[1] if found else (target, -1, NONE)


def rarest_trait(
    network: Network, target: Step, steps: Sequence[Step], entity: int, other: int
) -> tuple[Step, int]:
    """Of those that two similar entities share."""
    found = (
        (shared.holders.indptr[trait + 1] - shared.holders.indptr[trait], shared.trait(trait))
        for shared in _seen(network, target, steps)
        for trait in np.intersect1d(shared.worth[[entity]].indices, shared.worth[[other]].indices)
    )
    return min(found, key=itemgetter(0))[1]


def most_work(network: Network, target: Step, steps: Sequence[Step], entities: Ints) -> Ints:
    """For each entity, at least as many as the similar ones, and as their values."""
    work = np.zeros(len(entities), np.int64)
    for each in _shared(network, target, steps):
        work += each.worth[entities].sign() @ (
            each.holders @ np.maximum(network.degrees(target), 1)
        )
    return np.minimum(work, network.size)


def _seen(network: Network, target: Step, steps: Sequence[Step]) -> tuple[_Shared, _Shared]:
    """As `_shared`, without the values to which an entity is blind."""
    return _shared(network, target, [s for s in steps if not (network.afresh and s == target)])


def _shared(network: Network, target: Step, steps: Sequence[Step]) -> tuple[_Shared, _Shared]:
    """By the target's predicate, and by the others, which hiding its triples leaves as they are."""
    own = tuple(step for step in steps if step.predicate == target.predicate)
    others = tuple(step for step in steps if step not in own)
    return network.made(_links_shared, own), network.made(_traits_shared, others)


def _traits_shared(network: Network, steps: tuple[Step, ...]) -> _Shared:
    return _links_shared(network, steps, network.rare)


def _links_shared(network: Network, steps: tuple[Step, ...], rare: Container[Step] = ()) -> _Shared:
    """With having some link by a step, if that is `rare`."""
    links, parts = np.zeros(network.size, np.int64), [(NONE, NONE, NONE)]
    for number, step in enumerate(steps):
        (starts, ends), degrees = network.pairs(step), network.degrees(step)
        first = number * (network.size + 1)
        parts.append((starts, first + 1 + ends, network.degrees(step.reversed)[ends]))
        if step in rare:
            having = np.flatnonzero(degrees[: network.named])
            parts.append((having, np.full(len(having), first), np.full(len(having), len(having))))
        links += degrees
    starts, keys, holders = map(np.concatenate, zip(*parts, strict=True))
    kept = (holders > 1) & (holders <= HOLDERS[0])
    keys, trait = factorize(keys[kept])
    has, worth = incidence(starts[kept], trait, (network.size, len(keys))), np.zeros(len(keys), int)
    worth[trait] = holders[kept]
    worth = np.count_nonzero(np.less_equal.outer(worth, HOLDERS), axis=1)
    worths = csr_array((worth[has.indices], has.indices, has.indptr), has.shape)
    return _Shared(worths, csr_array(has.T), links, steps, keys)
