"""What sort of thing a node is, by the links that it has and by its classes."""

from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import NONE, incidence
from kgml.conditions import AtLeast, Is, Resource
from kgml.rdf.paths import Step
from kgml.truth.network import Network


class Traits:
    """Of a network's IRIs. They are numbered: having a link by each of its steps, and then being
    of each class, in the order of the nodes."""

    def __init__(self, network: Network, typed: Step | None) -> None:
        self.steps, self._typed = network.steps, typed
        nodes = list(map(network.having, self.steps))
        traits = np.repeat(np.arange(len(nodes)), list(map(len, nodes)))
        members, classes = network.pairs(typed) if typed else (NONE, NONE)
        held = np.concatenate([*nodes, members]), np.append(traits, len(self.steps) + classes)
        shape = network.size, len(self.steps) + network.size
        self.held = incidence(*held, shape)[: network.named, : len(self.steps) + network.named]

    def condition(self, trait: int, iris: Sequence[str]) -> AtLeast:
        if trait < len(self.steps):
            return AtLeast(1, (self.steps[trait],), Resource())
        assert self._typed
        return AtLeast(1, (self._typed,), Is(iris[trait - len(self.steps)]))
