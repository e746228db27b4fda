"""The default split: one branch for any of several conditions, each of which must pay its way.

A split is judged as a message: the bits that it saves on the labels, less what its conditions
cost. So the tree stops by itself, with no data held back.
"""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, run_starts
from kgml.features.histogram import Histogram
from kgml.features.table import Columns, Cut
from kgml.learners.costs import column_costs, threshold_costs
from kgml.learners.trees.entropy import BayesianBits

_FAR_COLUMNS = 200  # of those past the first step, only the most promising are tried at each node
_SHORTLIST = 48
_EVEN = 0.2  # the least share on each side of a cut that may be one of a pair


class Split(NamedTuple):
    tests: list[list[Cut]]  # for each branch but the last, the cuts of which any may pass
    branch: Ints  # for each entity
    gain: float  # bits saved, less what the conditions cost


class AnyOfSplitter:
    """Finds the best split of `root`, and of any node taken from it."""

    def __init__(self, everything: Histogram, weights: Floats, least: int) -> None:
        self._bits = BayesianBits(len(everything), weights)
        self._least = least
        columns = everything.columns
        gain = self._bits.gained(everything.total, everything.passing())
        evidence = np.full(len(columns), -np.inf)
        np.maximum.at(evidence, everything.column, gain - threshold_costs(everything))
        self._costs = column_costs(everything, evidence)
        kept = _promising(columns, evidence - self._costs)
        self.root = everything.over(kept[everything.column])

    def __call__(self, node: Histogram) -> Split | None:
        cost, passing = self._costs[node.column] + threshold_costs(node), node.passing()
        branch = _Branch(node, self._bits, self._least)
        # Scoring every cut is the dear part, so members come from the best few while those pay.
        while (net_gain := branch.net_gains(passing, cost)).max(initial=0) > 0:
            before = branch.covered.copy()
            best = _best(net_gain)
            branch.take_while_paying(best, passing[:, best], cost[best])
            passing -= node.passing(np.flatnonzero(branch.covered & ~before))
        if not branch.cells:
            return self._first_of_a_pair(node, passing, cost) if node is self.root else None
        cuts = list(map(node.cut, branch.cells))
        return Split([cuts], (~branch.covered).astype(np.int64), branch.gain - branch.cost)

    def _first_of_a_pair(self, node: Histogram, passing: Ints, cost: Floats) -> Split | None:
        """Before the tree gives up at its root, it looks for two cuts that pay only together."""
        size, entities = passing.sum(axis=0), len(node)
        evenness = np.minimum(size, entities - size) / entities
        # A column's most even cut stands for it, and the cheapest such columns are tried.
        order = np.lexsort((-evenness, ~node.usable, node.column))
        cells = order[run_starts(node.column[order])]
        cells = cells[node.usable[cells] & (evenness[cells] >= _EVEN)]
        cells = cells[np.argsort(self._costs[node.column[cells]], stable=True)[:_SHORTLIST]]
        truth = node.truth(cells).astype(np.float32)
        both = np.array(
            [
                (t := truth[:, node.statistics.slots[:, 0] == k]) @ t.T
                for k in range(node.statistics.width)
            ]
        )
        first, second = passing[:, cells, None], passing[:, None, cells]
        both, total = both.astype(np.int64), node.total[:, None, None]
        parts = both, first - both, second - both, total - first - second + both
        code_length = sum(
            self._bits.code_length(part.reshape(node.statistics.width, -1)) for part in parts
        )
        penalty = (cost[cells, None] + 2 * cost[cells]).ravel() + 2 * np.log2(max(len(cells), 1))
        net_gain = np.round(self._bits.code_length(node.total[:, None]) - code_length - penalty, 9)
        if not net_gain.max(initial=0) > 0:
            return None
        best = int(net_gain.argmax()) // len(cells)
        return Split(
            [[node.cut(int(cells[best]))]], (truth[best] == 0).astype(np.int64), net_gain.max()
        )


class _Branch:
    """An any-of branch as it grows."""

    def __init__(self, node: Histogram, bits: BayesianBits, least: int) -> None:
        self._node, self._bits, self._least = node, bits, least
        self._inside = np.zeros_like(node.total)
        self.cells: list[int] = []
        self.covered = np.zeros(len(node), bool)
        self.gain = self.cost = 0.0

    def net_gains(self, added: Ints, cost: Floats) -> Floats:
        """For cuts that would add these label counts, the further bits saved less their cost."""
        size, room = added.sum(axis=0), len(self.covered) - self._inside.sum() - self._least
        gain = self._bits.gained(self._node.total, added + self._inside[:, None])
        return np.where((size >= self._least) & (size <= room), gain - self.gain - cost, -np.inf)

    def take_while_paying(self, cells: Ints, added: Ints, cost: Floats) -> None:
        """Take the first of the cuts, and then the best of them for as long as one pays."""
        node, pick = self._node, 0
        truth = node.truth(cells)

        def counted(rows: Ints) -> Ints:
            passes = truth[:, rows].T
            return node.statistics.take(rows).sums(
                passes.sum(axis=1), passes.nonzero()[1], len(cells)
            )

        while True:
            self.cells.append(int(cells[pick]))
            self._inside = self._inside + added[:, pick]
            self.gain = float(self._bits.gained(node.total, self._inside[:, None])[0])
            self.cost += float(cost[pick])
            new = np.flatnonzero(truth[pick] & ~self.covered)
            self.covered[new] = True
            added = added - counted(new)
            net_gain = self.net_gains(added, cost)
            pick = int(net_gain.argmax())
            if not net_gain[pick] > 0:
                return


def _promising(columns: Columns, net_gain: Floats) -> Bools:
    """All columns of the first step, the best of the others, and the best of each attribute.

    The last keeps the many near copies behind one hub from crowding out everything else.
    """
    far = np.flatnonzero(columns.depth > 1)
    far = far[np.argsort(-net_gain[far], stable=True)]
    leaders = far[np.sort(np.unique(columns.attribute[far], return_index=True)[1])]
    kept = columns.depth == 1
    kept[far[:_FAR_COLUMNS]] = kept[leaders[:_FAR_COLUMNS]] = True
    return np.asarray(kept)


def _best(net_gain: Floats) -> Ints:
    """The positions of the greatest profits, best first, and the earlier of equals first."""
    floor = (
        np.partition(net_gain, -_SHORTLIST)[-_SHORTLIST] if len(net_gain) > _SHORTLIST else -np.inf
    )
    found = np.flatnonzero((net_gain >= floor) & np.isfinite(net_gain))
    return found[np.argsort(-net_gain[found], stable=True)[:_SHORTLIST]]
