"""Counting candidates by the level of their probability, and how far such counts can be trusted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgml._util.arrays import NONE, Bools, Floats, Ints, distinct, factorize
from kgml.tasks.precision import LEVELS

_DOUBT = 1.64  # standard errors, which keep a few lucky entities from passing for certainty


class Tally:
    """Candidates by level, and entities by the level of their best candidate.

    Methods take `starts`, the rising levels at which some bands of levels begin.
    """

    def __init__(self) -> None:
        # A column for each entity and level: those, the candidates there, and the true ones.
        self._counts = np.zeros((4, 0), np.int64)
        self._entity = self._highest = NONE

    def add(self, entity: Ints, level: Ints, true: Bools) -> None:
        entities, owner = factorize(entity)
        highest = np.zeros(len(entities), np.int64)
        np.maximum.at(highest, owner, level)
        keys, key = factorize(owner * (LEVELS + 1) + level)
        own, levels = np.divmod(keys, LEVELS + 1)
        tried, right = (np.bincount(each, minlength=len(keys)) for each in (key, key[true]))
        self._counts = np.hstack([self._counts, [entities[own], levels, tried, right]])
        self._entity = np.append(self._entity, entities)
        self._highest = np.append(self._highest, highest)

    def among(self, nodes: Bools) -> "Tally":
        """Of the entities that are marked."""
        part, kept = Tally(), nodes[self._entity]
        part._counts = self._counts[:, nodes[self._counts[0]]]
        part._entity, part._highest = self._entity[kept], self._highest[kept]
        return part

    def bands(self) -> Ints:
        """The starts of bands, in each of which more candidates are true than in the one below."""
        from scipy.optimize import isotonic_regression

        if not len(levels := distinct(self._counts[1])):
            return levels
        tried, right = self.tried(levels), self.right(levels)
        starts = levels[isotonic_regression(right / tried, weights=tried).blocks[:-1]]
        # Narrow bands would each bear their own doubt, so those that chance could part are joined.
        while len(starts) > 1:
            size, true = self.tried(starts), self.right(starts)
            both = (true[1:] + true[:-1]) / (size[1:] + size[:-1])
            error = np.sqrt(both * (1 - both) * (1 / size[1:] + 1 / size[:-1]))
            if (rises := np.diff(true / size) / np.maximum(error, 1e-12)).min() >= 1:
                break
            starts = np.delete(starts, rises.argmin() + 1)
        return np.asarray(starts)

    def tried(self, starts: Ints) -> Ints:
        return self._by_band(starts, self._counts[2])

    def right(self, starts: Ints) -> Ints:
        return self._by_band(starts, self._counts[3])

    def entities(self, starts: Ints) -> Ints:
        """How many have a candidate in each band or above."""
        return from_top(np.bincount(self._highest, minlength=LEVELS + 1))[starts]

    def reaching(self, level: int) -> Ints:
        """The entities that have a candidate at the level or above."""
        return self._entity[self._highest >= level]

    def _by_band(self, starts: Ints, counts: Ints) -> Ints:
        by_level = np.bincount(self._counts[1], counts, LEVELS + 1).astype(np.int64)
        return np.add.reduceat(by_level, starts)


def from_top(counts: NDArray[Any]) -> NDArray[Any]:
    """Each count, plus those after it."""
    return np.cumsum(counts[::-1])[::-1]


def least_share(share: Floats, trials: Floats | Ints) -> Floats:
    """The lower end of Wilson's interval."""
    doubt = _DOUBT**2 / np.maximum(trials, 1e-9)
    margin = np.sqrt(doubt * (share * (1 - share) + doubt / 4))
    return np.asarray(np.maximum(share + doubt / 2 - margin, 0) / (1 + doubt))


def most_expected(count: ArrayLike, doubt: float = _DOUBT) -> Floats:
    """The upper end of the interval for the mean of a count, by Poisson's score."""
    return np.asarray((np.sqrt(np.add(count, doubt**2 / 4)) + doubt / 2) ** 2)
