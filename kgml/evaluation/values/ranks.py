"""The filtered ranks of held-out values."""

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix, distinct, positions, rows_of
from kgml.evaluation.values.held_out import Links
from kgml.models.ranking import Ranker
from kgml.rdf.paths import Step
from kgml.truth.network import Network


def ranks_of(ranker: Ranker, network: Network, asked: Links, answers: Matrix) -> Floats:
    """Of the held-out values that are candidates, each among its entity's false candidates."""
    starts, ends = (each[np.minimum(*asked) >= 0] for each in asked)
    held, ranks = np.sort(starts * network.size + ends), []
    true = rows_of(answers) * network.size + answers.indices
    for found in ranker.candidates(network, distinct(starts)):
        standing = ranker.standing(network, found, ranker.probabilities(found))
        keys = found.entity * network.size + found.value
        false = positions(true, keys) < 0
        owners, rivals = found.owner[false], standing[false]
        for row in np.flatnonzero(positions(held, keys) >= 0).tolist():
            first, last = owners.searchsorted(found.owner[row] + np.arange(2))
            ranks.append(_rank(standing[row], rivals[first:last]))
    return np.array(ranks)


def ranks_by_frequency(
    step: Step, network: Network, entities: Ints, asked: Links, answers: Matrix
) -> Floats:
    """By how many of the task's entities have each value."""
    own = network.links(step)[entities[entities >= 0]].indices
    holders, ranks = np.bincount(own, minlength=network.size)[: network.named], []
    ordered = np.sort(holders)
    for start, end in zip(*(each.tolist() for each in asked), strict=True):
        if min(start, end) >= 0 and holders[end]:
            below, up_to = (ordered.searchsorted(holders[end], side) for side in ("left", "right"))
            true = answers.indices[answers.indptr[start] : answers.indptr[start + 1]]
            among_all = 1 + len(ordered) - (below + up_to) / 2
            ranks.append(among_all - _rank(holders[end], holders[true[true < network.named]]) + 1)
    return np.array(ranks)


def _rank(own: int, rivals: Ints) -> float:
    """Ties take their mean rank."""
    return 1 + np.count_nonzero(rivals > own) + np.count_nonzero(rivals == own) / 2
