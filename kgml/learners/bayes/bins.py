"""The cuts that naive Bayes weighs, and the bins between them."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from kgml._util.arrays import Floats, Ints, Matrix, incidence, run_starts
from kgml.features.table import Cut, Kind, Table


class Bins:
    """Column by column, from the greatest values down. A number's last cut is "below".

    The cuts of a column are nested, and a cut's bin is what passes it but not the one before. An
    entity is in one bin where it passes many cuts, so the model is fitted to bins.
    """

    def __init__(self, table: Table, bins: int) -> None:
        self._table, columns = table, table.columns
        edges = table.bin_edges(bins, min_support=1)
        column, passing, failing = (each[columns.kind[edges[0]] != Kind.LEAST] for each in edges)
        is_lowest = run_starts(column[::-1])[::-1] & columns.is_number[column]
        edge = np.repeat(np.arange(len(column)), 1 + is_lowest)
        self.home: Ints = column[edge]  # the column that each cut describes
        self.column: Ints = column[edge]  # and the one that it reads
        self._passing, self._failing = passing[edge], failing[edge]
        self._is_below = ~run_starts(edge)
        below, threshold = np.flatnonzero(self._is_below), passing[edge]
        self.column[below], threshold[below] = self._below(below)
        self._selector = columns.selector_of(self.column, threshold).astype(float)
        self._starts = run_starts(self.column)
        # From weights by bin to those by cut that add up to the same.
        self.to_cuts = csr_array(differences(np.flatnonzero(~self._starts) - 1, len(self)).T)
        self.within: Matrix = table.cells @ (self._selector @ self.to_cuts)  # entities by bins

    def __len__(self) -> int:
        return len(self.home)

    def truth(self) -> Matrix:
        """Entities by cuts."""
        truth: Matrix = self._table.cells @ self._selector
        return truth

    def passing(self, within: Floats) -> Floats:
        """From sums over the entities in each bin, those over the entities that pass each cut."""
        running = np.cumsum(within, axis=0)
        return np.asarray(running - (running - within)[self._starts][np.cumsum(self._starts) - 1])

    def cuts(self, chosen: Ints | slice = slice(None)) -> list[Cut]:
        """With thresholds that read well, which are slow to find."""
        columns, cuts = self._table.columns, []
        parts = self.home, self._passing, self._failing, self._is_below
        for column, high, low, is_below in zip(*(p[chosen].tolist() for p in parts), strict=True):
            cut = columns.cut_at(column, high, low)
            cuts.append(columns.below(cut) if is_below else cut)
        return cuts

    def _below(self, chosen: Ints) -> tuple[Ints, Floats]:
        """The columns and thresholds of cuts that select the same cells as these."""
        columns = self._table.columns
        greatest, least = (np.flatnonzero(columns.kind == k) for k in (Kind.GREATEST, Kind.LEAST))
        column, threshold = least[greatest.searchsorted(self.home[chosen])], -self._failing[chosen]
        fewest, most = (
            columns.selector_of(column, each).sum(axis=0)
            for each in (threshold, np.nextafter(-self._passing[chosen], np.inf))
        )
        between = np.flatnonzero(fewest != most)  # some entity's least value is between two bins
        threshold[between] = [cut.threshold for cut in self.cuts(chosen[between])]
        return column, threshold


def differences(before: Ints, size: int) -> Matrix:
    """The matrix that takes each of the rows `before` away from the row after it."""
    return csr_array(eye_array(size) - incidence(before + 1, before, (size, size)))
