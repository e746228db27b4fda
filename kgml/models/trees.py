"""Trees and forests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgml._util.arrays import Bools, Floats, Ints, Matrix, softmax
from kgml.conditions import Atom, Condition, members_of


class Branch(NamedTuple):
    condition: Condition | None  # None is "otherwise", which comes last
    child: int


@dataclass(frozen=True)
class Node:
    counts: tuple[int, ...]  # training entities, by label
    branches: tuple[Branch, ...] = ()  # the first that matches wins; a leaf has none


class Premise(NamedTuple):
    condition: Condition
    holds: bool


class Rule(NamedTuple):
    """The way to a leaf: each question on it, with its answer, from the root down."""

    leaf: int
    premises: tuple[Premise, ...]


@dataclass(frozen=True)
class Tree:
    """Nodes in one flat tuple, root first and parents before children, so nothing recurses."""

    nodes: tuple[Node, ...]
    smoothing: float = 1.0  # added to each count
    label_weights: tuple[float, ...] | None = None  # multiply the counts

    @cached_property
    def conditions(self) -> tuple[Atom, ...]:
        return tuple(dict.fromkeys(self._atoms()))

    @property
    def leaves(self) -> int:
        return sum(not node.branches for node in self.nodes)

    @property
    def size(self) -> int:
        """How many conditions a reader meets. An any-of counts as its members."""
        return sum(1 for _ in self._atoms())

    @cached_property
    def node_probabilities(self) -> Floats:
        counts = np.array([node.counts for node in self.nodes], float)
        mass = counts * (self.label_weights or 1.0) + self.smoothing
        probabilities: Floats = mass / mass.sum(axis=1, keepdims=True)
        return probabilities

    @cached_property
    def node_confidence(self) -> Floats:
        """How often each node's label can be expected to be right, which weights don't change."""
        mass = np.array([node.counts for node in self.nodes], float) + self.smoothing
        given = mass[np.arange(len(mass)), self.node_probabilities.argmax(axis=1)]
        return np.asarray(given / mass.sum(axis=1))

    def label_at(self, node: int) -> int:
        return int(self.node_probabilities[node].argmax())

    def rules(self) -> list[Rule]:
        """One rule a leaf, in reading order."""
        rules, pending = [], [Rule(0, ())]
        while pending:
            node, premises = rule = pending.pop()
            below = []
            for condition, child in self.nodes[node].branches:
                below.append(
                    Rule(child, (*premises, Premise(condition, True)) if condition else premises)
                )
                premises += (Premise(condition, False),) if condition else ()
            pending += reversed(below)
            if not below:
                rules.append(rule)
        return rules

    def leaf_of(self, truth: Matrix) -> Ints:
        """The leaf that each entity reaches."""
        return self.leaf_by(holds_in(truth, self.conditions), truth.shape[0]).astype(np.int64)

    def leaf_by(self, holds: Callable[[Atom], Bools], rows: int) -> Ints:
        """The same, in the smallest integers, from a function that tests all rows at once."""
        reached = np.zeros(rows, np.min_scalar_type(len(self.nodes)))
        for index, node in enumerate(self.nodes):
            for condition, child in node.branches:
                moving = reached == index
                if condition:
                    moving &= reduce(np.logical_or, map(holds, members_of(condition)))
                reached += moving * reached.dtype.type(child - index)
        return reached

    def probabilities(self, truth: Matrix) -> Floats:
        return self.node_probabilities[self.leaf_of(truth)]

    def sums(self, leaves: Ints, values: Floats) -> Floats:
        """Nodes by kinds of value, summed over their rows, from kinds of value by rows."""
        by_leaf = [np.bincount(leaves, each, len(self.nodes)) for each in values]
        return self._summed_up(np.column_stack(by_leaf))

    def counts_of(
        self, leaves: Ints, labels: Ints | Bools, label_count: int, weights: Floats | None = None
    ) -> Ints:
        """Nodes by labels: how many of some rows pass through each node."""
        cells = leaves.astype(np.int64) * label_count + labels
        by_leaf = np.bincount(cells, weights, len(self.nodes) * label_count)
        return self._summed_up(by_leaf.reshape(-1, label_count)).astype(np.int64)

    def with_counts(self, counts: Ints) -> "Tree":
        pairs = zip(self.nodes, counts.tolist(), strict=True)
        return replace(self, nodes=tuple(Node(tuple(own), node.branches) for node, own in pairs))

    def _summed_up(self, sums: NDArray[Any]) -> NDArray[Any]:
        for index, node in reversed(list(enumerate(self.nodes))):
            for _, child in node.branches:
                sums[index] += sums[child]
        return sums

    def _atoms(self) -> Iterator[Atom]:
        for node in self.nodes:
            for condition, _ in node.branches:
                yield from members_of(condition) if condition else ()


@dataclass(frozen=True)
class Forest:
    """The mean of its trees' probabilities."""

    trees: tuple[Tree, ...]

    @cached_property
    def conditions(self) -> tuple[Atom, ...]:
        return tuple(dict.fromkeys(c for tree in self.trees for c in tree.conditions))

    def leaves_of(self, truth: Matrix) -> Iterator[Ints]:
        """For each tree, the leaf that each entity reaches."""
        holds = holds_in(truth, self.conditions)
        return (tree.leaf_by(holds, truth.shape[0]) for tree in self.trees)

    @property
    def additions(self) -> Sequence[Floats]:
        """For each tree, its nodes by labels: what a row that ends there gets for the label."""
        return [tree.node_probabilities / len(self.trees) for tree in self.trees]

    def probabilities(self, truth: Matrix) -> Floats:
        total = np.zeros((truth.shape[0], len(self.trees[0].nodes[0].counts)))
        for tree, leaves in zip(self.trees, self.leaves_of(truth), strict=True):
            total += tree.node_probabilities[leaves]
        return total / len(self.trees)


@dataclass(frozen=True, eq=False)
class Boosted(Forest):
    """Trees that each mend those before: a label's score is the sum of its weights at the leaves.

    Weights are multiples of WEIGHT_UNIT, so that sums are exact in any order and any engine.
    """

    weights: tuple[Floats, ...]  # for each tree, its nodes by labels

    __eq__, __hash__ = object.__eq__, object.__hash__  # a forest's would overlook the weights

    @property
    def additions(self) -> Sequence[Floats]:
        return self.weights

    def probabilities(self, truth: Matrix) -> Floats:
        reached = zip(self.weights, self.leaves_of(truth), strict=True)
        return softmax(reduce(np.add, (weights[leaves] for weights, leaves in reached)))


def holds_in(truth: Matrix, conditions: Sequence[Atom]) -> Callable[[Atom], Bools]:
    """A column at a time, from a matrix of rows by the conditions."""
    by_condition, column = truth.tocsc(), {each: i for i, each in enumerate(conditions)}

    def holds(condition: Atom) -> Bools:
        start, end = by_condition.indptr[column[condition] : column[condition] + 2]
        true = np.zeros(truth.shape[0], bool)
        true[by_condition.indices[start:end]] = True
        return true

    return holds
