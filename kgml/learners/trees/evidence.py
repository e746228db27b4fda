"""The evidence for a split: how many bits better it tells the target than chance does.

The splitter knows a target only through these protocols, so a new kind of target needs a
`Criterion`, and no learner of its own.
"""

from dataclasses import dataclass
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
    @property
    def joins(self) -> bool:
        """Whether a branch may take any of several conditions."""

    @property
    def mixes(self) -> bool:
        """Whether those may be of different attributes."""

    def views(self, statistics: Statistics) -> list[Statistics]:
        """The statistics in parts narrow enough to weigh, of which the first that splits wins."""

    def at(self, total: Sums) -> Scorer: ...


@dataclass(frozen=True)
class LabelCriterion:
    """For classes, whose statistics are counts of labels."""

    joins: bool = True
    mixes: bool = True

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
        self._by_size = np.log2(1 - _EXACT) - _log_ratios(_CONCENTRATION, self._rows)
        # A side that holds only whole labels has one of few sizes, which rules most cuts out.
        self._may_be_exact = np.arange(self._rows + 1) == 0
        for count in total.tolist():
            self._may_be_exact[count:] |= self._may_be_exact[: self._rows + 1 - count]
        self._may_be_exact[[0, -1]] = False

    def sizes(self, sums: Sums) -> Ints:
        return np.asarray(sums.sum(axis=0))

    def bits(self, sums: Sums) -> Floats:
        size, rows = self.sizes(sums), self._rows
        # Nearly all cuts have the same side smaller, so only the others are looked up twice.
        is_larger = size > rows // 2
        way = -1 if 2 * np.count_nonzero(is_larger) > len(size) else 1
        bits = self._looked_up(sums, size, way)
        if len(others := (is_larger ^ (way < 0)).nonzero()[0]):
            bits[others] = self._looked_up(sums.take(others, axis=1), size[others], -way)
        exact = self._may_be_exact.take(size).nonzero()[0]
        some = sums.take(exact, axis=1)
        if len(exact := exact[((some == 0) | (some == self._total)).all(axis=0)]):
            smaller = np.minimum(size[exact], rows - size[exact])
            ways = gammaln(rows + 1) - gammaln(smaller + 1) - gammaln(rows - smaller + 1)
            prior = np.log2(_EXACT) - np.log2(max(2.0 ** (len(sums) - 1) - 1, 1))
            bits[exact] = np.logaddexp2(bits[exact], prior + ways / np.log(2))
        return bits.round(9, out=bits)  # so that equal evidence ties

    def _looked_up(self, sums: Sums, size: Ints, way: int) -> Floats:
        """The bits of the side that has these sums or, with a `way` of -1, of the other side."""
        bits: Floats = self._by_size[::way].take(size)
        for table, counts in zip(self._by_label, sums, strict=True):
            bits += table[::way].take(counts)
        return bits

    def agree(self, branch: Sums, sums: Sums) -> Bools:
        def favoured(counts: Sums) -> Ints:
            return np.asarray(
                (counts * self._rows - self._total * counts.sum(axis=0)).argmax(axis=0)
            )

        return np.asarray(favoured(sums) == favoured(branch[:, None]))

    def exact_share(self, sums: Sums) -> Floats:
        size, total = self.sizes(sums), self._total
        shares = np.zeros(len(size))
        large = (size >= self._rows - total.max()).nonzero()[0]
        for cuts, side in ((np.arange(len(size)), sums), (large, total - sums.take(large, axis=1))):
            most = side.max(axis=0)
            pure = (most == side.sum(axis=0)).nonzero()[0]
            share = (side.take(pure, axis=1) / total).max(axis=0)
            shares[cuts[pure]] = np.maximum(shares[cuts[pure]], share)
        return shares


def _log_ratios(imagined: float, count: int) -> Floats:
    """For 0 to `count` draws: the log of a rising factorial over a falling one."""
    draws, ratios = np.arange(count), np.zeros(count + 1)
    np.log2((imagined + draws) / (count - draws)).cumsum(out=ratios[1:])
    return ratios
