"""Boosted trees: many small ones, each grown on the errors of those before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy.special import softmax

from kgml._util.arrays import Floats, Ints
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics, Sums
from kgml.features.table import Table
from kgml.learners.base import Learner
from kgml.learners.trees.growing import grow
from kgml.learners.trees.splits import Split, split_by
from kgml.models.trees import Boosted, Node, Tree
from kgml.models.weighted_sum import in_units

_MAX_RIDGE = 10.0  # variance that is imagined in each leaf, with no error
_MAX_STEP = 3.0  # in log odds, before the rate
_MIN_GAIN = 1.0  # nats
_SURELY_DRAWN = 0.25  # rows with a smaller error are drawn in proportion to it
_PATIENCE = 5  # draws in a row that give no split, after which nothing is left to learn


@dataclass
class BoostedTrees(Learner):
    """Small trees whose leaves' weights add up: Newton's method on the log loss.

    Each tree sees some of the columns, and mostly the rows that are still wrong.

    Args:
        trees: How many at most.
        max_leaves: In each tree.
        rate: The share of its errors that a tree mends.
        seed: Draws the rows and the columns.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.BoostedTrees(trees=20))
        >>> kgml.predict(model, zoo, ["zoo:heron"]).labels
        ['bird']
    """

    trees: int = 150
    max_leaves: int = 8
    rate: float = 0.1
    seed: int = 0

    @property
    def name(self) -> str:
        return "boosted"

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Boosted:
        self.check()
        random, count = np.random.default_rng(self.seed), len(label_names)
        weights = np.ones(len(table)) if table.weights is None else table.weights
        totals = np.bincount(labels, weights, count)
        ridge = min(_MAX_RIDGE, (totals.sum() - totals.max()) / 10 + 0.1)
        start = in_units(np.log(totals + 0.5))
        trees, additions = [Tree((Node(tuple(totals.astype(int).tolist())),))], [start[None]]
        moved = slice(int(count == 2), count)  # of two labels, one's odds say it all
        scores, truth = (
            np.outer(start, np.ones(len(table))),
            np.arange(count)[moved, None] == labels,
        )
        whole = Histogram.of(table, Statistics.of_labels(labels, count), min_support=2)
        share = max(0.3, 3 / np.sqrt(len(table.columns) or 1))
        holds, idle = lru_cache(256)(table.holds), 0
        while len(trees) <= self.trees and idle < _PATIENCE:
            chances = softmax(scores, axis=0)[moved]
            slopes = weights * np.vstack([truth - chances, chances * (1 - chances)])
            offered = random.random(len(table.columns)) < share
            root = _drawn(whole, slopes, random).over(offered[whole.column])
            tree = Tree(grow(root, partial(_best_split, ridge), 0, None, self.max_leaves))
            idle = 0 if tree.conditions else idle + 1
            if tree.conditions:
                leaves = tree.leaf_by(holds, len(table)).astype(np.int64)
                errors, variances = np.split(tree.sums(leaves, slopes), 2, axis=1)
                steps = np.zeros((len(tree.nodes), count))
                steps[:, moved] = np.clip(errors / (variances + ridge), -_MAX_STEP, _MAX_STEP)
                additions.append(in_units(self.rate * steps))
                scores[moved] += additions[-1].T[moved].take(leaves, axis=1)
                trees.append(tree.with_counts(tree.counts_of(leaves, labels, count, weights)))
        return Boosted(tuple(trees), tuple(additions))

    def check(self) -> None:
        for option, least in (("trees", 1), ("max_leaves", 2), ("seed", 0)):
            self.require_integer(option, least, optional=False)
        if self.rate != 1:
            self.require_between("rate", 0, 1)


def _drawn(whole: Histogram, slopes: Floats, random: np.random.Generator) -> Histogram:
    """Some rows, weighted so that their sums stand for all. `slopes` is errors, then variances."""
    chance = np.minimum(np.abs(slopes[: len(slopes) // 2]).max(axis=0) / _SURELY_DRAWN, 1)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    statistics = Statistics.of_values(slopes.take(rows, axis=1) / chance[rows])
    return whole.take(rows, min_support=0).of_statistics(statistics)


def _best_split(ridge: float, node: Histogram, asked: int) -> Split | None:
    def nats(sums: Sums) -> Floats:
        errors, variances = sums[: len(sums) // 2], sums[len(sums) // 2 :]
        return np.asarray((errors**2 / (variances + ridge)).sum(axis=0) / 2)

    passing, total = node.passing(), node.total[:, None]
    gain = np.round(nats(passing) + nats(total - passing) - nats(total), 6) * node.usable
    if gain.max(initial=0) < _MIN_GAIN:
        return None
    return split_by(node, [cell := int(gain.argmax())], node.passes(cell), float(gain[cell]))
