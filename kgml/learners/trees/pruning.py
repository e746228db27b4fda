"""Cutting a grown tree back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from kgml._util.arrays import Bools, Floats, Ints
from kgml.models.trees import Branch, Node, Tree


def cut_back(tree: Tree, splits: Sequence[bool] | Bools) -> Tree:
    """The tree in which only the marked nodes keep their branches, numbered in reading order."""
    order, pending = [], [0]
    while pending:
        order.append(index := pending.pop())
        if splits[index]:
            pending += [child for _, child in reversed(tree.nodes[index].branches)]
    number = {index: position for position, index in enumerate(order)}

    def renumbered(index: int) -> Node:
        node = tree.nodes[index]
        branches = node.branches if splits[index] else ()
        return Node(node.counts, tuple(Branch(test, number[child]) for test, child in branches))

    return replace(tree, nodes=tuple(map(renumbered, order)))


def cheapest(tree: Tree, as_leaf: Floats, to_split: float = 0.0) -> Tree:
    """The subtree of least total cost, given the cost of each node as a leaf, and of a split."""
    cost, splits = as_leaf.tolist(), [False] * len(tree.nodes)
    for index in reversed(range(len(tree.nodes))):
        if branches := tree.nodes[index].branches:
            below = to_split + sum(cost[child] for _, child in branches)
            splits[index] = below < cost[index] - 1e-9
            cost[index] = min(below, cost[index])
    return cut_back(tree, splits)


def mistakes(tree: Tree, counts: Ints | None = None) -> tuple[Floats, Floats]:
    """For each node as a leaf, the weight of the entities that it gets wrong, and of them all."""
    if counts is None:
        counts = np.array([node.counts for node in tree.nodes])
    weighted = counts * np.array(tree.label_weights or 1.0)
    total = weighted.sum(axis=1)
    return total - weighted[np.arange(len(total)), tree.node_probabilities.argmax(axis=1)], total


def prune_by_error(tree: Tree, confidence: float) -> Tree:
    """C4.5's way: expect each leaf to err at the upper confidence limit of its training error."""
    wrong, total = mistakes(tree)
    return cheapest(tree, total * betaincinv(wrong + 1, total - wrong, 1 - confidence))


def prune_reduced_error(tree: Tree, development: Ints) -> Tree:
    """Keep the branches that make fewer mistakes on held-back entities."""
    return cheapest(tree, mistakes(tree, development)[0])


def prune_to_best_depth(tree: Tree, development: Ints) -> Tree:
    """Keep the least depth that does best on held-back entities."""
    depth = np.zeros(len(tree.nodes), np.int64)
    for index, node in enumerate(tree.nodes):
        depth[[child for _, child in node.branches]] = depth[index] + 1
    wrong = mistakes(tree, development)[0]
    is_leaf = np.array([not node.branches for node in tree.nodes])
    errors = [wrong[(depth == d) | is_leaf & (depth < d)].sum() for d in range(depth.max() + 1)]
    return cut_back(tree, depth < np.argmin(np.round(errors, 9)))
