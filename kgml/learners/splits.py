"""The default split: one branch for any of several conditions, each of which must pay its way."""

from typing import NamedTuple

import numpy as np

from kgml.arrays import Floats, Ints
from kgml.features.histogram import Histogram
from kgml.features.table import Cut, Table
from kgml.learners.entropy import Bits


class Split(NamedTuple):
    tests: list[list[Cut]]  # for each branch but the last, the cuts of which any may pass
    branch: Ints  # for each entity
    gain: float  # bits saved, less what the conditions cost


def column_costs(table: Table) -> Floats:
    """The bits that it takes to name each column: a kind, then a path, then a value."""
    columns = table.columns
    return np.log2(np.bincount(columns.attribute))[columns.attribute]


def best_any_of(
    node: Histogram, bits: Bits, costs: Floats, least: int, price: float
) -> Split | None:
    total = np.bincount(node.labels, minlength=node.label_count)
    passing = node.passing()
    cost = price + 0.3 * (costs[node.column] + np.log2(node.cuts_in_column))
    covered = np.zeros(len(node.labels), np.int64)
    inside = np.zeros_like(total)
    cuts: list[Cut] = []
    gained, spent = 0.0, 0.0
    while True:
        size = passing.sum(axis=0)
        room = len(covered) - inside.sum() - least
        open_cells = np.flatnonzero(node.usable & (size >= least) & (size <= room))
        if not len(open_cells):
            break
        gain = bits.gained(total, passing[:, open_cells] + inside[:, None])
        best = int(np.argmax(gain - cost[open_cells]))
        cell = int(open_cells[best])
        if gain[best] - gained <= cost[cell]:
            break
        cuts.append(node.cut(cell))
        gained, spent = float(gain[best]), spent + float(cost[cell])
        rows = node.rows_passing(cell)
        rows = rows[covered[rows] == 0]
        covered[rows] = 1
        inside = inside + passing[:, cell]
        passing = passing - node.passing(rows)
    return Split([cuts], 1 - covered, gained - spent) if cuts else None
