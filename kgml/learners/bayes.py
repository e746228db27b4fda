"""Naive Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgml.arrays import Ints
from kgml.features.table import Table
from kgml.learners.base import Learner
from kgml.model import WeightedSum


@dataclass
class NaiveBayes(Learner):
    smoothing: float = 1.0

    @property
    def name(self) -> str:
        return "bayes"

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> WeightedSum:
        cuts = table.binned()
        members = np.eye(len(label_names))[labels]
        sizes = members.sum(axis=0)
        true = (table.passing(cuts).T @ members + self.smoothing) / (sizes + 2 * self.smoothing)
        intercepts = np.log((sizes + 1) / (sizes + 1).sum()) + np.log1p(-true).sum(axis=0)
        conditions = tuple(map(table.columns.condition, cuts))
        return WeightedSum(conditions, np.log(true) - np.log1p(-true), intercepts)
