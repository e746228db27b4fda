"""The overfitting curve: accuracy on training and on held-back entities as a tree grows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.text import columns, visible, wrap
from kgml.features.table import Table
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError
from kgml.models.trees import Tree

_SHOWN_POINTS = 25
_ROOM = 100  # columns


class Point(NamedTuple):
    leaves: int
    training: float  # accuracy
    development: float


@dataclass(frozen=True, repr=False)
class Curve:
    """Of a tree of its own, grown on a part of the entities: never of the model."""

    learner: str
    points: tuple[Point, ...]  # from one leaf, and then after each split
    chosen: Point  # that tree after pruning, which may lift it off the curve
    trained_on: int
    held_back: int

    @property
    def caption(self) -> str:
        return (
            f"For this curve, the learner {self.learner} grew a separate tree on"
            f" {self.trained_on:,} entities, with {self.held_back:,} held back for development."
            " It is not the model, and may differ from it in size and accuracy."
        )

    def __repr__(self) -> str:
        every = -(-len(self.points) // _SHOWN_POINTS)
        rows = [("leaves", "training", "development", "")]
        for point in sorted({*self.points[::every], self.points[-1], self.chosen}):
            mark = "<- chosen by pruning" * (point == self.chosen)
            rows.append(
                (str(point.leaves), f"{point.training:.3f}", f"{point.development:.3f}", mark)
            )
        return "\n".join([*wrap(visible(self.caption), _ROOM), "", *columns(rows, ">>><")])


def overfitting_curve(
    learner: DecisionTree, table: Table, labels: Ints, label_names: Sequence[str]
) -> Curve:
    """Grow a tree without the learner's development entities, and score each stage on them."""
    held = learner.held_back(labels)
    if held.all() or not held.any():
        raise KgmlError(f"{len(labels)} entities are too few to hold some back for a curve.")
    training, development = table.take(np.flatnonzero(~held)), table.take(np.flatnonzero(held))

    def stages(tree: Tree) -> list[Point]:
        leaves = tree.leaf_of(development.truth(tree.conditions))
        other = tree.counts_of(leaves, labels[held], len(tree.nodes[0].counts))
        counts = np.array([[node.counts for node in tree.nodes], other])
        answer = tree.node_probabilities.argmax(axis=1)
        right = counts[:, np.arange(len(answer)), answer]
        totals = [np.append(1, right[:, 0])]
        # Children are numbered as they are made, so the first child dates a split.
        splits = [([c for _, c in n.branches], i) for i, n in enumerate(tree.nodes) if n.branches]
        for children, parent in sorted(splits):
            gained = right[:, children].sum(axis=1) - right[:, parent]
            totals.append(totals[-1] + np.append(len(children) - 1, gained))
        return [
            Point(leaves, trained / len(training), developed / len(development))
            for leaves, trained, developed in np.array(totals).tolist()
        ]

    by_use = replace(learner, max_leaves=learner.max_leaves or len(labels))  # see `grow`
    grown = by_use.grow(training, labels[~held], label_names)
    if learner.pruning in ("reduced_error", "depth"):  # these hold the same entities back
        kept = learner.fit(table, labels, label_names)
    else:
        kept = learner.fit(training, labels[~held], label_names)
    return Curve(
        learner.name, tuple(stages(grown)), stages(kept)[-1], len(training), len(development)
    )
