"""Trying rules on entities that have values, with each value hidden once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Ints, distinct
from kgml.rdf.paths import Step
from kgml.tasks.gaps import ROUNDS, Gaps, Hiding, gaps_in
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.values.effort import Effort

# An entity is asked about in each round that it counts in.
_EFFORT = Effort(1000, 10_000, 10_000_000)
_IMAGINED = 1.0  # wrong answers added to a rule's own, for each premise that was chosen


class Trial(NamedTuple):
    """One round. A true value counts in the round that hides it, and an entity's false values all
    count in one round. So over all rounds, each pair counts once."""

    gaps: Gaps
    judged: Ints  # the entities whose false values count

    @property
    def asked(self) -> Ints:
        return distinct(np.append(self.gaps.asked, self.judged))

    def verdicts(self, entity: Ints, value: Ints) -> tuple[Bools, Bools]:
        """Of pairs that the round's network lacks, those that count as right and as wrong."""
        right = self.gaps.are_hidden(entity, value)
        return right, ~right & np.isin(entity, self.judged, kind="table")


def sample_of(network: Network, step: Step, entities: Ints, paths: Sequence[Steps]) -> Ints:
    """As many of those that have a value as can be tried along the paths."""
    having = distinct(network.values(step)[0])
    drawn = np.random.default_rng(0).permutation(having[np.isin(having, entities)])
    questions = np.cumsum(1 + np.minimum(network.degrees(step)[drawn], ROUNDS))
    return drawn[questions <= _EFFORT.questions(network, step, drawn, paths, ())]


def trials(network: Network, step: Step, sample: Ints) -> Iterator[Trial]:
    rounds = list(gaps_in(network, step, sample, Hiding.TRIPLES, ROUNDS * len(sample), seed=4))
    return (Trial(gaps, sample[i :: len(rounds)]) for i, gaps in enumerate(rounds))


def expected_precision(correct: int, support: int, entities: int, premises: int) -> float:
    """An m-estimate, as for labels. One entity's values rise and fall together, so the doubt goes
    by the `entities` that got a right value, and not by the values."""
    if not correct:
        return 0.0
    tried = support * entities / correct
    return entities / (tried + _IMAGINED * premises)
