"""The default split: one branch for any of several conditions, each of which must pay its way.

A split is judged as a message: the bits that it saves on the labels, less the bits that it takes
to name its conditions. So a condition from a wide field, where some will fit by chance, needs more
evidence than one from a narrow field, and the tree stops by itself.
"""

from typing import NamedTuple

import numpy as np

from kgml.arrays import Floats, Ints, changes
from kgml.features.histogram import Histogram
from kgml.features.table import Cut
from kgml.learners.entropy import BayesianBits

K = dict(
    a=1,
    b=0.3,
    ap=0.2,
    dp=1,
    t=0.3,
    mg=3,
    add=0,
    nn=0,
    rg=0,
    cap=10,
    al=1,
    anyc=0,
    kd=0,
    first=0,
    far=1000,
)
_SHORTLIST = 48


class Split(NamedTuple):
    tests: list[list[Cut]]  # for each branch but the last, the cuts of which any may pass
    branch: Ints  # for each entity
    gain: float  # bits saved, less what the conditions cost


class AnyOfSplitter:
    def __init__(self, root: Histogram, weights: Floats, least: int) -> None:
        self._bits = BayesianBits(len(root.labels), weights, K["al"])
        self._least = least
        self._costs = self._column_costs(root)
        total = np.bincount(root.labels, minlength=root.label_count)
        gain = (
            self._bits.gained(total, root.passing())
            - self._cut_costs(root)
            + self._costs[root.column]
        )
        evidence = np.full(len(root.columns), -np.inf)
        np.maximum.at(evidence, root.column, gain)
        self._costs -= K["rg"] * np.clip(evidence, 0, K["cap"])
        far = np.flatnonzero(root.columns.depth > 1)
        kept = np.ones(len(evidence), bool)
        kept[far[np.argsort(self._costs[far] - evidence[far], stable=True)[K["far"] :]]] = False
        self.root = root.over(kept[root.column])

    def __call__(self, node: Histogram) -> Split | None:
        total = np.bincount(node.labels, minlength=node.label_count)
        members = np.eye(node.label_count, dtype=np.float32)[node.labels]
        cost, passing = self._cut_costs(node), node.passing()
        covered, inside = np.zeros(len(node.labels), bool), np.zeros_like(total)
        chosen: list[int] = []
        gained = spent = 0.0
        while True:
            net = (
                self._net(total, inside, passing, cost)
                - gained
                - (K["add"] if chosen else K["first"])
            )
            if not net.max(initial=0) > 0:
                break
            # Scoring every cut is the dear part, so members are picked from the best few for as
            # long as one of those pays.
            best = np.flatnonzero(
                net >= np.partition(net, -min(_SHORTLIST, len(net)))[-min(_SHORTLIST, len(net))]
            )
            best = best[np.argsort(-net[best], stable=True)[:_SHORTLIST]]
            best = best[np.isfinite(net[best])]
            truth = node.truth(best).astype(np.float32)
            before, pick = covered.copy(), 0
            while True:
                chosen.append(int(best[pick]))
                covered |= truth[pick] > 0
                inside = np.bincount(node.labels[covered], minlength=node.label_count)
                gained = float(self._bits.gained(total, inside[:, None])[0])
                spent += float(cost[best[pick]])
                added = (truth @ (members * ~covered[:, None])).T.astype(np.int64)
                net = self._net(total, inside, added, cost[best]) - gained - K["add"]
                pick = int(net.argmax())
                if not net[pick] > 0:
                    break
            passing -= node.passing(np.flatnonzero(covered & ~before))
        if not chosen:
            return None
        return Split([list(map(node.cut, chosen))], (~covered).astype(np.int64), gained - spent)

    def _net(self, total: Ints, inside: Ints, added: Ints, cost: Floats) -> Floats:
        """For each cut, the branch's gain if it took the cut in, less the cut's cost."""
        size, room = added.sum(axis=0), total.sum() - inside.sum() - self._least
        net = self._bits.gained(total, added + inside[:, None]) - cost
        return np.where((size >= self._least) & (size <= room), net, -np.inf)

    def _column_costs(self, root: Histogram) -> Floats:
        columns = root.columns
        column = root.column[changes(root.column)]
        attribute = columns.attribute[column]
        family = columns.kind[column] * 4 + columns.depth[column]
        attributes = np.bincount(family, changes(attribute))[family]
        costs = np.zeros(len(columns))
        costs[column] = (
            K["a"]
            + K["nn"] * np.log2(len(root.labels) / 256)
            + K["kd"] * (root.label_count - 2)
            + K["b"] * np.log2(np.bincount(attribute)[attribute])
            + K["ap"] * np.log2(attributes)
            + K["dp"] * (columns.depth[column] - 1)
            + K["anyc"] * columns.by_any_predicate[column]
        )
        return costs

    def _cut_costs(self, node: Histogram) -> Floats:
        columns, column = node.columns, node.column
        cost: Floats = self._costs[column] + K["t"] * np.log2(node.cuts_in_column)
        # A threshold in a wide gap between values is quicker to name, and safer.
        cell = np.flatnonzero(columns.is_number[column] & node.usable)
        value, first = columns.cell_value, columns.first_cell
        gap = value[node.cell[cell]] - value[node.cell[cell + 1]]
        span = value[first[column[cell]]] - value[first[column[cell] + 1] - 1]
        cost[cell] -= K["mg"] * gap / span
        cost[~node.usable] = np.inf
        return cost
