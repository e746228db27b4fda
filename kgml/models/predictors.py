"""The kinds of predictor.

Each has `conditions`, the distinct ones that it tests, and `probabilities`, which turns a matrix of
entities by those conditions into one of entities by labels. The first greatest is the label.
"""

from dataclasses import dataclass
from typing import Any, assert_never

import numpy as np

from kgml._util.arrays import Floats, Matrix, as_input, softmax
from kgml.conditions import Atom
from kgml.models.trees import Forest, Tree
from kgml.models.weighted_sum import WeightedSum


@dataclass(frozen=True, eq=False)
class Opaque:
    """A fitted scikit-learn classifier, which has no form as triples."""

    conditions: tuple[Atom, ...]
    estimator: Any
    label_count: int

    def probabilities(self, truth: Matrix) -> Floats:
        probabilities = np.zeros((truth.shape[0], self.label_count))
        if truth.shape[0]:
            probabilities[:, self.estimator.classes_] = self._of_known_labels(as_input(truth))
        return probabilities

    def _of_known_labels(self, features: Matrix) -> Floats:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(features))
        scores = self.estimator.decision_function(features)
        return softmax(scores if scores.ndim == 2 else np.column_stack([-scores, scores]))


Predictor = Tree | Forest | WeightedSum | Opaque


def as_tree(predictor: Predictor) -> Tree | None:
    """For all that only a single tree has, such as leaves and a picture."""
    match predictor:
        case Tree():
            return predictor
        case Forest() | WeightedSum() | Opaque():
            return None
        case _:
            assert_never(predictor)
