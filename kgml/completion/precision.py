"""How often a model's suggestions are right, measured on known triples hidden as the gaps are."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.models.ranking import Ranker, places
from kgml.tasks.gaps import Hiding, gaps_in
from kgml.truth.network import Network

_ENTITIES = 6000  # that are asked about
_LEVELS = 1000  # of probability, that are counted apart


class Precision(NamedTuple):
    """A rising step function from the model's probability to the share that was right."""

    levels: Ints  # where each step begins
    shares: Floats

    def __call__(self, probabilities: Floats) -> Floats:
        steps = np.searchsorted(self.levels, _levels(probabilities), side="right")
        return np.asarray(np.append(0, self.shares)[steps])


def measured(
    ranker: Ranker, network: Network, known: Ints, has_values: bool, best: int | None
) -> Precision | None:
    """For entities that have values already, or for those that have none. None if it can't be.

    The second are asked about with all their values hidden. For the first, single triples are
    hidden, and those that lost none are asked too: nothing tells which entities lack a value.
    """
    from scipy.optimize import isotonic_regression

    hiding = Hiding.TRIPLES if has_values else Hiding.ENTITIES
    tried, right = np.zeros((2, _LEVELS + 1), np.int64)
    for gaps in gaps_in(network, ranker.step, known, hiding, _ENTITIES, 3, ask_all=has_values):
        for found in ranker.candidates(gaps.network, gaps.asked):
            probabilities, true = (
                ranker.probabilities(found),
                gaps.are_hidden(found.entity, found.value),
            )
            if best:  # of equally probable candidates, those that are placed first are likelier
                kept = places(found, ranker.standing(gaps.network, found, probabilities)) < best
                probabilities, true = probabilities[kept], true[kept]
            level = _levels(probabilities)
            tried += np.bincount(level, minlength=len(tried))
            right += np.bincount(level[true], minlength=len(tried))
    if not len(levels := np.flatnonzero(tried)):
        return None
    tried, right = tried[levels], right[levels]
    first = isotonic_regression(right / tried, weights=tried).blocks[:-1]
    # One imagined miss in each step keeps a few lucky tries from passing for certainty.
    shares = np.add.reduceat(right, first) / (np.add.reduceat(tried, first) + 1)
    return Precision(levels[first], np.maximum.accumulate(shares))


def _levels(probabilities: Floats) -> Ints:
    """By the square root, which keeps small probabilities apart."""
    return (np.sqrt(probabilities) * _LEVELS).astype(np.int64)
