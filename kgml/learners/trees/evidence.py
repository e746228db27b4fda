"""The evidence for a split: how many bits better it tells the target than chance does.

The splitter knows a target only through these protocols, so a new kind of target needs a
`Criterion`, and no learner of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any, Protocol

import numpy as np
from scipy.special import gammaln

from kgml._util.arrays import Bools, Floats, Ints
from kgml.features.statistics import Statistics, Sums

_CONCENTRATION = 4.0  # entities with the node's own shares, that a branch is imagined to hold
_EXACT = 0.3  # the prior chance that a real split has no exception
_MAX_LABELS = 32  # that are weighed at once, which keeps time and memory from growing with more
_MAX_TABULATED = 1500  # different counts that a branch can have
_MAX_REMEMBERED = 300  # rows of a label, up to which its table is kept for the next node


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

    def views(self, statistics: Statistics) -> Sequence[Statistics]:
        """The statistics in parts narrow enough to weigh, of which the first that splits wins."""

    def at(self, total: Sums) -> Scorer: ...


@dataclass(frozen=True)
class LabelCriterion:
    """For classes, whose statistics are counts of labels."""

    joins: bool = True
    mixes: bool = True

    def views(self, statistics: Statistics) -> Sequence[Statistics]:
        total = statistics.total
        if len(total) <= _MAX_LABELS and total.min() > 1:
            return [statistics]
        return _Views(statistics, np.argsort(-total, stable=True)[: np.count_nonzero(total > 1)])

    def at(self, total: Sums) -> Scorer:
        counts = tuple(total.tolist())
        is_small = prod(count + 1 for count in counts) <= _MAX_TABULATED
        return _tabulated(counts) if is_small else LabelScorer(total)


@dataclass(frozen=True)
class _Views(Sequence[Statistics]):
    """Each is made when it is asked for, since the first usually splits."""

    statistics: Statistics
    labels: Ints

    def __len__(self) -> int:
        return -(-len(self.labels) // _MAX_LABELS)

    def __getitem__(self, index: Any) -> Any:
        start = range(0, len(self.labels), _MAX_LABELS)[index]
        return self.statistics.pooled(np.sort(self.labels[start : start + _MAX_LABELS]))


class LabelScorer:
    """Compares two accounts of the labels on the smaller side of a split.

    By chance, they are drawn from the node's without replacement. If the split is real, they have
    shares of their own, from a Dirichlet prior around the node's; or else it has no exception.
    """

    def __init__(self, total: Ints) -> None:
        self._total, self._rows = total[:, None], int(total.sum())
        counts = total.tolist()
        tables = [_log_ratios(_CONCENTRATION * count / self._rows, count) for count in counts]
        by_size = np.log2(1 - _EXACT) - _log_ratios(_CONCENTRATION, self._rows)
        # Each is there backwards too, for a cut whose smaller side is the other one.
        self._by_label = np.concatenate([*tables, *(table[::-1] for table in tables)])
        self._first = ((total + 1).cumsum() - (total + 1))[:, None]
        sizes = np.arange(self._rows + 1)
        self._backwards = (sizes > self._rows // 2) * (len(self._by_label) // 2)
        self._by_size = np.where(self._backwards, by_size[::-1], by_size)
        # A side that holds only whole labels has one of few sizes, which rules most cuts out.
        self._may_be_exact = sizes == 0
        for count in counts:
            self._may_be_exact[count:] |= self._may_be_exact[: self._rows + 1 - count]
        self._may_be_exact[0] = self._may_be_exact[-1] = False

    def sizes(self, sums: Sums) -> Ints:
        return np.asarray(np.add.reduce(sums))

    def bits(self, sums: Sums) -> Floats:
        size, rows = self.sizes(sums), self._rows
        place = sums + self._backwards.take(size)
        place += self._first
        bits: Floats = np.add.reduce(self._by_label.take(place))
        bits += self._by_size.take(size)
        exact = self._may_be_exact.take(size).nonzero()[0]
        some = sums.take(exact, axis=1)
        if len(exact) and len(exact := exact[((some == 0) | (some == self._total)).all(axis=0)]):
            smaller = np.minimum(size[exact], rows - size[exact])
            ways = gammaln(rows + 1) - gammaln(smaller + 1) - gammaln(rows - smaller + 1)
            prior = np.log2(_EXACT) - np.log2(max(2.0 ** (len(sums) - 1) - 1, 1))
            bits[exact] = np.logaddexp2(bits[exact], prior + ways / np.log(2))
        return bits.round(9, out=bits)  # so that equal evidence ties

    def agree(self, branch: Sums, sums: Sums) -> Bools:
        return np.asarray(self.favoured(sums) == self.favoured(branch[:, None]))

    def favoured(self, sums: Sums) -> Ints:
        """The label that each branch has most of, beyond its share."""
        return np.asarray((sums * self._rows - self._total * self.sizes(sums)).argmax(axis=0))

    def exact_share(self, sums: Sums) -> Floats:
        size, total = self.sizes(sums), self._total
        shares = np.zeros(len(size))
        pure = (np.maximum.reduce(sums) == size).nonzero()[0]
        shares[pure] = np.maximum.reduce(sums.take(pure, axis=1) / total)
        if len(large := (size >= self._rows - total.max()).nonzero()[0]):
            side = total - sums.take(large, axis=1)
            is_pure = np.maximum.reduce(side) == self._rows - size.take(large)
            share = np.maximum.reduce(side / total) * is_pure
            shares[large] = np.maximum(shares.take(large), share)
        return shares


class _Tabulated:
    """What a `LabelScorer` says of every possible branch. Small nodes are many, and often alike."""

    def __init__(self, total: tuple[int, ...]) -> None:
        shape, self._scorer = [count + 1 for count in total], LabelScorer(np.array(total))
        self._branches = np.indices(shape, np.int16).reshape(len(shape), -1)
        self._strides = np.array([prod(shape[i + 1 :]) for i in range(len(shape))])
        self._bits = self._scorer.bits(self._branches)

    def sizes(self, sums: Sums) -> Ints:
        return self._scorer.sizes(sums)

    def bits(self, sums: Sums) -> Floats:
        return np.asarray(self._bits.take(self._strides @ sums))

    def agree(self, branch: Sums, sums: Sums) -> Bools:
        favoured = self._favoured
        return np.asarray(favoured.take(self._strides @ sums) == favoured[self._strides @ branch])

    def exact_share(self, sums: Sums) -> Floats:
        return np.asarray(self._exact_shares.take(self._strides @ sums))

    @cached_property
    def _favoured(self) -> Ints:
        return self._scorer.favoured(self._branches.astype(np.int64)).astype(np.int8)

    @cached_property
    def _exact_shares(self) -> Floats:
        return self._scorer.exact_share(self._branches)


_tabulated = lru_cache(512)(_Tabulated)


def _log_ratios(imagined: float, count: int) -> Floats:
    return (_remembered if count <= _MAX_REMEMBERED else _worked_out)(imagined, count)


def _worked_out(imagined: float, count: int) -> Floats:
    """For 0 to `count` draws: the log of a rising factorial over a falling one."""
    draws, ratios = np.arange(count), np.zeros(count + 1)
    np.log2((imagined + draws) / (count - draws)).cumsum(out=ratios[1:])
    return ratios


_remembered = lru_cache(4096)(_worked_out)
