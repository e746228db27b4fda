"""Random forests: many unpruned trees, each grown on a sample of the entities and the columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.checks import require_jobs
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.features.table import Table
from kgml.learners.base import Learner
from kgml.learners.trees.tree import DecisionTree
from kgml.models.trees import Forest, Tree

_PENALTY = 0.5  # the mean over the trees cancels what fits by chance
_TREES_A_JOB = 5  # so that sending the table costs little beside the work


@dataclass
class RandomForest(Learner):
    """The mean of unpruned trees, each from a bootstrap sample of the entities.

    Args:
        trees: How many.
        features: The share of the columns that a tree sees. The default is a quarter, and more in
            a narrow table, where every column counts.
        max_depth, max_leaves, min_leaf: Limits on each tree.
        seed: Draws the samples.
        jobs: How many processes grow the trees, which changes no result.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.RandomForest(trees=10))
        >>> kgml.predict(model, zoo, ["zoo:heron"]).labels
        ['bird']
    """

    trees: int = 100
    features: float | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    seed: int = 0
    jobs: int = 1

    @property
    def name(self) -> str:
        return "forest"

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Forest:
        self.check()
        numbers = range(self.trees)
        calls = (
            (table, labels, label_names, numbers[first : first + _TREES_A_JOB])
            for first in numbers[::_TREES_A_JOB]
        )
        batches = run_each(self._grow_some, calls, self.jobs)
        return Forest(tuple(track(chain.from_iterable(batches), "Growing trees", self.trees)))

    def _grow_some(
        self, table: Table, labels: Ints, label_names: Sequence[str], numbers: range
    ) -> list[Tree]:
        columns, grown = table.columns, []
        share = self.features or max(0.25, 3 / np.sqrt(len(columns) or 1))
        learner = DecisionTree(
            max_depth=self.max_depth,
            max_leaves=self.max_leaves,
            min_leaf=self.min_leaf,
            penalty=_PENALTY,
            smoothing=0.0,  # the mean over the trees is smooth enough
        )
        for number in numbers:
            random = np.random.default_rng([self.seed, number])
            rows = np.sort(random.integers(len(labels), size=len(labels)))
            offered = random.permutation(len(columns)) < share * len(columns)
            sample = table.take(rows)
            sample.cells.data *= offered[columns.cell_column][sample.cells.indices]
            sample.cells.eliminate_zeros()
            grown.append(learner.grow(sample, labels[rows], label_names))
        return grown

    def check(self) -> None:
        require_jobs(self.jobs)
        for option, least in (("trees", 1), ("seed", 0)):
            self.require_integer(option, least, optional=False)
        if self.features not in (None, 1):
            self.require_between("features", 0, 1)
