"""The default split: one branch for any of several conditions, each of which must pay its way.

A condition's net gain is the evidence that it adds, less the bits that name it. So the tree stops
by itself, with no data held back. docs/methods.md has the formula.
"""

from math import log2
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, run_starts
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.features.table import Cut
from kgml.learners.costs import column_costs, handicaps, threshold_costs
from kgml.learners.trees.evidence import Criterion
from kgml.learners.trees.lookahead import best_of_key, best_pair, has_one_value

# Added to the cost of the first condition on a way down, of the second, and of each later one.
# The more has been found, the likelier it is that there is more.
_SURCHARGES = (1.0, 0.0, -2.0)
_NEGLIGIBLE = 6.0  # bits below break-even, from which all of a column's cuts add next to nothing
_MIN_EXPECTED = 4  # rows; to lack fewer is worth under 6 bits
_FAR_COLUMNS = 200  # of those past the first step, only the most promising are tried at each node


class Split(NamedTuple):
    tests: list[list[Cut]]  # for each branch but the last, the cuts of which any may pass
    branch: Ints  # for each row
    gain: float  # under a limit on the leaves, the most useful split is made first


class AnyOfSplitter:
    """Finds the best split of `root`, and of any node taken from it.

    `penalty` multiplies every cost. Below 1, conditions are taken that may fit by chance.
    """

    def __init__(
        self, rows: Histogram, criterion: Criterion, min_leaf: int, penalty: float
    ) -> None:
        self._criterion, self._min_leaf, self._penalty = criterion, min_leaf, penalty
        self._costs, self._handicaps = column_costs(rows), handicaps(rows.columns)
        self._chances, kept = 2.0**-self._costs, np.isfinite(self._costs)
        self._attribute_chances = np.bincount(rows.columns.attribute, self._chances)
        self._is_near = kept & (rows.columns.depth == 1)
        if np.count_nonzero(kept & (rows.columns.depth > 1)) > _FAR_COLUMNS:
            kept &= self._promising(rows)
        self.root = rows.over(kept[rows.column])

    def __call__(self, node: Histogram, asked: int) -> Split | None:
        """`asked` is how many conditions stand on the way to the node."""
        views = self._criterion.views(node.statistics)
        if not views or len(node) < 2 * self._min_leaf:
            return None
        costs = self.costs_at(node) + log2(len(views))
        if len(views) == 1:
            return self.split(self._criterion, node.of_statistics(views[0]), costs, asked)
        return next(filter(None, (self._of_few(node, view, costs, asked) for view in views)), None)

    def _of_few(self, node: Histogram, view: Statistics, costs: Floats, asked: int) -> Split | None:
        """For a few labels among many, by the columns that their rows share or clearly lack.

        No other could pay, and to weigh them all would take labels times columns.
        """
        own = np.flatnonzero(view.added < view.width - 1)
        having, expected = node.take(own, 0).held, node.held * len(own) / len(node)
        is_shared = np.bincount(node.column, having) >= 2
        kept = (is_shared | (np.bincount(node.column, expected) >= _MIN_EXPECTED))[node.column]
        if not kept.any():
            return None
        few = node.over(kept).of_statistics(view)
        return self.split(self._criterion, few, costs[kept], asked, has_one_value(node)[kept])

    def split(
        self,
        criterion: Criterion,
        node: Histogram,
        costs: Floats,
        asked: int,
        may_be_key: Bools | bool = True,
    ) -> Split | None:
        """By any criterion, for a node with these `costs_at`."""

        def cost_as(member: int) -> Floats:
            return costs + self._penalty * _SURCHARGES[min(asked + member, len(_SURCHARGES) - 1)]

        scorer, passing = criterion.at(node.total), node.passing()
        inside, covered = 0 * node.total, np.zeros(len(node), bool)
        handicap, hopeless = self._handicaps.take(node.column), -_NEGLIGIBLE - node.threshold_bits
        cells, bits, gain = list[int](), 0.0, 0.0
        while True:
            size = scorer.sizes(passing)
            room = len(node) - np.count_nonzero(covered) - self._min_leaf
            with_cut = scorer.bits(passing + inside[:, None] if cells else passing)
            net = with_cut - bits - cost_as(len(cells))
            np.putmask(net, (size < self._min_leaf) | (size > room), -np.inf)
            hopeful = (net > hopeless).nonzero()[0]
            if cells and len(hopeful):
                hopeful = hopeful[scorer.agree(inside, passing.take(hopeful, axis=1))]
                if not criterion.mixes:
                    attribute = node.columns.attribute
                    own = attribute[node.column[cells[0]]]
                    hopeful = hopeful[attribute[node.column[hopeful]] == own]
            cell = _best(node, hopeful, net, handicap)
            if not criterion.joins:
                return (
                    None if cell is None else split_by(node, [cell], node.passes(cell), net[cell])
                )
            if not cells:
                share = scorer.exact_share(passing) * np.isfinite(net)
                pair = best_pair(
                    node,
                    scorer,
                    passing,
                    share,
                    net - handicap,
                    lambda member: cost_as(member) + handicap,
                    cell,
                    not asked,
                )
                if pair:
                    return split_by(
                        node,
                        pair.branch,
                        node.truth(np.array(pair.branch)).sum(axis=0) > 0,
                        pair.gain,
                    )
                if cell is None:
                    cell = best_of_key(node, share * may_be_key, with_cut, net)
            if cell is None:
                return split_by(node, cells, covered, gain) if cells else None
            cells.append(cell)
            inside, bits, gain = inside + passing[:, cell], with_cut[cell], gain + net[cell]
            rows = node.rows_passing(cell)
            new, covered[rows] = rows[~covered[rows]], True
            if len(node) - np.count_nonzero(covered) < 2 * self._min_leaf:
                return split_by(node, cells, covered, gain)
            passing -= node.passing(new)

    def costs_at(self, node: Histogram) -> Floats:
        """By cell. A first step's values that none of the node's rows have are no rivals there."""
        column = node.column.take(node.starts)
        costs, near = self._costs.take(column), self._is_near.take(column).nonzero()[0]
        attribute = node.columns.attribute.take(column := column.take(near))
        left = np.bincount(attribute, self._chances.take(column))
        costs[near] += np.log2(left.take(attribute) / self._attribute_chances.take(attribute))
        costs += threshold_costs(node)
        costs = (self._penalty * costs).repeat(node.widths)
        costs[node.unusable] = np.inf
        return costs

    def _promising(self, rows: Histogram) -> Bools:
        """All columns of the first step, the best of the others, and the best of each attribute.

        The last keeps the many near copies behind one hub from crowding out everything else.
        """
        columns, costs = rows.columns, self.costs_at(rows)
        net = np.full(len(columns), -np.inf)
        for view in self._criterion.views(rows.statistics):
            bits = self._criterion.at(view.total).bits(rows.of_statistics(view).passing())
            np.maximum.at(net, rows.column, bits - costs)
        far = np.flatnonzero(columns.depth > 1)
        far = far[np.argsort(-net[far], stable=True)]
        leaders = far[np.sort(np.unique(columns.attribute[far], return_index=True)[1])]
        kept = columns.depth == 1
        kept[far[:_FAR_COLUMNS]] = kept[leaders[:_FAR_COLUMNS]] = True
        kept[far[net[far] > 0][: _FAR_COLUMNS * rows.statistics.width // 10]] = True  # many labels
        return np.asarray(kept)


def split_by(node: Histogram, cells: list[int], passes: Bools, gain: float) -> Split:
    return Split([list(map(node.cut, cells))], (~passes).astype(np.int64), gain)


def _best(node: Histogram, cell: Ints, net: Floats, handicap: Floats) -> int | None:
    """Of some cuts, the one with the greatest net gain, if any pays.

    A column's thresholds are rival forms of one claim, so their odds add up, and go to the best.
    """
    if not len(cell):
        return None
    starts = run_starts(node.column.take(cell)).nonzero()[0]
    by_column = np.logaddexp2.reduceat(net.take(cell), starts)
    if not len(paying := (by_column > 0).nonzero()[0]):
        return None
    preferred = by_column.take(paying).round(6) - handicap.take(cell.take(starts.take(paying)))
    best = int(paying[preferred.argmax()])
    own = cell[starts[best] : starts[best + 1] if best + 1 < len(starts) else None]
    return int(own[net[own].argmax()])
