"""A tree for a number: the same splitter and the same growth, with estimates at the leaves.

A node either asks whether a path reaches a number that tells the value well, or asks the condition
that best parts the values, or what the formulas leave of them.
"""

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.conditions import ANY_NUMBER
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.features.table import Cut, Kind, Table
from kgml.learners.numbers.axis import floor_for
from kgml.learners.numbers.evidence import RankCriterion, rank_statistics
from kgml.learners.numbers.formulas import Fit, Formulas
from kgml.learners.trees import pruning
from kgml.learners.trees.growing import grow
from kgml.learners.trees.splits import AnyOfSplitter, Split
from kgml.models.numbers import Estimate, NumberTree
from kgml.models.trees import Node, Tree

MAX_LEAVES = 24  # by default
MIN_LEAF = 6  # by default; fewer rows give no interval
MIN_SAVING = 0.002  # of a constant's error, that a split must save to stay
_SWITCH_SAVING = 0.25  # of a node's error
_MAX_TRIES = 5
_DIRECTIONS = {Kind.MEDIAN_ABOVE: 1, Kind.MEDIAN_BELOW: -1}


class Regression:
    """One tree's growth on a table and its rows' values."""

    def __init__(
        self, table: Table, values: Floats, scale: str, min_leaf: int, penalty: float
    ) -> None:
        self._table, self._values, self._min_leaf = table, values, min_leaf
        medians = table.offered_medians()
        self._medians = medians.keeping([median.scale == scale for median in medians.medians])
        floor = floor_for(values, scale)
        self._formulas = Formulas(self._medians, values, floor, min_leaf, penalty)
        self._fits: dict[bytes, Fit] = {}
        self._estimates: dict[bytes, tuple[Estimate, float]] = {}
        scores = rank_statistics(values)
        root = Histogram.of(table, scores, min_leaf).without_copies()
        self._splitter = AnyOfSplitter(root, RankCriterion.of(scores), min_leaf, penalty)

    def tree(self, max_depth: int | None, max_leaves: int | None, min_saving: float) -> NumberTree:
        # A node's statistics are its rows' numbers, since each node ranks its rows anew.
        numbered = Statistics.of_values(np.arange(len(self._values))[None] * 1.0)
        root = self._splitter.root.of_statistics(numbered)
        tree = Tree(grow(root, self._best_split, self._min_leaf, max_depth, max_leaves))
        errors = np.array([self._estimate(rows)[1] for rows in self._rows_of(tree)])
        usual = np.full(len(self._values), np.median(self._values))
        whole = np.abs(self._formulas.errors(np.arange(len(usual)), usual)).sum()
        tree = pruning.cheapest(tree, errors / (whole or 1), min_saving)
        pairs = list(zip(tree.nodes, self._rows_of(tree), strict=True))
        estimates = (self._estimate(rows)[0] for _, rows in pairs)
        return NumberTree(
            tuple(Node((len(rows),), node.branches) for node, rows in pairs),
            estimates=tuple(
                Estimate(each.constant) if node.branches else each
                for node, each in zip(tree.nodes, estimates, strict=True)
            ),
        )

    def _best_split(self, node: Histogram, asked: int) -> Split | None:
        rows = node.statistics.added[0].astype(np.int64)
        if len(rows) < 2 * self._min_leaf or not np.ptp(self._values[rows]):
            return None
        fit, splits = self._fit(rows), list[Split]()
        for choice in fit.order:
            lacks = np.isnan(self._formulas.numbers(rows, choice))
            if lacks.sum() < self._min_leaf:
                break
            if (~lacks).sum() >= self._min_leaf:
                cut = node.columns.cut_of(self._medians.medians[choice.column].reached)
                saving = self._estimate(rows)[1] - fit.error
                splits.append(Split([[cut]], lacks.astype(np.int64), saving))
                break
        views = [(self._values[rows], -np.inf)]
        if fit.order:  # the last view finds where the formulas fail, and another may serve
            left = self._formulas.errors(rows, fit.answers).round(9)
            views += [(left, -np.inf), (np.abs(left), _SWITCH_SAVING * fit.error)]
        costs = self._splitter.costs_at(node)
        for values, least in views:
            if split := self._by_condition(node, costs, rows, values, asked):
                after = sum(self._fit(rows[split.branch == side]).error for side in (0, 1))
                splits += [split._replace(gain=fit.error - after)] * (fit.error - after > least)
        return max(splits, key=lambda split: split.gain, default=None)

    def _by_condition(
        self, node: Histogram, costs: Floats, rows: Ints, values: Floats, asked: int
    ) -> Split | None:
        scores = rank_statistics(values)
        node, criterion = node.of_statistics(scores), RankCriterion.of(scores)
        for _ in range(_MAX_TRIES):
            if not (split := self._splitter.split(criterion, node, costs, asked)):
                break
            if not (wrong := [c.column for c in split.tests[0] if self._is_backwards(c, rows)]):
                return split
            node = node.over(~np.isin(node.column, wrong))
            costs = self._splitter.costs_at(node)
        return None

    def _is_backwards(self, cut: Cut, rows: Ints) -> bool:
        """Whether greater neighbours would speak for a smaller value.

        Those who are left out of their own group's median move it away from themselves. Such a cut
        tells a training entity's own value, and nothing of a new one.
        """
        direction = _DIRECTIONS.get(Kind(self._table.columns.kind[cut.column]), 0)
        if not direction or cut.threshold == ANY_NUMBER:
            return False
        passes = self._table.holds(self._table.columns.condition(cut))[rows]
        return bool(direction * rank_statistics(self._values[rows]).added[1][passes].sum() <= 0)

    def _fit(self, rows: Ints) -> Fit:
        if (key := rows.tobytes()) not in self._fits:
            self._fits[key] = self._formulas.fit(rows)
        return self._fits[key]

    def _estimate(self, rows: Ints) -> tuple[Estimate, float]:
        if (key := rows.tobytes()) not in self._estimates:
            self._estimates[key] = self._formulas.estimate(rows, self._fit(rows))
        return self._estimates[key]

    def _rows_of(self, tree: Tree) -> list[Ints]:
        leaves = tree.leaf_of(self._table.truth(tree.conditions))
        order = np.argsort(leaves, stable=True)
        sizes = np.bincount(leaves, minlength=len(tree.nodes))
        rows = list[Ints](np.split(order, sizes.cumsum()[:-1]))
        for index, node in reversed(list(enumerate(tree.nodes))):
            if node.branches:
                rows[index] = np.sort(np.concatenate([rows[child] for _, child in node.branches]))
        return rows
