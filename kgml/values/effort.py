"""How many entities can be asked about: fewer where the paths fan out far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints
from kgml.rdf.paths import Step
from kgml.truth.candidates import Steps, candidates_of
from kgml.truth.network import Network

_TRIED = 32  # entities that show how far the paths lead


class Effort(NamedTuple):
    least: int  # questions
    most: int
    work: int  # nodes that the paths may lead to in all, which is alike on every source

    def questions(
        self, network: Network, step: Step, entities: Ints, paths: Sequence[Steps], compared: Steps
    ) -> int:
        """For entities like these."""
        tried = np.sort(np.random.default_rng(0).permutation(entities)[:_TRIED])
        batches = candidates_of(network, step, tried, paths, NONE, None, compared)
        affordable = self.work * len(tried) // (1 + sum(found.work for found in batches))
        return min(max(affordable, self.least), self.most)
