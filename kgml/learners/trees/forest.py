"""Random forests: many unpruned trees, each grown on a sample of the entities and the columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml._util.checks import require_jobs
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.features.table import Table
from kgml.learners.base import Learner
from kgml.learners.trees.tree import DecisionTree
from kgml.models.numbers import COVERAGE, NumberForest
from kgml.models.trees import Forest, Tree

_PENALTY = 0.5  # the mean over the trees cancels what fits by chance
_TREES_A_JOB = 5  # so that sending the table costs little beside the work
# For numbers:
_SHARE_FOR_NUMBERS = 0.5  # of the columns, since one path often tells most
_SHARE_OF_MEDIANS = 0.75
_MAX_LEAVES = 48
_MAX_CHECKED = 5000  # rows, on which the intervals are set
_MAX_STRETCH = 10

T = TypeVar("T", bound=Tree)


@dataclass
class RandomForest(Learner):
    """The mean of unpruned trees, each from a bootstrap sample of the entities.

    For a number it is their median, and each tree has at most 48 leaves by default.

    Args:
        trees: How many.
        features: The share of the columns that a tree sees. The default is a quarter, or half for
            a number, and more in a narrow table, where every column counts.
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

    @property
    def learns_numbers(self) -> bool:
        return True

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Forest:
        # The mean over the trees is smooth enough.
        grow = partial(self._learner(smoothing=0.0).grow, label_names=label_names)
        return Forest(self._trees(table, labels, grow))

    def fit_numbers(self, table: Table, values: Floats, scale: str) -> NumberForest:
        learner = self._learner(pruning="none")
        learner.max_leaves, learner.min_leaf = self.max_leaves or _MAX_LEAVES, self.min_leaf or 5
        forest = NumberForest(self._trees(table, values, partial(learner.fit_numbers, scale=scale)))
        return replace(forest, stretch=self._stretch(forest, table, values))

    def _learner(self, **options: Any) -> DecisionTree:
        limits = {name: getattr(self, name) for name in ("max_depth", "max_leaves", "min_leaf")}
        return DecisionTree(penalty=_PENALTY, **limits, **options)

    def _trees(self, table: Table, targets: Any, grow: Callable[[Table, Any], T]) -> tuple[T, ...]:
        self.check()
        numbers = range(self.trees)
        calls = (
            (table, targets, grow, numbers[first : first + _TREES_A_JOB])
            for first in numbers[::_TREES_A_JOB]
        )
        batches = run_each(self._grow_some, calls, self.jobs)
        return tuple(track(chain.from_iterable(batches), "Growing trees", self.trees))

    def _grow_some(
        self, table: Table, targets: Any, grow: Callable[[Table, Any], T], numbers: range
    ) -> list[T]:
        columns, grown = table.columns, []
        least = 0.25 if table.medians is None else _SHARE_FOR_NUMBERS
        share = self.features or max(least, 3 / np.sqrt(len(columns) or 1))
        # A tree that could not ask for a path's number would lose its formula, so most trees may.
        asked = [columns.cut_of(each.reached).column for each in table.offered_medians().medians]
        for number in numbers:
            rows, random = self._sample(number, len(table))
            offered = random.permutation(len(columns)) < share * len(columns)
            if self.features is None:
                offered[asked] = random.random(len(asked)) < max(share, _SHARE_OF_MEDIANS)
            sample = table.take(rows)
            sample.cells.data *= offered[columns.cell_column][sample.cells.indices]
            sample.cells.eliminate_zeros()
            grown.append(grow(sample, targets[rows]))
        return grown

    def _sample(self, number: int, rows: int) -> tuple[Ints, np.random.Generator]:
        random = np.random.default_rng([self.seed, number])
        return np.sort(random.integers(rows, size=rows)), random

    def _stretch(self, forest: NumberForest, table: Table, values: Floats) -> float:
        """What makes the intervals true of each row, by the trees that did not see it."""
        rows = np.arange(0, len(table), len(table) // _MAX_CHECKED + 1)
        some = table.take(rows)
        found = forest.by_tree(some.truth(forest.conditions), some.numbers(forest.medians))
        seen = np.array([np.isin(rows, self._sample(i, len(table))[0]) for i in range(self.trees)])
        found[seen], unseen = np.nan, ~seen.all(axis=0)
        if not unseen.any():
            return 1.0
        middle, down, up = np.nanmedian(found[:, unseen], axis=0).T
        off = values[rows[unseen]] - middle
        reach = np.maximum(np.where(off < 0, -down, up), np.abs(off) / _MAX_STRETCH)
        return round(float(np.quantile(np.abs(off) / np.maximum(reach, 1e-300), COVERAGE)), 3)

    def check(self) -> None:
        require_jobs(self.jobs)
        for option, least in (("trees", 1), ("seed", 0)):
            self.require_integer(option, least, optional=False)
        if self.features not in (None, 1):
            self.require_between("features", 0, 1)
