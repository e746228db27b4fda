"""Predictors of a number. Each gives every row a value and the ends of an 80% interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix
from kgml.conditions import AnyOf, Atom
from kgml.conditions.medians import Median
from kgml.conditions.reads import reads_of
from kgml.models.trees import Forest, Tree
from kgml.models.weighted_sum import WeightedSum

COVERAGE = 0.8  # of an interval
MAX_LOG = 230.0  # so that a value stays finite


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Formula(NamedTuple):
    """A number that a path reaches, plus an offset or, with `times`, times a factor."""

    median: Median
    change: Interval  # the offset or the factor
    times: bool = False

    def of(self, numbers: Floats) -> Floats:
        """Rows by value, low and high."""
        return np.asarray((np.multiply if self.times else np.add).outer(numbers, self.change))


class Estimate(NamedTuple):
    """What a node says. The constant serves the entities that lack the formula's number."""

    constant: Interval
    formula: Formula | None = None

    def of(self, numbers: Floats) -> Floats:
        """Rows by value, low and high, from the formula's numbers."""
        assert self.formula
        found = np.where(np.isnan(numbers)[:, None], self.constant, self.formula.of(numbers))
        if self.formula.times:
            # A factor's interval is known only above 0, so the constant's stands in for it.
            rows = numbers <= 0
            found[rows, 1] = np.minimum(found[rows, 0], self.constant.low)
            found[rows, 2] = np.maximum(found[rows, 0], self.constant.high)
        return found


@dataclass(frozen=True)
class NumberTree(Tree):
    """A node has one count, and an estimate. A leaf's number counts among the conditions."""

    estimates: tuple[Estimate, ...] = ()  # by node; only leaves have formulas

    @cached_property
    def medians(self) -> tuple[Median, ...]:
        return tuple(dict.fromkeys(each.formula.median for each in self.estimates if each.formula))

    @cached_property
    def conditions(self) -> tuple[Atom, ...]:
        return tuple(dict.fromkeys([*self._atoms(), *(each.reached for each in self.medians)]))

    def label_at(self, node: int) -> int:
        """Each leaf is a class of its own. They are numbered as they come."""
        return sum(not each.branches for each in self.nodes[:node])

    def may_lack(self, leaf: int) -> bool:
        """Whether an entity can reach the leaf without the number that its formula takes."""
        return leaf in self._unassured

    @cached_property
    def _unassured(self) -> set[int]:
        found = set()
        for leaf, premises in self.rules():
            if formula := self.estimates[leaf].formula:
                true = (each for each, holds in premises if holds and not isinstance(each, AnyOf))
                read = {(each.path, each.scale) for each in reads_of(*true)}
                found |= set() if (formula.median.path, formula.median.scale) in read else {leaf}
        return found

    def answers(self, truth: Matrix, numbers: Floats) -> Floats:
        """Rows by value, low and high, from rows by `conditions` and rows by `medians`."""
        return self.answers_at(self.leaf_of(truth), dict(zip(self.medians, numbers.T, strict=True)))

    def answers_at(self, leaves: Ints, numbers: Mapping[Median, Floats]) -> Floats:
        found = np.array([each.constant for each in self.estimates], float)[leaves]
        for leaf, estimate in enumerate(self.estimates):
            if estimate.formula:
                rows = np.flatnonzero(leaves == leaf)
                found[rows] = estimate.of(numbers[estimate.formula.median][rows])
        return found


@dataclass(frozen=True)
class NumberForest(Forest):
    """The median of its trees' answers, which a few wild ones can't move."""

    trees: tuple[NumberTree, ...]
    stretch: float = 1.0  # multiplies how far the trees' intervals reach

    @cached_property
    def medians(self) -> tuple[Median, ...]:
        return tuple(dict.fromkeys(median for tree in self.trees for median in tree.medians))

    def by_tree(self, truth: Matrix, numbers: Floats) -> Floats:
        """Trees by rows, by value and the ways from there down to low and up to high."""
        own = dict(zip(self.medians, numbers.T, strict=True))
        reached = zip(self.trees, self.leaves_of(truth), strict=True)
        found = np.array([tree.answers_at(leaves, own) for tree, leaves in reached])
        found[:, :, 1:] -= found[:, :, :1]
        return found

    def answers(self, truth: Matrix, numbers: Floats) -> Floats:
        found, size = np.empty((len(numbers), 3)), 2_000_000 // len(self.trees) + 1
        for start in range(0, len(numbers), size):
            rows = slice(start, start + size)
            found[rows] = np.median(self.by_tree(truth[rows], numbers[rows]), axis=0)
        found[:, 1:] = found[:, :1] + self.stretch * found[:, 1:]
        return found


class Slope(NamedTuple):
    """It adds `weight` for each unit by which a number exceeds `centre`, if there is the number."""

    median: Median
    weight: float
    centre: float
    floor: float = 0.0  # as for `on_axis`


@dataclass(frozen=True, eq=False)
class Linear(WeightedSum):
    """A weighted sum with one score, to which numbers add too.

    With a `floor`, the sum is the log of the value. Each slope's number is among the conditions.
    """

    slopes: tuple[Slope, ...] = ()
    errors: tuple[float, float] = (0.0, 0.0)  # added to the sum, for the ends of the interval
    floor: float = 0.0

    def __post_init__(self) -> None:
        """A target may be of any size, so no weight is rounded."""

    @property
    def medians(self) -> tuple[Median, ...]:
        return tuple(slope.median for slope in self.slopes)

    def added(self, numbers: Floats) -> Floats:
        """Rows by slopes."""
        added = np.zeros(numbers.shape)
        for i, (_, weight, centre, floor) in enumerate(self.slopes):
            added[:, i] = weight * np.nan_to_num(on_axis(numbers[:, i], floor) - centre)
        return added

    def answers(self, truth: Matrix, numbers: Floats) -> Floats:
        sums = self.scores(truth)[:, 0] + self.added(numbers).sum(axis=1)
        found = np.add.outer(sums, [0.0, *self.errors])
        return np.asarray(np.exp(np.minimum(found, MAX_LOG)) if self.floor else found)


Regressor = NumberTree | NumberForest | Linear


def on_axis(amounts: Floats, floor: float) -> Floats:
    """With a floor, their logs, where none counts as less than the floor. With 0, themselves."""
    return np.asarray(np.log(np.maximum(amounts, floor))) if floor else amounts


def medians_in(predictor: object) -> Sequence[Median]:
    return predictor.medians if isinstance(predictor, Regressor) else ()
