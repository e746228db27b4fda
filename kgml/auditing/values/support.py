"""What a model makes of given triples, each with itself hidden."""

import numpy as np

from kgml._util.arrays import Ints, distinct, incidence, positions
from kgml.auditing.values.rounds import Rounds
from kgml.conditions.candidates import WHOLE_WALK, Measure
from kgml.models.ranking import Ranker
from kgml.truth.candidates import Candidates
from kgml.truth.network import Network
from kgml.values.reasons import Grounds, grounds


class Support:
    """By triple. Its *rivals* are the entity's candidates that the graph does not give it."""

    def __init__(
        self, ranker: Ranker, rounds: Rounds, entity: Ints, value: Ints, number: Ints, told: int
    ) -> None:
        """Each is judged in the round of its `number`. The first `told` get their grounds."""
        self._ranker, self._whole, size = ranker, rounds.network, rounds.network.size
        self.judged = np.zeros(len(entity), bool)  # unless it is a loop, or was not hidden
        self.offered = np.zeros(len(entity), bool)  # as a candidate, without being asked about
        self.probability, self.rivals_probability = np.zeros((2, len(entity)))
        self.chance, self.rivals_chance = np.zeros((2, len(entity)))  # over all tested paths
        self.holders, self.others = np.zeros((2, len(entity)), np.int64)  # of the value; values
        self.expected, self.expected_probability = np.full(told, -1), np.zeros(told)
        self.grounds, self.expected_grounds = [Grounds((), "")] * told, [Grounds((), "")] * told
        for each in distinct(number).tolist():
            network, rows = rounds.rest(each), np.flatnonzero(number == each)
            self.holders[rows] = network.degrees(ranker.step.reversed)[value[rows]]
            self.others[rows] = network.degrees(ranker.step)[entity[rows]]
            given = incidence(entity[rows], value[rows], (size, size))
            for found in ranker.candidates(network, distinct(entity[rows]), given):
                at = positions(found.entity * size + found.value, entity[rows] * size + value[rows])
                self._add(network, found, rows[at >= 0], at[at >= 0])

    def _add(self, network: Network, found: Candidates, rows: Ints, at: Ints) -> None:
        """The triples in `rows` are the candidates `at` these positions."""
        ranker, owner = self._ranker, found.owner[at]
        probability, chance = ranker.probabilities(found), np.zeros(len(found))
        for path in ranker.paths:
            reached, numbers = found.measured(Measure.CHANCE, path)
            chance[reached] += numbers / WHOLE_WALK ** len(path)
        if ranker.compared:
            reached, numbers = found.measured(Measure.SIMILAR, ranker.compared)
            chance[reached] += numbers / WHOLE_WALK
        # A value that is a candidate only because it was asked about is nobody's rival.
        offered = (chance > 0) | np.isin(found.value, ranker.common)
        rival = offered & ~self._whole.has(ranker.step, found.entity, found.value)
        self.judged[rows], self.offered[rows] = True, offered[at]
        for own, rivals, measured in (
            (self.probability, self.rivals_probability, probability),
            (self.chance, self.rivals_chance, chance),
        ):
            own[rows] = measured[at]
            rivals[rows] = (
                np.bincount(found.owner, measured * rival)[owner] - (measured * rival)[at]
            )
        told = rows < len(self.expected)
        if not told.any():
            return
        rows, at, owner = rows[told], at[told], owner[told]
        standing = ranker.standing(found, probability)
        highest = np.full(found.owner[-1] + 1, -1)
        np.maximum.at(highest, found.owner[rival], standing[rival])
        tops = np.flatnonzero(rival & (standing == highest[found.owner]))
        best, beaten = at.copy(), highest[owner] > standing[at]
        best[beaten] = tops[found.owner[tops].searchsorted(owner[beaten])]
        self.expected[rows], self.expected_probability[rows] = found.value[best], probability[best]
        asked, position = np.unique([at, best], return_inverse=True)
        said = grounds(ranker, found, asked)
        for row, mine, its in zip(rows.tolist(), *position.reshape(2, -1).tolist(), strict=True):
            self.grounds[row], self.expected_grounds[row] = said[mine], said[its]
