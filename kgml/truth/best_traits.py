"""For each entity and value, the one trait of the entity that speaks best for the value."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from kgml._util.arrays import Bools, Ints, Matrix, factorize, incidence, rows_of, run_starts
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.truth.traits import Trait, seen_by

# A trait speaks for a value only if this many of its holders have that, and one in so many.
MIN_HAVING, ONE_IN = 2, 20
_MAX_SHARES_AT_ONCE = 2_000_000


class Telling(NamedTuple):
    """A trait that speaks for a value."""

    trait: Trait
    having: int  # the value, of the others
    others: int  # that have the trait, beside the entity


class BestTraits:
    """`shares` is entities by values: the greatest share of a trait's holders that have the value.

    It is out of WHOLE_WALK, and of one more than the holders, so that few prove little.
    """

    def __init__(
        self, network: Network, target: Step, steps: Sequence[Step], entities: Ints
    ) -> None:
        self._own, self._others = own, others = seen_by(network, target, steps)
        has = hstack([own.worth[entities], others.worth[entities]], format="csr")
        self._used, trait = used, _ = factorize(has.indices)
        is_own = used < len(own.node)
        parts = own.holders[used[is_own]], others.holders[used[~is_own] - len(own.node)]
        holders = csr_array(vstack(parts, "csr"))
        among, having = np.diff(holders.indptr) + 1, holders @ network.links(target)
        self._among = among
        having.data[~_speaks(having.data, among[rows_of(having)])] = 0
        having.eliminate_zeros()
        owner, sizes, found = rows_of(has), np.diff(having.indptr)[trait], []
        batch = np.append(0, np.cumsum(sizes))[has.indptr[:-1]] // _MAX_SHARES_AT_ONCE
        for first, last in pairwise([*np.flatnonzero(run_starts(batch)).tolist(), len(entities)]):
            at = slice(has.indptr[first], has.indptr[last])
            counts = having[trait[at]]
            if network.afresh:
                unseen = _unseen(network, target, entities[owner[at]], holders[trait[at]])
                counts = counts - unseen
            by = trait[at][pair := rows_of(counts)]
            shares = counts.data * WHOLE_WALK // among[by]
            # The low digits name the trait, so that the greatest number keeps it.
            coded = (shares * len(used) + by) * _speaks(counts.data, among[by])
            shape = last - first, network.size
            found.append(_greatest(owner[at][pair] - first, counts.indices, coded, shape))
        self._coded = csr_array(vstack(found, "csr"))
        self.shares: Matrix = self._coded.copy()
        self.shares.data //= len(used) or 1

    def traits(self, rows: Ints, values: Ints) -> list[Telling | None]:
        """For positions among the entities, each with a value."""
        codes = self._coded[rows, values].tolist() if len(rows) else []
        return [self._telling(*divmod(c, len(self._used))) if c else None for c in codes]

    def _telling(self, share: int, position: int) -> Telling:
        among = int(self._among[position])
        having = -(-share * among // WHOLE_WALK)  # the share was rounded down
        return Telling(self._trait(self._used[position]), having, among - 2)

    def _trait(self, number: int) -> Trait:
        before = len(self._own.node)
        return self._own.trait(number) if number < before else self._others.trait(number - before)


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
