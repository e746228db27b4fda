"""How often a model's suggestions are right, measured on known triples hidden as the gaps are."""

import numpy as np

from kgml._util.arrays import NONE, Bools, Floats, Ints, factorize
from kgml.models.ranking import Ranker
from kgml.tasks.gaps import Hiding, gaps_in
from kgml.tasks.precision import LEVELS, Precision, levels_of
from kgml.truth.network import Network

MAX_ASKED = 6000  # entities
_DOUBT = 1.64  # standard errors, which keep a few lucky entities from passing for certainty


class _Tally:
    """Candidates by level: all, the true ones, and each entity's highest."""

    def __init__(self) -> None:
        self.tried, self.right, self._highest = np.zeros((3, LEVELS + 1), np.int64)

    def add(self, entity: Ints, probabilities: Floats, true: Bools) -> None:
        level, (entities, owner) = levels_of(probabilities), factorize(entity)
        highest = np.zeros(len(entities), np.int64)
        np.maximum.at(highest, owner, level)
        self.tried += np.bincount(level, minlength=LEVELS + 1)
        self.right += np.bincount(level[true], minlength=LEVELS + 1)
        self._highest += np.bincount(highest, minlength=LEVELS + 1)

    def entities(self, levels: Ints) -> Ints:
        """How many have a candidate at each of these levels or above."""
        return np.asarray(np.cumsum(self._highest[::-1])[::-1][levels])

    def mean_candidates(self, levels: Ints) -> Floats:
        """How many each of those entities has there."""
        tried = np.cumsum(self.tried[::-1])[::-1][levels]
        return np.asarray(np.maximum(tried, 1) / np.maximum(self.entities(levels), 1))


def measured(
    ranker: Ranker,
    network: Network,
    known: Ints,
    has_values: bool,
    best: int | None = None,
    lacking: Ints = NONE,
) -> Precision:
    """For entities that have values already, or for those that have none.

    The second are asked about with all their values hidden. For the first, single triples are
    hidden, and those that lost none are asked too: nothing tells which entities lack a value.
    With `best`, only so many of each entity's candidates count. `lacking` are real entities with no
    value: if they get twice the candidates that the known ones get, half as many can be right.
    """
    from scipy.optimize import isotonic_regression

    hiding, tally, real = Hiding.TRIPLES if has_values else Hiding.ENTITIES, _Tally(), _Tally()
    for gaps in gaps_in(network, ranker.step, known, hiding, MAX_ASKED, 3, ask_all=has_values):
        for found in ranker.candidates(gaps.network, gaps.asked):
            probabilities = ranker.probabilities(found)
            kept = network.narrowest(ranker.step, found.entity, found.value, probabilities)
            if best:  # of equally probable candidates, those that are placed first are likelier
                kept = ranker.best(gaps.network, found, probabilities, best)
            entity, value = found.entity[kept], found.value[kept]
            tally.add(entity, probabilities[kept], gaps.are_hidden(entity, value))
    if not len(levels := np.flatnonzero(tally.tried)):
        return Precision()
    for found in ranker.candidates(network, lacking) if len(lacking) else ():
        probabilities = ranker.probabilities(found)
        kept = network.narrowest(ranker.step, found.entity, found.value, probabilities)
        real.add(found.entity[kept], probabilities[kept], np.zeros(kept.sum(), bool))
    tried, right = tally.tried[levels], tally.right[levels]
    first = isotonic_regression(right / tried, weights=tried).blocks[:-1]
    levels, tried, right = (
        levels[first],
        np.add.reduceat(tried, first),
        np.add.reduceat(right, first),
    )
    shares = _at_least(right / tried, np.minimum(tried, tally.entities(levels)))
    shares *= np.minimum(tally.mean_candidates(levels) / real.mean_candidates(levels), 1)
    shares = np.maximum.accumulate(shares).round(6)
    rises = np.diff(shares, prepend=-1) > 0
    return Precision(tuple(levels[rises].tolist()), tuple(shares[rises].tolist()))


def precisions(
    ranker: Ranker, network: Network, entities: Ints, lacking: Ints
) -> tuple[Precision, Precision]:
    empty = measured(ranker, network, entities, False, lacking=lacking)
    return empty, measured(ranker, network, entities, True)


def _at_least(share: Floats, trials: Ints) -> Floats:
    """The lower end of Wilson's interval."""
    doubt = _DOUBT**2 / trials
    margin = np.sqrt(doubt * (share * (1 - share) + doubt / 4))
    return np.asarray(np.maximum(share + doubt / 2 - margin, 0) / (1 + doubt))
