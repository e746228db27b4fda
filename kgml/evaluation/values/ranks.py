"""The filtered ranks of held-out values."""

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix, distinct, positions, rows_of
from kgml.evaluation.values.held_out import Links
from kgml.models.ranking import Ranker
from kgml.rdf.paths import Step
from kgml.truth.network import Network


def ranks_of(ranker: Ranker, network: Network, asked: Links, answers: Matrix) -> Floats:
    """Of each held-out value among its entity's false candidates, or infinite if it is none."""
    (starts, ends), there = asked, np.flatnonzero(np.minimum(*asked) >= 0)
    ranks = np.full(len(starts), np.inf)
    true = rows_of(answers) * network.size + answers.indices
    for found in ranker.candidates(network, distinct(starts[there])):
        standing = ranker.standing(found, ranker.probabilities(found))
        keys = found.entity * network.size + found.value
        false = positions(true, keys) < 0
        owners, rivals = found.owner[false], standing[false]
        rows = positions(keys, starts[there] * network.size + ends[there])
        for held, row in zip(there[rows >= 0].tolist(), rows[rows >= 0].tolist(), strict=True):
            first, last = owners.searchsorted(found.owner[row] + np.arange(2))
            ranks[held] = _rank(standing[row], rivals[first:last])
    return ranks


def ranks_by_frequency(
    step: Step, network: Network, entities: Ints, asked: Links, answers: Matrix
) -> Floats:
    """By how many of the task's entities have each value."""
    own = network.links(step)[entities].indices
    holders = np.bincount(own, minlength=network.size)[: network.named]
    ordered, ranks = np.sort(holders), np.full(len(asked[0]), np.inf)
    for held, (start, end) in enumerate(np.transpose(asked).tolist()):
        if min(start, end) >= 0 and holders[end]:
            below, up_to = (ordered.searchsorted(holders[end], side) for side in ("left", "right"))
            true = answers.indices[answers.indptr[start] : answers.indptr[start + 1]]
            among_all = 1 + len(ordered) - (below + up_to) / 2
            ranks[held] = among_all - _rank(holders[end], holders[true[true < network.named]]) + 1
    return ranks


def _rank(own: int, rivals: Ints) -> float:
    """Ties take their mean rank."""
    return 1 + np.count_nonzero(rivals > own) + np.count_nonzero(rivals == own) / 2
