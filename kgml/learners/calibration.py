"""Setting the probabilities of a predictor of two labels, on other rows than it learned from.

Rows come in batches, each with whether its rows have the second label.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import entr, expit, log_expit

from kgml._util.arrays import Bools, Floats, Matrix
from kgml.learners.trees.pruning import cheapest, counts_on
from kgml.models.trees import Tree
from kgml.models.weighted_sum import WeightedSum

_SMOOTHING = 0.5  # a tree's usual 2 would outweigh a rare label's rows in most leaves
_PER_SPLIT = 3.0  # nats that a split must gain, which chance gives one time in seventy
_BINS_PER_UNIT = 16  # of log odds


def recounted(tree: Tree, batches: Iterable[tuple[Matrix, Bools]]) -> Tree:
    """With the counts of these rows. A leaf that none of them reaches keeps its own."""
    counts = np.zeros((len(tree.nodes), 2), np.int64)
    for truth, labels in batches:
        counts += counts_on(tree, truth, labels.astype(np.int64))
    for index, node in reversed(list(enumerate(tree.nodes))):
        if node.branches:
            counts[index] = counts[[child for _, child in node.branches]].sum(axis=0)
        elif not counts[index].any():
            counts[index] = node.counts
    nodes = [replace(n, counts=tuple(c)) for n, c in zip(tree.nodes, counts.tolist(), strict=True)]
    return Tree(tuple(nodes), _SMOOTHING)


def likeliest(tree: Tree, max_leaves: int) -> Tree:
    """The splits that its counts bear out, at a price that rises until few leaves are left."""
    counts, price = np.array([node.counts for node in tree.nodes]), _PER_SPLIT
    nats = entr(counts).sum(axis=1) - entr(counts.sum(axis=1))
    while (pruned := cheapest(tree, nats, price)).leaves > max_leaves:
        price *= 1.05
    return pruned


def rescaled(summed: WeightedSum, batches: Iterable[tuple[Floats, Bools]]) -> WeightedSum:
    """With the temperature and the intercept that fit the rows' log odds best: Platt's scaling."""
    from scipy.optimize import minimize

    counts = Counter[int]()
    for odds, labels in batches:
        keys, sizes = np.unique(
            np.rint(odds * _BINS_PER_UNIT).astype(int) * 2 + labels, return_counts=True
        )
        counts.update(dict(zip(keys.tolist(), sizes.tolist(), strict=True)))
    keys, sizes = np.array(sorted(counts.items())).reshape(-1, 2).T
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
