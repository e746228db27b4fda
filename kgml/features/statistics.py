"""What a histogram sums: a few numbers for each row of the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from kgml._util.arrays import Floats, Ints

Sums: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Statistics:
    """Row i adds `values[i, j]` to the sum numbered `slots[i, j]`, of which there are `width`.

    For classes, a row adds 1 to its label's count. For boosting, it adds errors and variances.
    """

    slots: Ints
    values: Floats | None  # None is all ones, whose sums stay whole numbers
    width: int

    @classmethod
    def of_labels(cls, labels: Ints, label_count: int, weights: Floats | None = None) -> Self:
        return cls(labels[:, None], None if weights is None else weights[:, None], label_count)

    @classmethod
    def of_values(cls, values: Floats) -> Self:
        """From rows by statistics."""
        width = values.shape[1]
        return cls(np.broadcast_to(np.arange(width), values.shape), values, width)

    def __len__(self) -> int:
        return len(self.slots)

    def take(self, rows: Ints) -> "Statistics":
        values = None if self.values is None else self.values[rows]
        return Statistics(self.slots[rows], values, self.width)

    def pooled(self, slots: Ints) -> "Statistics":
        """Only these sums, and a last one for all the others if any row adds to those."""
        renumbered = np.full(self.width, len(slots))
        renumbered[slots] = np.arange(len(slots))
        kept = renumbered[self.slots]
        return Statistics(kept, self.values, int(kept.max(initial=0)) + 1)

    def dense(self) -> Sums:
        """Slots by rows."""
        return self.sums(1, np.arange(len(self)), len(self))

    def sums(self, lengths: Ints | int, bins: Ints, size: int) -> Sums:
        """Slots by bins. The rows fall into the `bins` in turn, each into `lengths` of them."""
        if self.values is None:
            keys = np.repeat(self.slots * size, lengths, axis=0)
            keys += bins[:, None]
            return np.bincount(keys.ravel(), None, self.width * size).reshape(self.width, size)
        first = np.append(0, np.cumsum(np.broadcast_to(lengths, len(self)))).astype(bins.dtype)
        by_bin = csc_array((np.ones(len(bins)), bins, first), (size, len(self)))
        return np.array([by_bin @ each for each in self._by_slot])

    @cached_property
    def _by_slot(self) -> Floats:
        assert self.values is not None
        values = np.zeros((self.width, len(self)))
        for slots, own in zip(self.slots.T, self.values.T, strict=True):
            values[slots, np.arange(len(self))] += own
        return values

    @cached_property
    def total(self) -> Sums:
        values = None if self.values is None else self.values.ravel()
        return np.bincount(self.slots.ravel(), values, self.width)

    @property
    def are_constant(self) -> bool:
        """Whether all rows are alike, so that no split could gain."""
        parts = [self.slots] if self.values is None else [self.slots, self.values]
        return all((part == part[:1]).all() for part in parts)
