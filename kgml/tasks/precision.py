"""How often suggestions were right, by the probability that a predictor gave them."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.messages import KgmlError, option
from kgml.rdf.paths import Step

MIN_PRECISION = 0.8  # unless the user says
LEVELS = 1000


@dataclass(frozen=True)
class Precision:
    """A rising step function, which is 0 below its first step."""

    levels: tuple[int, ...] = ()  # where each step begins
    shares: tuple[float, ...] = ()

    def __call__(self, probabilities: Floats) -> Floats:
        return self.at(levels_of(probabilities))

    def at(self, levels: Ints) -> Floats:
        steps = np.searchsorted(self.levels, levels, side="right")
        return np.array([0, *self.shares], float)[steps]

    def times(self, factor: float) -> "Precision":
        return Precision(self.levels, tuple(share * factor for share in self.shares))


class Usual(NamedTuple):
    """A link that most entities with values have, and most without them don't."""

    step: Step
    discount: float  # what the precision is multiplied by, for an entity that has neither


class Case(NamedTuple):
    """The entities that share a precision."""

    has_values: bool
    has_usual: bool | None = None  # None if that makes no difference
    discount: float = 1


def levels_of(probabilities: Floats) -> Ints:
    """From 0 to LEVELS, by the square root, which keeps small probabilities apart."""
    return (np.sqrt(probabilities) * LEVELS).astype(np.int64)


def require_precision(least: float) -> None:
    if not (isinstance(least, Real) and 0 < least <= 1):
        raise KgmlError(option("min_precision"), f" is above 0 and at most 1, not {least}.")
