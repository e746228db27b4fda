"""Random forests: many unpruned trees, each grown on a sample of the entities and the columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kgml.arrays import Ints
from kgml.features.histogram import Histogram
from kgml.features.table import Cut, Table
from kgml.learners.base import Learner
from kgml.learners.entropy import Bits
from kgml.learners.growing import grow
from kgml.learners.splits import Split
from kgml.model import Forest, Tree
from kgml.parallel import require_jobs, run_each
from kgml.progress import track


@dataclass
class RandomForest(Learner):
    trees: int = 100
    features: float = 0.3
    max_depth: int | None = None
    max_leaves: int | None = 200
    min_leaf: int = 2
    seed: int = 0
    jobs: int = 1

    @property
    def name(self) -> str:
        return "forest"

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Forest:
        require_jobs(self.jobs)
        calls = ((table, labels, len(label_names), number) for number in range(self.trees))
        grown = list(track(run_each(self._grow, calls, self.jobs), "Growing trees", self.trees))
        # A worker's columns are a copy, so ours have yet to learn which cut each condition is.
        for cut in {cut for _, cuts in grown for cut in cuts}:
            table.columns.condition(cut)
        return Forest(tuple(tree for tree, _ in grown))

    def _grow(
        self, table: Table, labels: Ints, label_count: int, number: int
    ) -> tuple[Tree, list[Cut]]:
        random = np.random.default_rng([self.seed, number])
        rows = np.sort(random.integers(len(labels), size=len(labels)))
        root = Histogram.of(table.take(rows), labels[rows], label_count, self.min_leaf)
        bits = Bits(len(rows), np.ones(label_count))
        best = partial(best_cut, bits=bits, least=self.min_leaf)
        tree = Tree(grow(root, best, self.min_leaf, self.max_depth, self.max_leaves), 0.0)
        return tree, list(map(table.columns.cut_of, tree.conditions))


def best_cut(node: Histogram, bits: Bits, least: int) -> Split | None:
    """The one cut that gains most."""
    passing = node.passing()
    size = passing.sum(axis=0)
    cells = np.flatnonzero(node.usable & (size >= least) & (size <= len(node.labels) - least))
    gain = bits.gained(np.bincount(node.labels, minlength=node.label_count), passing[:, cells])
    if not gain.max(initial=0) > 0:
        return None
    cell = int(cells[gain.argmax()])
    branch = np.ones(len(node.labels), np.int64)
    branch[node.rows_passing(cell)] = 0
    return Split([[node.cut(cell)]], branch, float(gain.max()))
