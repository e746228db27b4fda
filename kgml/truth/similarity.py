"""How similar entities are, by the traits that they share.

A trait counts for more the fewer have it. Another entity's weight grows with the fourth power of
what it shares, so that a few close ones outvote many distant ones. Every number is whole, so that
an engine's are the same.
"""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from kgml._util.arrays import Ints, Matrix, rows_of
from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.truth.traits import Trait, seen_by, shared_by

MAX_SHARED = 2000  # with which the greatest product fits 64 bits
ROOT_SCALE = 16  # of a weight's square root


def similar(network: Network, target: Step, steps: Sequence[Step], entities: Ints) -> Matrix:
    """Entities by the others: each one's part of WHOLE_WALK, rounded down.

    Those with no value get their parts too, so that a vote is weak where values are unusual.
    """
    own, others = seen_by(network, target, steps)
    shared: Matrix = own.worth[entities] @ own.holders + others.worth[entities] @ others.holders
    row, other = rows_of(shared), shared.indices
    roots = np.minimum(shared.data, MAX_SHARED) ** 2 * ROOT_SCALE
    roots //= (shared_by(network, target, steps)[0].links + others.links + 1)[other]
    apart = (other != entities[row]) & ~network.gives_away(target, entities[row], other)
    shared.data = roots**2 * apart
    shared.data = shared.data * WHOLE_WALK // np.maximum(shared.sum(axis=1), 1)[row]
    shared.eliminate_zeros()
    return shared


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
