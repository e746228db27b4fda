"""Label counts for every possible cut of a table, from one pass over its entries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgml.arrays import Bools, Ints, changes, spread
from kgml.features.table import Columns, Cut, Table


@dataclass(frozen=True, eq=False)
class Histogram:
    """Some labelled entities, over the cells that they have. A cell here stands for the cut that
    passes it and the greater values of its column.
    """

    columns: Columns
    cell: Ints  # the table's number for each cell here
    labels: Ints  # by entity
    label_count: int
    first_entry: Ints  # by entity, and one past the last
    entries: Ints  # cells here

    @classmethod
    def of(cls, table: Table, labels: Ints, label_count: int, least: int = 1) -> "Histogram":
        cells = table.cells
        everything = np.arange(cells.shape[1])
        whole = cls(table.columns, everything, labels, label_count, cells.indptr, cells.indices)
        return whole.take(np.arange(len(labels)), least)

    def take(self, rows: Ints, least: int = 1) -> "Histogram":
        """Some of the entities, over the columns that at least `least` of them have."""
        owner, entry = self._entries_of(rows)
        held = np.bincount(entry, minlength=len(self.cell))
        kept = (held > 0) & (
            np.add.reduceat(held, self._starts)[self._run] >= least if len(held) else False
        )
        live = kept[entry]
        lengths = np.bincount(owner[live], minlength=len(rows))
        entries = (np.cumsum(kept, dtype=np.int32) - 1)[entry[live]]
        first = np.append(0, np.cumsum(lengths))
        return Histogram(
            self.columns, self.cell[kept], self.labels[rows], self.label_count, first, entries
        )

    def passing(self, rows: Ints | None = None) -> Ints:
        """Labels by cells: how many of the entities, or of the given ones, pass each cut."""
        if rows is None:
            label, entry = np.repeat(self.labels, np.diff(self.first_entry)), self.entries
        else:
            owner, entry = self._entries_of(rows)
            label = self.labels[rows][owner]
        size = len(self.cell)
        counts = np.bincount(label * size + entry, minlength=self.label_count * size)
        counts = counts.reshape(self.label_count, size)
        if len(self._shared):
            running = np.cumsum(counts[:, self._shared], axis=1)
            before = running - counts[:, self._shared]
            counts[:, self._shared] = running - before[:, self._shared_start]
        return counts

    def rows_passing(self, cell: int) -> Ints:
        first = self._starts[self._run[cell]]
        found = np.flatnonzero((self.entries >= first) & (self.entries <= cell))
        return np.searchsorted(self.first_entry, found, side="right") - 1

    def cut(self, cell: int) -> Cut:
        value = self.columns.cell_value
        failing = None if self.is_last[cell] else float(value[self.cell[cell + 1]])
        return self.columns.cut(int(self.column[cell]), float(value[self.cell[cell]]), failing)

    @cached_property
    def column(self) -> Ints:
        return self.columns.cell_column[self.cell]

    @cached_property
    def is_last(self) -> Bools:
        """Whether the cell has its column's least value, so that its cut asks only for presence."""
        return changes(self.column[::-1])[::-1]

    @cached_property
    def usable(self) -> Bools:
        """A number needs a value on each side of its threshold."""
        return ~(self.is_last & self.columns.is_number[self.column])

    @cached_property
    def cuts_in_column(self) -> Ints:
        return np.diff(self._starts, append=len(self.cell))[self._run]

    def _entries_of(self, rows: Ints) -> tuple[Ints, Ints]:
        first = self.first_entry[rows]
        owner, index = spread(first, self.first_entry[rows + 1] - first)
        return owner, self.entries[index]

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(changes(self.column))

    @cached_property
    def _run(self) -> Ints:
        return np.cumsum(changes(self.column)) - 1

    @cached_property
    def _shared(self) -> Ints:
        """The cells of columns with several, which alone need a running sum."""
        return np.flatnonzero(self.cuts_in_column > 1)

    @cached_property
    def _shared_start(self) -> Ints:
        return np.searchsorted(self._shared, self._starts[self._run[self._shared]])
