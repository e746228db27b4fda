"""Sums of the rows' statistics for every cut of a table, from one pass over its entries."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, expand_ranges, run_starts, tally
from kgml.features.duplicates import fingerprints, first_of_each
from kgml.features.entries import Entries
from kgml.features.statistics import Statistics, Sums
from kgml.features.table import Columns, Cut, Table

_MIN_IN_USE = 0.5  # of the stored rows or cells, below which the others are thrown out


@dataclass(eq=False)
class Histogram:
    """Some rows of a table, over the cells that they have.

    A cell here also stands for a cut: the one that this cell and the greater values of its column
    pass. The stored entries may be those of a larger histogram, so that a node which loses a few
    rows or cells need not copy all the others.
    """

    columns: Columns
    cell: Ints  # the table's number for each cell here
    statistics: Statistics
    _stored: Entries
    _slot: Ints  # the stored number of each cell here
    _row: Ints | None = None  # likewise of each row, unless all are here
    _held: Ints | None = None  # by cell, how many rows have it, once that is known
    _sums: Sums | None = None  # likewise their statistics

    @classmethod
    def of(cls, table: Table, statistics: Statistics, min_support: int = 1) -> "Histogram":
        cells, columns = table.cells, table.columns
        everything = np.arange(cells.shape[1])
        stored = Entries(cells.indptr, cells.indices, len(everything))
        whole = cls(columns, everything, statistics, stored, everything)
        return whole._supported(np.maximum(columns.min_support, min_support)[whole.column])

    def __len__(self) -> int:
        return len(self.statistics)

    def take(self, rows: Ints, min_support: int = 1) -> "Histogram":
        """Some of the entities, over the columns that at least `min_support` of them have."""
        statistics, is_left = self.statistics.take(rows), np.ones(len(self), bool)
        is_left[rows] = False
        left = is_left.nonzero()[0]
        is_most = len(rows) > _MIN_IN_USE * len(self._stored) and len(rows) + len(left) == len(self)
        stored = rows if self._row is None else self._row.take(rows)
        if self._sums is not None and is_most and (rows[1:] > rows[:-1]).all():
            others = self._only(left, self.statistics.take(left))  # which are quicker to count
            some = Histogram(self.columns, self.cell, statistics, self._stored, self._slot, stored)
            some._sums = self._sums - others._by_cell()
            some._held = self.held - others.held if min_support else None
        else:
            some = self._only(rows, statistics)
            if self._sums is not None and statistics.are_labels:
                some._by_cell()  # they will be wanted, and give `held` for nothing
        return some._supported(min_support) if min_support else some

    def over(self, kept: Bools) -> "Histogram":
        """The same entities, over some of the columns, or the cells that they have of those."""
        cells = kept.nonzero()[0]
        if len(cells) == len(kept):
            return self
        stored, slot, row = self._stored, self._slot.take(cells), self._row
        if len(cells) < _MIN_IN_USE * stored.width:
            stored, slot, row = self._entries().over(slot), np.arange(len(cells)), None
        held, sums = (
            None if each is None else each.take(cells, axis=-1) for each in (self._held, self._sums)
        )
        return Histogram(
            self.columns, self.cell.take(cells), self.statistics, stored, slot, row, held, sums
        )

    def of_statistics(self, statistics: Statistics) -> "Histogram":
        """The same rows and cells, with other statistics."""
        if statistics is self.statistics:
            return self
        self._stored, self._row = self._entries(), None  # once, for all that are asked for
        other = copy(self)  # with its cached properties, none of which depends on the statistics
        other.statistics, other._sums = statistics, None
        return other

    def without_copies(self) -> "Histogram":
        """Less the derived columns that, on these rows, repeat a simpler one."""
        if not self.columns.is_derived.any():
            return self
        own, columns = self._entries(), self.columns
        column, values = np.zeros(own.width, np.int64) + len(columns), np.zeros(own.width)
        column[self._slot], values[self._slot] = self.column, columns.cell_value[self.cell]
        prints = fingerprints(own.first, own.cells, column, values, len(columns) + 1)[:-1]
        return self.over(first_of_each(prints, columns.is_derived)[self.column])

    def passing(self, rows: Ints | None = None) -> Sums:
        """Statistics by cells: their sums over the rows, or the given ones, that pass each cut."""
        some = self if rows is None else self._only(rows, self.statistics.take(rows))
        return self._running(some._by_cell())

    def rows_passing(self, cell: int) -> Ints:
        first, last = int(self._slot[self._first_of(cell)]), int(self._slot[cell])
        cells = self._stored.cells
        found = cells == last if first == last else (cells >= first) & (cells <= last)
        rows = self._rows_at(found.nonzero()[0])
        return rows[rows >= 0]

    def passes(self, cell: int) -> Bools:
        passes = np.zeros(len(self), bool)
        passes[self.rows_passing(cell)] = True
        return passes

    def having(self, wanted: Bools) -> tuple[Ints, Ints]:
        """Each pair of a row and one of the wanted cells that it has."""
        cell = np.full(self._stored.width, -1)
        cell[self._slot[wanted]] = wanted.nonzero()[0]
        found = self._stored.within(cell >= 0)
        rows = self._rows_at(found)
        return rows[rows >= 0], cell[self._stored.cells[found[rows >= 0]]]

    def truth(self, cells: Ints) -> Bools:
        """Cuts by entities, for a few cuts."""
        first = self._first_of(cells)
        cut, cell = expand_ranges(first, cells + 1 - first)
        passed = np.bincount(cell, minlength=len(self.cell))  # how many of the cuts each passes
        rows, own = self.having(passed > 0)
        owner, index = expand_ranges((passed.cumsum() - passed)[own], passed[own])
        truth = np.zeros((len(cells), len(self)), bool)
        truth[cut[cell.argsort()][index], rows[owner]] = True
        return truth

    def cut(self, cell: int) -> Cut:
        value = self.columns.cell_value
        is_last = cell + 1 == len(self.cell) or self.column[cell + 1] != self.column[cell]
        failing = None if is_last else float(value[self.cell[cell + 1]])
        return self.columns.cut(int(self.column[cell]), float(value[self.cell[cell]]), failing)

    @property
    def total(self) -> Sums:
        return self.statistics.total

    @property
    def held(self) -> Ints:
        """How many rows have each cell."""
        if self._held is None and self._sums is not None and self.statistics.are_labels:
            self._held = self._sums.sum(axis=0)
        elif self._held is None:
            self._held = tally(self._entries().cells, self._stored.width).take(self._slot)
        return self._held

    @cached_property
    def sizes(self) -> Ints:
        """How many rows pass each cut."""
        return self._running(self.held[None]).ravel()

    @cached_property
    def threshold_bits(self) -> Floats:
        """For each cell, the log of how many its column has."""
        return np.log2(self.widths).repeat(self.widths)

    @cached_property
    def column(self) -> Ints:
        return self.columns.cell_column.take(self.cell)

    @cached_property
    def starts(self) -> Ints:
        """For each column here, its first cell."""
        return run_starts(self.column).nonzero()[0]

    @cached_property
    def widths(self) -> Ints:
        """For each column here, how many cells it has."""
        widths = -self.starts
        widths[:-1] += self.starts[1:]
        widths[-1:] += len(self.cell)
        return widths

    @cached_property
    def is_last(self) -> Bools:
        """Whether the cell has its column's least value, so that its cut asks only for presence."""
        return run_starts(self.column[::-1])[::-1]

    @cached_property
    def unusable(self) -> Ints:
        """The cells that make no cut, since a number needs a value on each side of one."""
        last = self.starts + self.widths - 1
        return last[self.columns.is_number.take(self.column.take(last))]

    @cached_property
    def usable(self) -> Bools:
        usable = np.ones(len(self.cell), bool)
        usable[self.unusable] = False
        return usable

    @property
    def cuts_in_column(self) -> Ints:
        return self.widths.repeat(self.widths)

    def _supported(self, min_support: int | Ints) -> "Histogram":
        kept = self.held > 0
        if isinstance(min_support, np.ndarray) or min_support > 1:
            kept &= np.bincount(self.column, self.held).take(self.column) >= min_support
        return self.over(kept)

    def _only(self, rows: Ints, statistics: Statistics) -> "Histogram":
        """With a copy of these rows' entries."""
        stored = self._stored.take(rows if self._row is None else self._row.take(rows))
        return Histogram(self.columns, self.cell, statistics, stored, self._slot)

    def _entries(self) -> Entries:
        return self._stored if self._row is None else self._stored.take(self._row)

    def _rows_at(self, found: Ints) -> Ints:
        """The rows of some stored entries, or -1 for those that are not here."""
        rows = self._stored.rows_at(found)
        if self._row is None:
            return rows
        here = np.full(len(self._stored), -1)
        here[self._row] = np.arange(len(self))
        return here.take(rows)

    def _by_cell(self) -> Sums:
        if self._sums is None:
            own = self._entries()
            sums = self.statistics.sums(own.lengths, own.cells, own.width)
            self._sums = sums if len(self._slot) == own.width else sums.take(self._slot, axis=1)
        return self._sums

    def _running(self, sums: Sums) -> Sums:
        if len(self.starts) == len(self.cell):
            return sums.copy()
        # One running sum serves all columns, less what it had reached before each.
        running = sums.cumsum(axis=1)
        if len(self.starts) > 1:
            before = running.take(self.starts[1:] - 1, axis=1)
            running[:, self.widths[0] :] -= before.repeat(self.widths[1:], axis=1)
        return running

    def _first_of(self, cells: int | Ints) -> Ints:
        return np.asarray(self.column.searchsorted(self.column[cells]))
