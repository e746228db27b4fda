"""A learned model, as plain values that predict from the truth of their conditions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from kgml.arrays import Floats, Ints, Matrix, softmax
from kgml.conditions import AtLeast, Condition, members_of
from kgml.names import Names

Setting = str | int | float | bool


class Predictor(Protocol):
    @property
    def conditions(self) -> tuple[AtLeast, ...]:
        """The distinct conditions that it tests."""

    def probabilities(self, truth: Matrix) -> Floats:
        """Entities by labels, from entities by `conditions`. The first greatest is the label."""


class Branch(NamedTuple):
    condition: Condition | None  # None is "otherwise", which comes last
    child: int


@dataclass(frozen=True)
class Node:
    counts: tuple[int, ...]  # training entities, by label
    branches: tuple[Branch, ...] = ()  # the first that matches wins; a leaf has none


class Rule(NamedTuple):
    """The way to a leaf: all of `holds` are true, and all of `fails` are false."""

    leaf: int
    holds: tuple[Condition, ...]
    fails: tuple[Condition, ...]


@dataclass(frozen=True)
class Tree:
    """Nodes in one flat tuple, root first and parents before children, so nothing recurses."""

    nodes: tuple[Node, ...]
    smoothing: float = 1.0  # added to each count
    label_weights: tuple[float, ...] | None = None  # multiply the counts

    @cached_property
    def conditions(self) -> tuple[AtLeast, ...]:
        return tuple(dict.fromkeys(self._tests()))

    @property
    def leaves(self) -> int:
        return sum(not node.branches for node in self.nodes)

    @property
    def size(self) -> int:
        """How many conditions a reader meets. An any-of counts as its members."""
        return sum(1 for _ in self._tests())

    @cached_property
    def node_probabilities(self) -> Floats:
        counts = np.array([node.counts for node in self.nodes], float)
        mass = counts * (self.label_weights or 1.0) + self.smoothing
        probabilities: Floats = mass / mass.sum(axis=1, keepdims=True)
        return probabilities

    def label_at(self, node: int) -> int:
        return int(self.node_probabilities[node].argmax())

    def rules(self) -> list[Rule]:
        """One rule a leaf, in reading order."""
        rules, pending = [], [Rule(0, (), ())]
        while pending:
            rule = pending.pop()
            fails, below = rule.fails, []
            for condition, child in self.nodes[rule.leaf].branches:
                tested = (condition,) if condition else ()
                below.append(Rule(child, rule.holds + tested, fails))
                fails += tested
            pending += reversed(below)
            if not below:
                rules.append(rule)
        return rules

    def leaf_of(self, truth: Matrix) -> Ints:
        """The leaf that each entity reaches."""
        by_condition = truth.tocsc()
        column = {condition: i for i, condition in enumerate(self.conditions)}
        reached = np.zeros(truth.shape[0], np.int64)
        for index, node in enumerate(self.nodes):
            for condition, child in node.branches:
                if condition is None:
                    reached[reached == index] = child
                    continue
                for member in members_of(condition):
                    start, end = by_condition.indptr[column[member] : column[member] + 2]
                    rows = by_condition.indices[start:end]
                    reached[rows[reached[rows] == index]] = child
        return reached

    def probabilities(self, truth: Matrix) -> Floats:
        return self.node_probabilities[self.leaf_of(truth)]

    def _tests(self) -> Iterator[AtLeast]:
        for node in self.nodes:
            for condition, _ in node.branches:
                yield from members_of(condition) if condition else ()


@dataclass(frozen=True)
class Forest:
    """The mean of its trees' probabilities."""

    trees: tuple[Tree, ...]

    @cached_property
    def conditions(self) -> tuple[AtLeast, ...]:
        return tuple(dict.fromkeys(c for tree in self.trees for c in tree.conditions))

    def probabilities(self, truth: Matrix) -> Floats:
        column = {condition: i for i, condition in enumerate(self.conditions)}
        by_condition = truth.tocsc()
        total = np.zeros((truth.shape[0], len(self.trees[0].nodes[0].counts)))
        for tree in self.trees:
            columns = np.array([column[c] for c in tree.conditions], np.int64)
            total += tree.probabilities(by_condition[:, columns].tocsr())
        return total / len(self.trees)


WEIGHT_UNIT = 2.0**-20


@dataclass(frozen=True, eq=False)
class WeightedSum:
    """Naive Bayes or logistic regression: a label's score is its intercept plus the weights of
    the true conditions.

    Weights are rounded to multiples of WEIGHT_UNIT, so that sums are exact in any order and any
    engine. The temperature calibrates probabilities, and never changes a label.
    """

    conditions: tuple[AtLeast, ...]
    weights: Floats  # conditions by labels
    intercepts: Floats
    temperature: float = 1.0

    def __post_init__(self) -> None:
        for name in ("weights", "intercepts"):
            rounded = np.round(getattr(self, name) / WEIGHT_UNIT) * WEIGHT_UNIT
            object.__setattr__(self, name, rounded)

    def scores(self, truth: Matrix) -> Floats:
        scores: Floats = truth @ self.weights + self.intercepts
        return scores

    def probabilities(self, truth: Matrix) -> Floats:
        return softmax(self.scores(truth) / self.temperature)


@dataclass(frozen=True)
class Run:
    """Where a model came from."""

    learner: str
    source: str = ""
    target: str | None = None
    entities: int = 0  # how many it was trained on
    settings: Mapping[str, Setting] = field(default_factory=dict)
    scores: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was left out, and what the leak guard found
    ended: str = ""  # an xsd:dateTime


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]  # sorted; `kgml.terms.label_term` gives each one's term
    predictor: Predictor
    names: Names = field(default_factory=Names)
    scope: AtLeast | None = None  # membership of the task's class, if it had one
    run: Run = field(default_factory=lambda: Run("tree"))
