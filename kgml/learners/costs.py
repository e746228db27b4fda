"""What a condition costs, in bits: the evidence that it must bring to earn a place in a tree.

Among many candidates some fit by chance, so a condition costs a share of the bits that it takes to
name it: its path, then its value, then its threshold. The shares are below 1 because candidates
overlap. docs/learners.md says how they were chosen.
"""

import numpy as np

from kgml._util.arrays import Floats, run_starts
from kgml.features.histogram import Histogram

_BASE = 1.0  # at 256 entities,
_PER_DOUBLING = 0.25  # and more for each doubling of them
_PATH_SHARE = 0.5
_VALUE_SHARE = 0.3
_THRESHOLD_SHARE = 0.3
_PER_STEP = 2.0  # for each step after the first
_WIDE_GAP = 3.0  # off a threshold whose gap is the whole range of the values
_REFUND = 0.2  # of the bits that a column saves on all entities,
_MIN_LEFT = 0.4  # down to this share of its name
_MAX_DOUBT = 8.0  # a column that loses bits on all entities costs those too, up to so many


def column_costs(root: Histogram, evidence: Floats) -> Floats:
    """By column. One with `evidence` of its own is likelier to be real anywhere in the tree."""
    columns = root.columns
    column = root.column[run_starts(root.column)]
    attribute = columns.attribute[column]
    family = columns.kind[column] * 4 + columns.depth[column]
    name = np.zeros(len(columns))
    name[column] = (
        _PATH_SHARE * np.log2(np.bincount(family, run_starts(attribute))[family])
        + _VALUE_SHARE * np.log2(np.bincount(attribute)[attribute])
        + _PER_STEP * (columns.depth[column] - 1)
    )
    base = max(_BASE + _PER_DOUBLING * np.log2(len(root) / 256), 0.0)
    refunded = np.maximum(name - _REFUND * np.maximum(evidence, 0), _MIN_LEFT * name)
    return np.asarray(base + refunded + np.clip(-evidence, 0, _MAX_DOUBT))


def threshold_costs(node: Histogram) -> Floats:
    """By cell, and infinite where the cell makes no cut."""
    columns, column = node.columns, node.column
    cost = np.where(node.usable, _THRESHOLD_SHARE * np.log2(node.cuts_in_column), np.inf)
    # A threshold in a wide gap between values is quicker to name, and safer.
    cell = np.flatnonzero(columns.is_number[column] & node.usable)
    value, first = columns.cell_value, columns.first_cell
    gap = value[node.cell[cell]] / 2 - value[node.cell[cell + 1]] / 2  # halves never overflow
    span = value[first[column[cell]]] / 2 - value[first[column[cell] + 1] - 1] / 2
    cost[cell] -= _WIDE_GAP * gap / np.maximum(span, np.finfo(float).tiny)
    return cost
