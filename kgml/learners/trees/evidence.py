"""The evidence for a split: how many bits better it tells the target than chance does.

The splitter knows a target only through these protocols, so a new kind of target needs a
`Criterion`, and no learner of its own.
"""

from typing import Protocol

import numpy as np
from scipy.special import gammaln

from kgml._util.arrays import Bools, Floats, Ints
from kgml.features.statistics import Statistics, Sums

_CONCENTRATION = 4.0  # entities with the node's own shares, that a branch is imagined to hold
_EXACT = 0.3  # the prior chance that a real split has no exception
_MAX_LABELS = 32  # that are weighed at once, which keeps time and memory from growing with more


class Scorer(Protocol):
    """Judges the ways to part one node. Each column of `sums` is the statistics of one branch."""

    def sizes(self, sums: Sums) -> Ints: ...

    def bits(self, sums: Sums) -> Floats:
        """The log of how much likelier the node's targets are with the split than without."""

    def agree(self, branch: Sums, sums: Sums) -> Bools:
        """Whether the rows speak for the same answer as those of the branch, and so may join it."""

    def exact_share(self, sums: Sums) -> Floats:
        """The share of one answer's rows that a side of the split holds, with no other rows."""


class Criterion(Protocol):
    def views(self, statistics: Statistics) -> list[Statistics]:
        """The statistics in parts narrow enough to weigh, of which the first that splits wins."""

    def at(self, total: Sums) -> Scorer: ...


class LabelCriterion:
    """For classes, whose statistics are counts of labels."""

    def views(self, statistics: Statistics) -> list[Statistics]:
        total = statistics.total
        order = np.argsort(-total, stable=True)[: np.count_nonzero(total > 1)]
        return [
            statistics.pooled(np.sort(order[start : start + _MAX_LABELS]))
            for start in range(0, len(order), _MAX_LABELS)
        ]

    def at(self, total: Sums) -> "LabelScorer":
        return LabelScorer(total)


class LabelScorer:
    """Compares two accounts of the labels on the smaller side of a split.

    By chance, they are drawn from the node's without replacement. If the split is real, they have
    shares of their own, from a Dirichlet prior around the node's; or else it has no exception.
    """

    def __init__(self, total: Ints) -> None:
        self._total, self._rows = total[:, None], int(total.sum())
        self._by_label = [
            _log_ratios(_CONCENTRATION * count / self._rows, count) for count in total.tolist()
        ]
        self._by_size = _log_ratios(_CONCENTRATION, self._rows)

    def sizes(self, sums: Sums) -> Ints:
        return np.asarray(sums.sum(axis=0))

    def bits(self, sums: Sums) -> Floats:
        size, rows = self.sizes(sums), self._rows
        smaller = np.where(2 * size > rows, self._total - sums, sums)
        size = np.minimum(size, rows - size)
        bits: Floats = np.log2(1 - _EXACT) - self._by_size.take(size)
        for table, counts in zip(self._by_label, smaller, strict=True):
            bits += table.take(counts)
        exact = np.flatnonzero((size > 0) & (smaller[0] % self._total[0] == 0))
        exact = exact[(smaller[:, exact] % self._total == 0).all(axis=0)]
        ways = gammaln(rows + 1) - gammaln(size[exact] + 1) - gammaln(rows - size[exact] + 1)
        prior = np.log2(_EXACT) - np.log2(max(2.0 ** (len(sums) - 1) - 1, 1))
        bits[exact] = np.logaddexp2(bits[exact], prior + ways / np.log(2))
        return np.round(bits, 9)  # so that equal evidence ties

    def agree(self, branch: Sums, sums: Sums) -> Bools:
        def favoured(counts: Sums) -> Ints:
            return np.asarray(
                (counts * self._rows - self._total * counts.sum(axis=0)).argmax(axis=0)
            )

        return np.asarray(favoured(sums) == favoured(branch[:, None]))

    def exact_share(self, sums: Sums) -> Floats:
        sides = sums, self._total - sums
        shares = [(side == side.sum(axis=0)) * side / self._total for side in sides]
        return np.asarray(np.maximum(*shares).max(axis=0))


def _log_ratios(imagined: float, count: int) -> Floats:
    """For 0 to `count` draws: the log of a rising factorial over a falling one."""
    draws = np.arange(count)
    return np.append(0, np.cumsum(np.log2((imagined + draws) / (count - draws))))
