"""How often a model's suggestions are right, measured on known triples hidden as the gaps are."""

import numpy as np

from kgml._util.arrays import Ints
from kgml.models.ranking import Ranker, places
from kgml.tasks.gaps import Hiding, gaps_in
from kgml.tasks.precision import LEVELS, Precision, levels_of
from kgml.truth.network import Network

_ENTITIES = 6000  # that are asked about


def measured(
    ranker: Ranker, network: Network, known: Ints, has_values: bool, best: int | None = None
) -> Precision:
    """For entities that have values already, or for those that have none.

    The second are asked about with all their values hidden. For the first, single triples are
    hidden, and those that lost none are asked too: nothing tells which entities lack a value.
    With `best`, only so many of each entity's candidates count.
    """
    from scipy.optimize import isotonic_regression

    hiding = Hiding.TRIPLES if has_values else Hiding.ENTITIES
    tried, right = np.zeros((2, LEVELS + 1), np.int64)
    for gaps in gaps_in(network, ranker.step, known, hiding, _ENTITIES, 3, ask_all=has_values):
        for found in ranker.candidates(gaps.network, gaps.asked):
            probabilities, true = (
                ranker.probabilities(found),
                gaps.are_hidden(found.entity, found.value),
            )
            if best:  # of equally probable candidates, those that are placed first are likelier
                kept = places(found, ranker.standing(gaps.network, found, probabilities)) < best
                probabilities, true = probabilities[kept], true[kept]
            level = levels_of(probabilities)
            tried += np.bincount(level, minlength=len(tried))
            right += np.bincount(level[true], minlength=len(tried))
    if not len(levels := np.flatnonzero(tried)):
        return Precision()
    tried, right = tried[levels], right[levels]
    first = isotonic_regression(right / tried, weights=tried).blocks[:-1]
    # One imagined miss in each step keeps a few lucky tries from passing for certainty.
    shares = np.add.reduceat(right, first) / (np.add.reduceat(tried, first) + 1)
    shares = np.maximum.accumulate(shares).round(6)
    rises = np.diff(shares, prepend=-1) > 0
    return Precision(tuple(levels[first][rises].tolist()), tuple(shares[rises].tolist()))


def precisions(ranker: Ranker, network: Network, entities: Ints) -> tuple[Precision, Precision]:
    return measured(ranker, network, entities, False), measured(ranker, network, entities, True)
