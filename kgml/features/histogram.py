"""Sums of the rows' statistics for every cut of a table, from one pass over its entries."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgml._util.arrays import BATCH, Bools, Floats, Ints, compact, expand_ranges, run_starts, tally
from kgml.features.duplicates import fingerprints, first_of_each
from kgml.features.statistics import Statistics, Sums
from kgml.features.table import Columns, Cut, Table


@dataclass(frozen=True, eq=False)
class Histogram:
    """Some rows of a table, over the cells that they have.

    A cell here also stands for a cut: the one that this cell and the greater values of its column
    pass.
    """

    columns: Columns
    cell: Ints  # the table's number for each cell here
    statistics: Statistics
    first_entry: Ints  # by entity, and one past the last
    entries: Ints  # cells here

    @classmethod
    def of(cls, table: Table, statistics: Statistics, min_support: int = 1) -> "Histogram":
        cells = table.cells
        everything = np.arange(cells.shape[1])
        whole = cls(table.columns, everything, statistics, cells.indptr, cells.indices)
        return whole._supported(np.maximum(table.columns.min_support, min_support)[whole.column])

    def __len__(self) -> int:
        return len(self.statistics)

    def take(self, rows: Ints, min_support: int = 1) -> "Histogram":
        """Some of the entities, over the columns that at least `min_support` of them have."""
        lengths, entries = self._entries_of(rows)
        first = np.append(0, np.cumsum(lengths))
        some = replace(
            self, statistics=self.statistics.take(rows), first_entry=first, entries=entries
        )
        return some._supported(min_support) if min_support else some

    def over(self, kept: Bools) -> "Histogram":
        """The same entities, over some of the cells."""
        if len(self.entries) > BATCH:  # in 32 bits, and with no array of positions
            entries, first = self.entries, self.first_entry
            if not (is_live := kept[entries]).all():
                entries, first = (
                    entries[is_live],
                    first - np.flatnonzero(~is_live).searchsorted(first),
                )
            entries = entries if kept.all() else compact(np.cumsum(kept) - 1)[entries]
            return replace(self, cell=self.cell[kept], first_entry=first, entries=entries)
        live = np.flatnonzero(kept.take(self.entries))
        entries = (np.cumsum(kept) - 1).take(self.entries.take(live))
        first = live.searchsorted(self.first_entry)
        return replace(self, cell=self.cell[kept], first_entry=first, entries=entries)

    def of_statistics(self, statistics: Statistics) -> "Histogram":
        """The same rows and cells, with other statistics."""
        other = copy(self)  # with all that is cached, none of which depends on the statistics
        object.__setattr__(other, "statistics", statistics)
        return other

    def without_copies(self) -> "Histogram":
        """Less the derived columns that, on these rows, repeat a simpler one."""
        if not self.columns.is_derived.any():
            return self
        rows = np.repeat(np.arange(len(self)), np.diff(self.first_entry))
        values = self.columns.cell_value[self.cell]
        prints = fingerprints(rows, self.entries, self.column, values, len(self), len(self.columns))
        return self.over(first_of_each(prints, self.columns.is_derived)[self.column])

    def passing(self, rows: Ints | None = None) -> Sums:
        """Statistics by cells: their sums over the rows, or the given ones, that pass each cut."""
        if rows is None:
            statistics, lengths, entries = self.statistics, np.diff(self.first_entry), self.entries
        else:
            statistics, (lengths, entries) = self.statistics.take(rows), self._entries_of(rows)
        return self._running(statistics.sums(lengths, entries, len(self.cell)))

    def _running(self, sums: Sums) -> Sums:
        # One running sum serves all columns, less what it had reached before each.
        if len(self._starts) < len(self.cell):
            sums.cumsum(axis=1, out=sums)
            later = self.cuts_in_column[0]
            sums[:, later:] -= sums.take(self._before[later:], axis=1)
        return sums

    def rows_passing(self, cell: int) -> Ints:
        first = self._starts[self._run[cell]]
        found = np.flatnonzero((self.entries >= first) & (self.entries <= cell))
        return np.searchsorted(self.first_entry, found, side="right") - 1

    def passes(self, cell: int) -> Bools:
        passes = np.zeros(len(self), bool)
        passes[self.rows_passing(cell)] = True
        return passes

    def truth(self, cells: Ints) -> Bools:
        """Cuts by entities, for a few cuts."""
        first = self._starts[self._run[cells]]
        cut, cell = expand_ranges(first, cells + 1 - first)
        passed = np.bincount(cell, minlength=len(self.cell))  # how many of the cuts each passes
        found = np.flatnonzero((passed > 0)[self.entries])
        own = self.entries[found]
        owner, index = expand_ranges((passed.cumsum() - passed)[own], passed[own])
        truth = np.zeros((len(cells), len(self)), bool)
        rows = np.searchsorted(self.first_entry, found, side="right") - 1
        truth[cut[cell.argsort()][index], rows[owner]] = True
        return truth

    def cut(self, cell: int) -> Cut:
        value = self.columns.cell_value
        failing = None if self.is_last[cell] else float(value[self.cell[cell + 1]])
        return self.columns.cut(int(self.column[cell]), float(value[self.cell[cell]]), failing)

    @property
    def total(self) -> Sums:
        return self.statistics.total

    @cached_property
    def sizes(self) -> Ints:
        """How many rows pass each cut."""
        return self._running(tally(self.entries, len(self.cell))[None]).ravel()

    @cached_property
    def threshold_bits(self) -> Floats:
        """For each cell, the log of how many its column has."""
        return np.log2(self.cuts_in_column)

    @cached_property
    def column(self) -> Ints:
        return self.columns.cell_column[self.cell]

    @cached_property
    def is_last(self) -> Bools:
        """Whether the cell has its column's least value, so that its cut asks only for presence."""
        return run_starts(self.column[::-1])[::-1]

    @cached_property
    def usable(self) -> Bools:
        """A number needs a value on each side of its threshold."""
        return ~(self.is_last & self.columns.is_number[self.column])

    @cached_property
    def cuts_in_column(self) -> Ints:
        return np.bincount(self._run).take(self._run)

    def _supported(self, min_support: int | Ints) -> "Histogram":
        held = tally(self.entries, len(self.cell))
        return self.over((held > 0) & (np.bincount(self.column, held)[self.column] >= min_support))

    def _entries_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """How many entries each of the entities has, and all of them in turn."""
        first = self.first_entry[rows]
        lengths = self.first_entry[rows + 1] - first
        if (parts := min(int(lengths.sum()) // BATCH, len(rows))) > 1:
            return lengths, np.concatenate(
                [self._entries_of(p)[1] for p in np.array_split(rows, parts)]
            )
        return lengths, self.entries.take(expand_ranges(first, lengths)[1])

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(run_starts(self.column))

    @cached_property
    def _before(self) -> Ints:
        """For each cell, the last of the column before."""
        return (self._starts - 1).take(self._run)

    @cached_property
    def _run(self) -> Ints:
        return np.cumsum(run_starts(self.column)) - 1
