"""Learners. They see a feature table, never RDF."""

from copy import deepcopy
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgml.errors import KgmlError, did_you_mean

if TYPE_CHECKING:
    from kgml.learners.base import Learner

# Each name's module, class and options.
LEARNERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "tree": ("tree", "DecisionTree", {}),
    "bayes": ("bayes", "NaiveBayes", {}),
    "id3": ("tree", "DecisionTree", {"criterion": "gain", "pruning": "none"}),
    "c45": ("tree", "DecisionTree", {"criterion": "gain_ratio", "pruning": "error"}),
    "forest": ("forest", "RandomForest", {}),
    "logistic": ("scikit", "Logistic", {}),
    "svm": ("scikit", "SupportVectorMachine", {}),
    "mlp": ("scikit", "Perceptron", {}),
    "majority": ("tree", "DecisionTree", {"max_depth": 0}),
}


def make_learner(learner: "str | Learner", **options: Any) -> "Learner":
    """A new learner, from its name or as a copy, with the given options set."""
    made = _named(learner) if isinstance(learner, str) else deepcopy(learner)
    made.set_params(**options).check()
    return made


def _named(learner: str) -> "Learner":
    if learner not in LEARNERS:
        raise KgmlError(
            f"There is no learner {learner}.{did_you_mean(learner, LEARNERS)}"
            f" The learners: {', '.join(LEARNERS)}."
        )
    module, name, preset = LEARNERS[learner]
    made: Learner = getattr(import_module(f"{__name__}.{module}"), name)(**preset)
    return made
