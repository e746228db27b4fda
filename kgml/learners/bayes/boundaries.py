"""The thresholds at which the labels change, by Fayyad and Irani's method.

Bins of equal size miss them, and a model that is to be read should name the true one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from kgml._util.arrays import NONE, Floats, Ints, rows_of, run_starts
from kgml.features.table import Cut, Table

_LEVELS = 3  # of halving, so a column gets seven cuts at most


def boundaries(table: Table, binned: Sequence[Cut], rows: Ints, labels: Ints) -> list[Cut]:
    """For the numbers and counts that have more values than bins. Only the rows are read."""
    columns = table.columns
    edges = np.bincount([cut.column for cut in binned], minlength=len(columns))
    # The columns also have cells for the values of held-out rows, which must not count.
    held = np.bincount(table.cells.indices, minlength=table.cells.shape[1]) > 0
    values = np.bincount(columns.cell_column[held], minlength=len(columns))
    is_coarse = (edges > 0) & (values > edges + 1) & ~columns.is_vote
    if not is_coarse.any():
        return []
    cells = np.flatnonzero(is_coarse[columns.cell_column])
    by_cell = table.cells[rows][:, cells].T.tocsr()
    cell, label = cells[rows_of(by_cell)], labels[rows][by_cell.indices]
    starts, found = run_starts(columns.cell_column[cell]), [NONE.reshape(0, 2)]
    for _ in range(_LEVELS):
        if not len(cell):
            break
        part = np.cumsum(starts) - 1
        splits = _best_splits(part, cell, label)
        found.append(np.column_stack([cell[splits - 1], cell[splits]]))
        starts[splits] = True
        kept = np.isin(part, part[splits])
        cell, label, starts = cell[kept], label[kept], starts[kept]
    value = columns.cell_value
    return [
        columns.cut(int(columns.cell_column[high]), float(value[high]), float(value[low]))
        for high, low in np.concatenate(found)
    ]


def _best_splits(part: Ints, cell: Ints, label: Ints) -> Ints:
    """For each part, the position before which to split it, if that gains more than it takes to
    name the part, the position and the labels' new shares."""
    sizes = np.bincount(part)
    first = np.cumsum(sizes) - sizes
    position = np.arange(len(part))
    group = np.unique(part * (label.max() + 1) + label, return_inverse=True)[1]
    counts, alike, before = np.bincount(group), np.empty_like(group), position - first[part]
    alike[np.argsort(group, stable=True)] = position - np.repeat(np.cumsum(counts) - counts, counts)
    # What the labels' entropy falls by when an entry moves from the second side to the first.
    moved = _step(alike) - _step(counts[group] - 1 - alike)
    moved -= _step(before) - _step(sizes[part] - 1 - before)
    gain = np.cumsum(moved) - moved
    gain = np.where(run_starts(cell), gain - gain[first][part], 0).round(6)
    best = np.flatnonzero(gain == np.maximum.reduceat(gain, first)[part])
    best = best[run_starts(part[best])]
    places, names = np.bincount(part, run_starts(cell)), np.bincount(part, alike == 0)
    return np.asarray(best[gain[best] > np.log(len(sizes) * places) + names])


def _step(count: Ints) -> Floats:
    return np.asarray(xlogy(count + 1, count + 1) - xlogy(count, count))
