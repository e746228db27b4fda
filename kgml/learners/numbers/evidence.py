"""The evidence that a split parts greater numbers from smaller ones. It goes by their ranks."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import ndtri

from kgml._util.arrays import Bools, Floats, Ints, mean_ranks
from kgml.features.statistics import Statistics, Sums

_IMAGINED = 4.0  # rows like the node's own, that a branch is imagined to hold
_DOUBT = 2.0  # bits, since a node is tried on its values and on two views of its errors
_TILTS = np.sinh(np.linspace(-4.5, 4.5, 91))
_MAX_SCORES = 256  # that stand for all of a node's


def rank_statistics(values: Floats) -> Statistics:
    """For each row, 1 and its normal score. No outlier steers those, and no axis changes them."""
    scores = ndtri((mean_ranks(values) + 0.5) / len(values))
    scores -= scores.sum() / len(values)
    added = np.ones((2, len(values)))
    added[1] = scores / (sqrt((scores * scores).sum() / len(values)) or 1)
    return Statistics.of_values(added)


@dataclass(frozen=True, eq=False)
class RankCriterion:
    """For the one node that has these `rank_statistics`. It is its own scorer.

    The bits are how unlikely each side's mean score is by chance, by Chernoff's bound on the node's
    own scores, which holds however many are tied. A side pays for having a mean of its own.
    """

    rows: int
    means: Floats  # rising
    surprises: Floats  # in bits a row, of a side with that mean
    joins: bool = True
    mixes: bool = False  # "a or b" for two numbers seldom means anything

    @classmethod
    def of(cls, statistics: Statistics) -> "RankCriterion":
        scores = np.sort(statistics.added[1])
        counts: Sums = np.ones(len(scores))
        if len(scores) > _MAX_SCORES:
            scores, counts = np.unique(scores, return_counts=True)
        if len(scores) > _MAX_SCORES:
            bins = np.unique(np.round(scores * 16), return_inverse=True)[1]
            sums, counts = np.bincount(bins, scores * counts), np.bincount(bins, counts)
            scores = sums / counts
        greatest = np.maximum(_TILTS * scores[0], _TILTS * scores[-1])  # so that none overflows
        tilted = np.exp(_TILTS[:, None] * scores - greatest[:, None])
        weights = tilted @ counts
        totals = np.log(weights / len(statistics)) + greatest
        means = np.maximum.accumulate(tilted @ (scores * counts) / weights)
        return cls(len(statistics), means, (_TILTS * means - totals) / np.log(2))

    def views(self, statistics: Statistics) -> list[Statistics]:
        return [statistics]

    def at(self, total: Sums) -> "RankCriterion":
        return self

    def sizes(self, sums: Sums) -> Ints:
        return np.asarray(sums[0].astype(np.int64))

    def bits(self, sums: Sums) -> Floats:
        inside = np.minimum(np.maximum(sums[0], 1), max(self.rows - 1, 1))
        outside = np.maximum(self.rows - inside, 1)
        bits = inside * np.interp(sums[1] / inside, self.means, self.surprises)
        bits += outside * np.interp(-sums[1] / outside, self.means, self.surprises)
        bits -= np.log2(1 + inside * outside / self.rows / _IMAGINED) / 2 + _DOUBT
        return np.asarray(bits.round(6))  # so that equal evidence ties

    def agree(self, branch: Sums, sums: Sums) -> Bools:
        """At least half as far from the middle as the branch, and on its side."""
        return np.asarray(2 * sums[1] * branch[0] * np.sign(branch[1]) > abs(branch[1]) * sums[0])

    def exact_share(self, sums: Sums) -> Floats:
        return np.zeros(sums.shape[1])
