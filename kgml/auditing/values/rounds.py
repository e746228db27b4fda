"""The rounds in which a predicate's triples are hidden to be judged."""

import numpy as np

from kgml._util.arrays import Ints, distinct, positions
from kgml.rdf.paths import Step
from kgml.truth.network import Network

_ROUNDS = 32
_NO_ROUND = -1  # for a triple that the graph lacks, so that there is nothing to hide


class Rounds:
    """A network for each triple would cost the square of the graph, so a round hides one in 32.

    Which round hides a triple depends on the graph alone. The triples that vouch for each other
    most are kept apart: those that share a value, and a triple and its reverse.
    """

    def __init__(self, network: Network, step: Step) -> None:
        self.network, self.step = network, step
        self.entity, self.value = network.values(step)
        self.choices = max(len(distinct(self.value)), 2)  # the values that there are to pick from
        self._keys = distinct(self._key(self.entity, self.value))
        rounds = np.arange(len(self._keys)) % _ROUNDS
        value, entity = np.divmod(self._keys, network.size)
        reverse = positions(self._keys, entity * network.size + value)
        rounds[(reverse >= 0) & (rounds[reverse] == rounds) & (entity > value)] += _ROUNDS // 2
        self._rounds = np.append(rounds % _ROUNDS, _NO_ROUND)
        self.number = self.of(self.entity, self.value)

    def of(self, entity: Ints, value: Ints) -> Ints:
        """The round that hides each triple, and its copies on owl:sameAs twins."""
        return self._rounds[positions(self._keys, self._key(entity, value))]

    def rest(self, number: int) -> Network:
        """The network in a round."""
        if number == _NO_ROUND:
            return self.network
        hidden = self.number == number
        return self.network.without(self.step, self.entity[hidden], self.value[hidden])

    def _key(self, entity: Ints, value: Ints) -> Ints:
        return self.network.thing[value] * self.network.size + self.network.thing[entity]
