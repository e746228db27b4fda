"""The cells that some rows have: a sparse matrix of ones, with less ceremony than scipy's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import BATCH, Bools, Ints, Matrix, compact

_MANY = 20_000  # entries, from which scipy's speed is worth its checks


@dataclass(frozen=True, eq=False)
class Entries:
    first: Ints  # by row, and one past the last
    cells: Ints
    width: int

    def __len__(self) -> int:
        return len(self.first) - 1

    @cached_property
    def lengths(self) -> Ints:
        return self.first[1:] - self.first[:-1]

    def take(self, rows: Ints) -> "Entries":
        lengths, first = self.lengths.take(rows), np.zeros(len(rows) + 1, np.int64)
        lengths.cumsum(out=first[1:])
        if first[-1] > _MANY:
            return Entries(first, self._matrix[rows].indices, self.width)
        found = (self.first.take(rows) - first[:-1]).repeat(lengths)
        found += np.arange(len(found))
        return Entries(first, self.cells.take(found), self.width)

    def over(self, cells: Ints) -> "Entries":
        """With only these cells, numbered anew."""
        number = np.full(self.width, -1, np.int32)
        number[cells] = np.arange(len(cells))
        # `take` is faster, but would copy its indices into 64 bits.
        own = number[self.cells] if len(self.cells) > BATCH else number.take(self.cells)
        is_live = own >= 0
        if 2 * np.count_nonzero(is_live) > len(own):
            lost = (~is_live).nonzero()[0].searchsorted(self.first)
            return Entries(self.first - lost, own[is_live] if lost[-1] else own, len(cells))
        live = is_live.nonzero()[0]
        return Entries(live.searchsorted(self.first), own.take(live), len(cells))

    def rows_at(self, found: Ints) -> Ints:
        """The rows of some entries."""
        return self.first.searchsorted(found, side="right") - 1

    def within(self, wanted: Bools) -> Ints:
        """The entries that have one of the wanted cells."""
        return wanted[self.cells].nonzero()[0]

    @cached_property
    def _matrix(self) -> Matrix:
        parts = np.ones(len(self.cells), bool), self.cells, compact(self.first)
        return csr_array(parts, (len(self), self.width))
