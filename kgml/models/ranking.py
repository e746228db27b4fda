"""How likely a model of values finds each candidate, and which it prefers."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, assert_never

import numpy as np
import scipy  # which loads `special` on first use

from kgml._util.arrays import Bools, Floats, Ints, Matrix, ranks_within
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.models.predictors import Opaque, Predictor
from kgml.models.trees import Boosted, Forest, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.paths import Step
from kgml.truth.candidates import Candidates, Steps, candidates_of, rungs_reached
from kgml.truth.network import Network

_LIKELY = 0.5
_CLOSENESS_UNITS, _MAX_HOLDERS = 2**18, 2**17  # so that a standing fits 64 bits


class Ranker(NamedTuple):
    """A predictor of true candidates, with its common values as nodes of a network."""

    step: Step
    predictor: Predictor
    common: Ints
    offered: Sequence[Steps] = ()  # to its learner, the best first; a saved model has none

    @property
    def conditions(self) -> list[OfCandidate]:
        return [each for each in self.predictor.conditions if isinstance(each, OfCandidate)]

    @property
    def paths(self) -> list[Steps]:
        return list(dict.fromkeys(each.path for each in self.conditions if each.measure.joins))

    @property
    def compared(self) -> Steps:
        """The steps by which entities are similar, if any condition asks that."""
        return next((each.path for each in self.conditions if each.measure.compares), ())

    def candidates(
        self, network: Network, entities: Ints, also: "Matrix | None" = None
    ) -> Iterator[Candidates]:
        return candidates_of(
            network, self.step, entities, self.paths, self.common, also, self.compared
        )

    def probabilities(self, found: Candidates) -> Floats:
        match predictor := self.predictor:
            case Tree():
                leaves = predictor.leaf_by(found.holds(self.conditions), len(found))
                return predictor.node_probabilities[:, 1].take(leaves)
            case Boosted():
                holds, odds = found.holds(self.conditions), np.zeros(len(found))
                for tree, weights in zip(predictor.trees, predictor.weights, strict=True):
                    odds += np.diff(weights).take(tree.leaf_by(holds, len(found)))
                return np.asarray(scipy.special.expit(odds))
            case WeightedSum():
                return np.asarray(
                    scipy.special.expit(self._log_odds(predictor, found) / predictor.temperature)
                )
            case Forest() | Opaque():
                return predictor.probabilities(found.truth(self.conditions))[:, 1]
            case _:
                assert_never(predictor)

    def _log_odds(self, summed: WeightedSum, found: Candidates) -> Floats:
        """As `summed.scores` gives, but a measure at a time: the truth of every rung is vast."""
        weights, odds = (
            np.diff(summed.weights)[:, 0],
            np.full(len(found), np.diff(summed.intercepts)[0]),
        )
        pairs = zip(self.conditions, weights.tolist(), strict=True)
        for column, group in groupby(pairs, lambda pair: (pair[0].measure, pair[0].path)):
            thresholds, own = zip(*sorted((each.threshold, w) for each, w in group), strict=True)
            rows, numbers = found.measured(*column)
            odds[rows] += np.cumsum([0, *own])[rungs_reached(numbers, np.array(thresholds))]
        return odds

    def standing(self, found: Candidates, probabilities: Floats) -> Ints:
        """A number that is higher for the better candidate.

        Of two that are as probable, that is the closer to the entity over all the paths together,
        and then the value of more entities.
        """
        holders = found.links_at(Measure.VALUE_LINKS, self.step.reversed).clip(max=_MAX_HOLDERS)
        closeness = (found.closeness() * _CLOSENESS_UNITS).astype(np.int64)
        level = np.searchsorted(np.unique(probabilities), probabilities)
        by_closeness = level * (closeness.max(initial=0) + 1) + closeness
        return np.asarray(by_closeness * (holders.max(initial=0) + 1) + holders)

    def best(
        self, network: Network, found: Candidates, probabilities: Floats, standing: Ints, most: int
    ) -> Bools:
        """Whether each is among the `most` best of its entity, of which none implies another.

        A class is at least as likely as its subclass, so it gives way to one that is likely enough.
        """
        links = found.entity, found.value
        offered = network.narrowest(self.step, *links, np.minimum(probabilities, _LIKELY))
        while True:
            best = offered & (places(found, np.where(offered, standing, -1)) < most)
            implied = best & ~network.narrowest(self.step, *links, best)
            if not implied.any():
                return best
            offered &= ~implied


def places(found: Candidates, standing: Ints) -> Ints:
    """Each candidate's place among its entity's, from 0. A tie goes to the first IRI."""
    return ranks_within(found.owner, -standing)
