"""Finding the columns that hold the same values for every row."""

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, run_starts


def fingerprints(
    first: Ints, cell: Ints, cell_column: Ints, cell_value: Floats, columns: int
) -> Ints:
    """A number for each column that only its duplicates share. `first` is each row's first cell."""
    noise = np.random.default_rng(0).integers(2**63, size=len(first) - 1)
    by_cell, by_column = np.zeros(len(cell_value), np.int64), np.zeros(columns, np.int64)
    np.add.at(by_cell, cell, noise.repeat(np.diff(first)))
    bits = cell_value.view(np.int64)
    np.add.at(by_column, cell_column, by_cell * ((bits ^ (bits >> 31)) | 1))
    return by_column


def first_of_each(prints: Ints, is_derived: Bools) -> Bools:
    """The columns to keep. A derived one goes if it repeats a plain one, or an earlier one."""
    order, kept = np.argsort(is_derived, stable=True), ~is_derived
    by_print = prints[order].argsort()  # several times faster than a stable sort
    runs = run_starts(prints[order[by_print]]).nonzero()[0]
    kept[order[np.minimum.reduceat(by_print, runs)]] = True
    return kept
