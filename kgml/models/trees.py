"""Trees and forests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix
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
        column = {condition: i for i, condition in enumerate(self.conditions)}
        by_condition = truth.tocsc()
        for tree in self.trees:
            columns = np.array([column[c] for c in tree.conditions], np.int64)
            yield tree.leaf_of(by_condition[:, columns].tocsr())

    def probabilities(self, truth: Matrix) -> Floats:
        total = np.zeros((truth.shape[0], len(self.trees[0].nodes[0].counts)))
        for tree, leaves in zip(self.trees, self.leaves_of(truth), strict=True):
            total += tree.node_probabilities[leaves]
        return total / len(self.trees)
