"""What a condition costs: the bits that it takes to name it among all that could have been tried.

A cost is minus the log of a prior probability, and the probabilities of all cuts sum to at most 1.
That is why a condition seldom pays by chance, however many are offered. The prior reads no label.
It picks a kind of column and a length of path, then a path, then a value, then a threshold.
"""

import numpy as np

from kgml._util.arrays import Floats, Ints, run_starts
from kgml.features.histogram import Histogram
from kgml.features.table import Columns, Kind

_PER_STEP = 1.0  # bits, so that each further step halves a path's chance
_PER_ANY_PREDICATE = 8.0
_INDIVIDUAL_HANDICAP, _PAIR_HANDICAP, _VOTE_HANDICAP = 3.0, 3.0, 6.0


def column_costs(root: Histogram) -> Floats:
    """By column, and infinite for one that parts none of these rows from the others."""
    columns, costs = root.columns, np.full(len(root.columns), np.inf)
    # A column that parts the rows evenly can tell more, and is likelier to be worth naming.
    parted = np.minimum(root.sizes, len(root) - root.sizes) * root.usable
    weight = np.zeros(len(columns))
    np.maximum.at(weight, root.column, parted.astype(float))  # slow if it must convert
    column = np.flatnonzero(weight)
    weight, is_first = weight[column], run_starts(columns.attribute[column])
    attribute, first = np.cumsum(is_first) - 1, column[is_first]

    greatest = np.zeros(len(first))
    np.maximum.at(greatest, attribute, weight)
    attribute_weight = np.sqrt(greatest * np.bincount(attribute, weight))
    attribute_weight *= 2.0 ** -(_PER_ANY_PREDICATE * columns.by_any_predicate[first])

    kind, steps = np.minimum(columns.kind[first], Kind.GREATEST), columns.steps[first]
    keys = (kind * 8 + steps) * 2 + columns.is_pair[first]
    _, leader, family = np.unique(keys, return_index=True, return_inverse=True)
    # A family of any-predicate paths alone is no cheaper for being alone.
    named = np.bincount(family, ~columns.by_any_predicate[first]) > 0
    family_weight = 2.0 ** -(_PER_STEP * steps[leader] + _PER_ANY_PREDICATE * ~named)

    chance = (family_weight / family_weight.sum())[family] * _shares(attribute_weight, family)
    costs[column] = -np.log2(chance[attribute] * _shares(weight, attribute))
    return costs


def threshold_costs(node: Histogram) -> Floats:
    """For each of the node's columns."""
    cuts = node.widths - node.columns.is_number.take(node.column.take(node.starts))
    return np.log2(np.maximum(cuts, 1))


def _shares(weights: Floats, group: Ints) -> Floats:
    return np.asarray(weights / np.bincount(group, weights)[group])


def handicaps(columns: Columns) -> Floats:
    """By column, the bits by which it must beat a plainer one, where both would pay."""
    return np.asarray(
        _INDIVIDUAL_HANDICAP * columns.names_individual
        + _PAIR_HANDICAP * columns.is_pair
        + _VOTE_HANDICAP * columns.is_vote
    )
