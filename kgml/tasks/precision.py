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

    def sloped(self, probabilities: Floats) -> Floats:
        """Below the first step, falling with the probability. Few suggestions were measured there,
        or none, which doesn't make them impossible."""
        if not self.levels or not self.levels[0]:
            return self(probabilities)
        below = self.shares[0] * probabilities / (self.levels[0] / LEVELS) ** 2
        return np.where(levels_of(probabilities) < self.levels[0], below, self(probabilities))

    def at(self, levels: Ints) -> Floats:
        steps = np.searchsorted(self.levels, levels, side="right")
        return np.array([0, *self.shares], float)[steps]

    def times(self, other: "Precision") -> "Precision":
        levels = np.union1d(self.levels, other.levels).astype(np.int64)
        return steps(levels, self.at(levels) * other.at(levels))


CERTAIN = Precision((0,), (1.0,))


class Stratum(NamedTuple):
    """Entities with no value that have a link by a step or, unless it `has`, lack one.

    An entity is in the first that fits it. The last has no step, and fits all.
    """

    step: Step | None = None
    has: bool = True
    discount: Precision = CERTAIN  # what the precision for hidden entities is multiplied by


def steps(starts: Ints, shares: Floats) -> Precision:
    """The shares must not fall."""
    shares = shares.round(4)
    rises = np.diff(shares, prepend=0) > 0
    return Precision(tuple(starts[rises].tolist()), tuple(shares[rises].tolist()))


def levels_of(probabilities: Floats) -> Ints:
    """From 0 to LEVELS, by the square root, which keeps small probabilities apart."""
    return (np.sqrt(probabilities) * LEVELS).astype(np.int64)


def require_precision(least: float) -> None:
    if not (isinstance(least, Real) and 0 < least <= 1):
        raise KgmlError(option("min_precision"), f" is above 0 and at most 1, not {least}.")
