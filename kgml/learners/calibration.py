"""Setting the probabilities of a predictor of two labels, on all rows that a sample stands for."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import entr, expit, log_expit

from kgml._util.arrays import Bools, Floats, Ints
from kgml.features.table import Table
from kgml.learners.trees.pruning import cheapest
from kgml.models.trees import Tree
from kgml.models.weighted_sum import WeightedSum

_SMOOTHING = 0.5  # a tree's usual 2 would outweigh a rare label's rows in most leaves
_MIN_NATS = 12.0  # that a split must gain; one that gains less seldom changes a ranking
_MIN_FOUND = 0.15  # true rows that it must gain, each weighed by the root of its probability
_BINS_PER_UNIT = 16  # of log odds


def recounted(tree: Tree, batches: Iterable[tuple[Ints, Ints | Bools, Floats | None]]) -> Tree:
    """With the counts of rows, given by their leaves, labels and any weights.

    A leaf that none of them reaches keeps its own.
    """
    counts = np.zeros((len(tree.nodes), 2), np.int64)
    for leaves, labels, weights in batches:
        counts += tree.counts_of(leaves, labels, 2, weights)
    for index, node in enumerate(tree.nodes):
        if not node.branches and not counts[index].any():
            counts += tree.counts_of(np.full(2, index), np.arange(2), 2, np.array(node.counts))
    return Tree(tree.with_counts(counts).nodes, _SMOOTHING)


def most_telling(tree: Tree, max_leaves: int) -> Tree:
    """Of the splits that its counts bear out, those that do most to find the true rows.

    The likelihood alone would spend half of the leaves on telling the unlikely from the unlikelier.
    """
    counts = np.array([node.counts for node in tree.nodes])
    tree = cheapest(tree, entr(counts).sum(axis=1) - entr(counts.sum(axis=1)), _MIN_NATS)
    false, true = np.array([node.counts for node in tree.nodes]).T
    found, price = true * np.sqrt(true / np.maximum(false + true, 1)), _MIN_FOUND
    while (pruned := cheapest(tree, -found, price)).leaves > max_leaves:
        price *= 1.05
    return pruned


def rescaled(summed: WeightedSum, table: Table, labels: Ints) -> WeightedSum:
    """With the temperature and the intercept that fit the rows' log odds best: Platt's scaling."""
    from scipy.optimize import minimize

    cuts = [table.columns.cut_of(condition) for condition in summed.conditions]
    by_cell = table.columns.selector(cuts) @ np.diff(summed.weights)[:, 0]
    odds = table.cells @ by_cell + np.diff(summed.intercepts)
    keys, key = np.unique(
        np.rint(odds * _BINS_PER_UNIT).astype(int) * 2 + labels, return_inverse=True
    )
    sizes = np.bincount(key, table.weights)
    odds, sign = keys // 2 / _BINS_PER_UNIT, keys % 2 * 2 - 1

    def loss(point: Floats) -> tuple[float, Floats]:
        slope = np.exp(point[0])
        margin = sign * (slope * odds + point[1])
        pull = sizes * sign * expit(-margin)
        prior = point * [1, 0.01]  # keeps both finite where the labels part perfectly
        value = point @ prior / 2 - sizes @ log_expit(margin)
        return float(value), prior - np.array([slope * pull @ odds, pull.sum()])

    found = minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B", bounds=[(-8, 4), (-99, 99)]).x
    temperature = round(float(np.exp(-found[0])), 6)
    intercepts = summed.intercepts + np.array([0, round(found[1], 4) * temperature])
    return replace(summed, intercepts=intercepts, temperature=temperature)
