"""Paths of one length as arrays, and where they lead."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, SupportsIndex

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, Matrix, incidence, positions, tally
from kgml.rdf.paths import AnyStep, Path, Step


@dataclass(frozen=True, eq=False)
class Paths:
    """Paths of one length, in an order that doesn't depend on how the graph was loaded."""

    before: "Paths | None"  # None for the one empty path
    parent: Ints
    step: Ints  # positions in `steps`
    steps: tuple[Step | AnyStep, ...]

    @classmethod
    def root(cls) -> "Paths":
        """The one empty path."""
        return cls(None, np.zeros(1, int), np.zeros(1, int), ())

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, index: SupportsIndex) -> Path:
        if self.before is None:
            return ()
        return (*self.before[int(self.parent[index])], self.steps[self.step[index]])

    @cached_property
    def indices(self) -> dict[Path, int]:
        return {self[index]: index for index in range(len(self))}

    def then(self, step: Step | AnyStep) -> "Paths":
        """Each path, one step longer."""
        return Paths(self, np.arange(len(self)), np.zeros(len(self), int), (step,))

    def only(self, kept: Bools | Ints) -> "Paths":
        return Paths(self.before, self.parent[kept], self.step[kept], self.steps)

    @cached_property
    def depth(self) -> int:
        return 0 if self.before is None else self.before.depth + 1

    @cached_property
    def first(self) -> Ints:
        """For each path, the one of one step that it starts with."""
        if self.before is None or not self.before.depth:
            return np.arange(len(self))
        return self.before.first[self.parent]

    def ending(self, test: Callable[[Step | AnyStep], bool]) -> Bools:
        """For each path, whether its last step passes the test."""
        if self.before is None:
            return np.zeros(1, bool)
        return np.array([test(step) for step in self.steps], bool)[self.step]

    def ending_in(self, step: Step) -> Bools:
        return self.ending(lambda last: last == step)

    @cached_property
    def turning_back(self) -> Bools:
        """For each path, whether it goes forwards along a predicate and then back along it."""
        if self.before is None or not self.before.depth:
            return np.zeros(len(self), bool)
        back = {_predicate(step): i for i, step in enumerate(self.steps) if step.inverse}
        undoing = np.array(
            [-1 if s.inverse else back.get(_predicate(s), -1) for s in self.before.steps], int
        )
        return np.asarray(undoing[self.before.step[self.parent]] == self.step)

    @cached_property
    def by_any_predicate(self) -> Bools:
        return self.ending(lambda step: isinstance(step, AnyStep))


@dataclass(frozen=True, eq=False)
class Frontier:
    """Where the paths of one length lead.

    A *path node* is a (path, node) pair: a node, with a path by which some entity reaches it.
    """

    paths: Paths
    path: Ints  # by path node, sorted
    node: Ints  # by path node
    incoming: Matrix  # the links of the last step: path nodes one step earlier by these
    reach: Matrix  # entities by path nodes

    def find(self, path: Ints, node: Ints) -> Ints:
        """The path node of each path and node, or -1."""
        span = int(max(self.node.max(initial=0), node.max(initial=0))) + 1
        return positions(self.path * span + self.node, np.where(node < 0, -1, path * span + node))

    def keeping(self, kept: Bools) -> "Frontier":
        """The same paths, with only some of the path nodes."""
        ends = np.flatnonzero(kept)
        links = self.incoming[:, ends], self.reach[:, ends]
        return Frontier(self.paths, self.path[ends], self.node[ends], *links)

    @cached_property
    def links(self) -> Ints:
        """How many links of the last step lead to each path node."""
        return tally(self.incoming.indices, len(self.node))

    @cached_property
    def mean_reached(self) -> Floats:
        """For each path, how many nodes it reaches from an entity that has it."""
        nodes, paths = len(self.node), len(self.paths)
        has_path = self.reach @ incidence(np.arange(nodes), self.path, (nodes, paths))
        having = tally(has_path.indices, paths)
        return np.asarray(np.bincount(self.path, self.support, paths) / np.maximum(having, 1))

    @cached_property
    def support(self) -> Ints:
        """How many entities reach each path node."""
        return tally(self.reach.indices, len(self.node))


class Level(NamedTuple):
    """All that a walk reads at one depth."""

    frontier: Frontier
    types: tuple[Ints, Ints]  # pairs of path node and class


def _predicate(step: Step | AnyStep) -> str | None:
    return step.predicate if isinstance(step, Step) else None
