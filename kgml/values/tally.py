"""Counting candidates by the level of their probability, and how far such counts can be trusted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kgml._util.arrays import NONE, Bools, Floats, Ints, factorize
from kgml.tasks.precision import LEVELS, Precision

_DOUBT = 1.64  # standard errors, which keep a few lucky entities from passing for certainty


class Tally:
    """Candidates by level, and entities by the level of their best candidate.

    Methods take `starts`, the rising levels at which some bands of levels begin.
    """

    def __init__(self) -> None:
        self._tried, self._right = np.zeros((2, LEVELS + 1), np.int64)
        self._entity = self._highest = NONE

    def add(self, entity: Ints, level: Ints, true: Bools) -> None:
        entities, owner = factorize(entity)
        highest = np.zeros(len(entities), np.int64)
        np.maximum.at(highest, owner, level)
        self._tried += np.bincount(level, minlength=LEVELS + 1)
        self._right += np.bincount(level[true], minlength=LEVELS + 1)
        self._entity = np.append(self._entity, entities)
        self._highest = np.append(self._highest, highest)

    def bands(self) -> Ints:
        """The starts of bands, in each of which more candidates are true than in the one below."""
        from scipy.optimize import isotonic_regression

        if not len(levels := np.flatnonzero(self._tried)):
            return levels
        tried, right = self._tried[levels], self._right[levels]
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
        return np.add.reduceat(self._tried, starts)

    def right(self, starts: Ints) -> Ints:
        return np.add.reduceat(self._right, starts)

    def entities(self, starts: Ints, among: Bools | None = None) -> Ints:
        """How many have a candidate in each band or above. `among` marks the nodes that count."""
        highest = self._highest if among is None else self._highest[among[self._entity]]
        return from_top(np.bincount(highest, minlength=LEVELS + 1))[starts]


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


def steps(starts: Ints, shares: Floats) -> Precision:
    """The shares must not fall."""
    shares = shares.round(4)
    rises = np.diff(shares, prepend=0) > 0
    return Precision(tuple(starts[rises].tolist()), tuple(shares[rises].tolist()))
