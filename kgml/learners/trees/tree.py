"""Decision trees: one implementation, of which ID3, C4.5 and the majority class are settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.features.table import Kind, Table
from kgml.learners.base import Learner
from kgml.learners.trees import pruning, regression
from kgml.learners.trees.classic import ClassicSplitter
from kgml.learners.trees.entropy import Bits
from kgml.learners.trees.evidence import LabelCriterion
from kgml.learners.trees.growing import grow
from kgml.learners.trees.smoothing import SMOOTHING, smoothing_for
from kgml.learners.trees.splits import AnyOfSplitter, Split
from kgml.messages import KgmlError, learner_option, some_of
from kgml.models.numbers import NumberTree
from kgml.models.trees import Tree


@dataclass
class DecisionTree(Learner):
    """A decision tree.

    Args:
        criterion: "description" makes any-of branches whose conditions save more bits than they
            cost. "gain" (ID3) and "gain_ratio" (C4.5) make a branch for each value.
        pruning: "error" is C4.5's. "reduced_error" and "depth" hold some entities back, and prune
            or choose the depth on them. "none" keeps the whole tree.
        max_depth, max_leaves: Limits on its size. The most useful splits are made first. For a
            number, there are at most 24 leaves by default.
        min_leaf: The fewest entities in a branch: by default 2, 1 for "gain" and 6 for a number.
        confidence: C4.5's confidence factor; a smaller one prunes more.
        development: The share of the entities that "reduced_error" and "depth" hold back.
        class_weight: "balanced", or a weight for each label.
        smoothing: Imagined entities in each leaf, spread over the labels, for its probabilities.
            By default 4, and fewer where the leaves of many labels bear that out.
        seed: Draws the entities that are held back.
        penalty: Multiplies what a condition costs. Below 1, the tree takes conditions that may
            fit by chance.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.DecisionTree(max_leaves=2))
        >>> model.predictor.leaves
        2
    """

    criterion: str = "description"
    pruning: str = "error"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    confidence: float = 0.25
    development: float = 0.25
    class_weight: str | Mapping[Any, float] | None = None
    smoothing: float | None = None
    seed: int = 0
    penalty: float = 1.0

    @property
    def name(self) -> str:
        if self.max_depth == 0:
            return "majority"
        return {"gain": "id3", "gain_ratio": "c45"}.get(self.criterion, "tree")

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Tree:
        if self.pruning in ("reduced_error", "depth"):
            held = self.held_back(labels)
            rest = np.flatnonzero(~held)
            tree = self.grow(table.take(rest), labels[rest], label_names)
            truth = table.take(np.flatnonzero(held)).truth(tree.conditions)
            counts = tree.counts_of(tree.leaf_of(truth), labels[held], len(label_names))
            if self.pruning == "depth":
                return pruning.prune_to_best_depth(tree, counts)
            return pruning.prune_reduced_error(tree, counts)
        tree = self.grow(table, labels, label_names)
        if self.pruning == "error":
            return pruning.prune_by_error(tree, self.confidence)
        return pruning.cut_back(tree, [True] * len(tree.nodes))

    @property
    def learns_numbers(self) -> bool:
        return self.criterion == "description"

    def fit_numbers(self, table: Table, values: Floats, scale: str) -> NumberTree:
        self.check()
        if not self.learns_numbers:
            raise self.not_for_numbers()
        for_labels = {
            "class_weight": None,
            "smoothing": None,
            "confidence": DecisionTree.confidence,
        }
        if given := [name for name, usual in for_labels.items() if getattr(self, name) != usual]:
            raise KgmlError(learner_option(given[0]), " goes only with labels. Leave it out.")
        self.require_one_of("pruning", "error", "none")
        if self.max_depth == 0:
            table = Table.of([], len(table))
        min_leaf = self.min_leaf or regression.MIN_LEAF
        return regression.Regression(table, values, scale, min_leaf, self.penalty).tree(
            self.max_depth,
            self.max_leaves or regression.MAX_LEAVES,
            regression.MIN_SAVING * (self.pruning != "none"),
        )

    def grow(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Tree:
        """The tree before pruning, with its nodes in the order in which they were made."""
        self.check()
        min_leaf = self.min_leaf or (1 if self.criterion == "gain" else 2)
        weights = self._weights(labels, label_names)
        if self.max_depth == 0:
            table = Table.of([], len(table))
        best: Callable[[Histogram, int], Split | None]
        # In a branch for each value, even a rare value gets one.
        support = min_leaf if self.criterion == "description" else 1
        root = Histogram.of(table, Statistics.of_labels(labels, len(label_names)), support)
        if self.criterion == "description":
            # Candidates are ranked, and an any-of would rank a weak sign with a strong one.
            criterion = LabelCriterion(joins=Kind.CANDIDATE not in table.columns.kind)
            best = splitter = AnyOfSplitter(
                root.without_copies(), criterion, min_leaf, self.penalty
            )
            root, shortlist = splitter.root, None
        else:
            by_ratio = self.criterion == "gain_ratio"
            best = classic = ClassicSplitter(root, Bits(len(labels), weights), min_leaf, by_ratio)
            shortlist = classic.shortlist if by_ratio else None
        nodes = grow(root, best, support, self.max_depth, self.max_leaves, shortlist)
        # Other trees split until their leaves are pure, so that says nothing of new entities.
        is_strict = self.criterion == "description" and self.penalty >= 1
        usual = smoothing_for(nodes) if is_strict else SMOOTHING
        return Tree(
            nodes,
            (usual if self.smoothing is None else self.smoothing) / len(label_names),
            tuple(weights.tolist()) if self.class_weight else None,
        )

    def held_back(self, labels: Ints) -> Bools:
        """The development entities: the same share of each label."""
        order = np.lexsort((np.random.default_rng(self.seed).random(len(labels)), labels))
        held = np.zeros(len(labels), bool)
        held[order] = np.diff(np.floor(np.arange(len(labels) + 1) * self.development)) > 0
        return held

    def _weights(self, labels: Ints, label_names: Sequence[str]) -> Floats:
        counts = np.bincount(labels, minlength=len(label_names))
        if self.class_weight is None:
            return np.ones(len(label_names))
        if self.class_weight == "balanced":
            return len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)
        assert not isinstance(self.class_weight, str)
        given = {str(label): weight for label, weight in self.class_weight.items()}
        if unknown := sorted(set(given) - set(label_names)):
            raise KgmlError(
                learner_option("class_weight"),
                f" names {unknown[0]}, but the labels are {some_of(label_names, 10)}.",
            )
        return np.array([given.get(label, 1.0) for label in label_names], float)

    def check(self) -> None:
        self.require_one_of("criterion", "description", "gain", "gain_ratio")
        self.require_one_of("pruning", "error", "reduced_error", "depth", "none")
        self.require_integer("max_depth", least=0)
        self.require_integer("max_leaves", least=1)
        self.require_integer("min_leaf", least=1)
        self.require_between("penalty", 0, np.inf)
        self.require_between("confidence", 0, 1)
        self.require_between("development", 0, 1)
        if self.smoothing is not None:
            self.require_between("smoothing", 0, np.inf, or_equal=True)
        self.require_integer("seed", least=0, optional=False)
        if not isinstance(self.class_weight, Mapping):
            self.require_one_of("class_weight", None, "balanced")
        elif not all(isinstance(w, Real) and 0 < w < np.inf for w in self.class_weight.values()):
            raise KgmlError(
                learner_option("class_weight"), " must give each label a positive number."
            )
