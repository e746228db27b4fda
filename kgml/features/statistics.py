"""What a histogram sums: a few numbers for each row of the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from kgml._util.arrays import BATCH, Floats, Ints, compact, tally

Sums: TypeAlias = NDArray[Any]

_FEW_BINS = 10_000  # for which making a sparse matrix would take longer than the sums


@dataclass(frozen=True, eq=False)
class Statistics:
    """What each row adds to `width` sums.

    For classes, `added` is each row's label, to whose count it adds 1. Otherwise it is sums by
    rows: for boosting, each row's error and variance.
    """

    added: Sums
    width: int

    @classmethod
    def of_labels(cls, labels: Ints, label_count: int) -> Self:
        return cls(labels, label_count)

    @classmethod
    def of_values(cls, values: Floats) -> Self:
        """From sums by rows."""
        return cls(values, len(values))

    def __len__(self) -> int:
        return int(self.added.shape[-1])

    @property
    def are_labels(self) -> bool:
        return self.added.ndim == 1

    def take(self, rows: Ints) -> "Statistics":
        return Statistics(self.added.take(rows, axis=-1), self.width)

    def pooled(self, labels: Ints) -> "Statistics":
        """Only these labels' counts, and a last one for all the others if any row has those."""
        if len(labels) == self.width:
            return self
        renumbered = np.full(self.width, len(labels))
        renumbered[labels] = np.arange(len(labels))
        kept = renumbered[self.added]
        return Statistics(kept, int(kept.max(initial=0)) + 1)

    def dense(self) -> Sums:
        """Sums by rows."""
        return self.sums(1, np.arange(len(self)), len(self))

    def sums(self, lengths: Ints | int, bins: Ints, size: int) -> Sums:
        """Sums by bins. The rows fall into the `bins` in turn, each into `lengths` of them."""
        if self.are_labels and len(bins) > BATCH and self.width * size < 2**31:
            keys = np.repeat(compact(self.added.astype(np.int64) * size), lengths)
            keys += bins
            return tally(keys, self.width * size).reshape(self.width, size)
        if self.are_labels:
            keys = (self.added.astype(np.int64, copy=False) * size).repeat(lengths)
            keys += bins
            return np.bincount(keys, None, self.width * size).reshape(self.width, size)
        if len(bins) < _FEW_BINS:
            by_entry = self.added.repeat(lengths, axis=1)
            return np.array([np.bincount(bins, each, size) for each in by_entry], float)
        first = np.append(0, np.cumsum(np.broadcast_to(lengths, len(self)))).astype(bins.dtype)
        by_bin = csc_array((np.ones(len(bins)), bins, first), (size, len(self)))
        return np.array([by_bin @ each for each in self.added])

    @cached_property
    def total(self) -> Sums:
        if self.are_labels:
            return np.bincount(self.added, None, self.width)
        return np.asarray(self.added.sum(axis=1))

    @property
    def are_constant(self) -> bool:
        """Whether all rows are alike, so that no split could gain."""
        if self.are_labels:
            return bool(np.count_nonzero(self.total) < 2)
        return bool((self.added == self.added[..., :1]).all())
