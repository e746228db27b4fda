"""Learners. They see a feature table, never RDF."""

from collections.abc import Mapping
from copy import deepcopy
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from kgml.messages import KgmlError, did_you_mean, learner_option

if TYPE_CHECKING:
    from kgml.learners.base import Learner

T = TypeVar("T")

# Each name's module, class and options.
LEARNERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "tree": ("trees.tree", "DecisionTree", {}),
    "bayes": ("bayes.naive_bayes", "NaiveBayes", {}),
    "id3": ("trees.tree", "DecisionTree", {"criterion": "gain", "pruning": "none"}),
    "c45": ("trees.tree", "DecisionTree", {"criterion": "gain_ratio", "pruning": "error"}),
    "forest": ("trees.forest", "RandomForest", {}),
    "boosted": ("trees.boosting", "BoostedTrees", {}),
    "logistic": ("scikit", "Logistic", {}),
    "linear": ("numbers.linear", "LinearRegression", {}),
    "svm": ("scikit", "SupportVectorMachine", {}),
    "mlp": ("scikit", "Perceptron", {}),
    "majority": ("trees.tree", "DecisionTree", {"max_depth": 0}),
}


def make_learner(learner: "str | Learner", **options: Any) -> "Learner":
    """A new learner, from its name or as a copy, with the given options set."""
    from kgml.learners.base import Learner  # which imports numpy, and so not for `kgml --help`

    if not isinstance(learner, str | Learner):
        raise KgmlError(
            f"A learner is a name such as 'tree', or an object such as kgml.DecisionTree(), not a"
            f" {type(learner).__name__}."
        )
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


def share_options(
    learners: Mapping[str, "Learner"], options: Mapping[str, T]
) -> dict[str, dict[str, T]]:
    """For each named learner, those of the options that it has. The majority class takes none."""
    has = {name: () if name == "majority" else each.get_params() for name, each in learners.items()}
    known = sorted(set[str]().union(*has.values()))
    if unknown := sorted(options.keys() - known):
        raise KgmlError(
            learner_option(unknown[0]),
            f" is not an option of {' or '.join(learners)}."
            f"{did_you_mean(unknown[0], known)} The options: {', '.join(known) or 'none'}.",
        )
    return {name: {o: value for o, value in options.items() if o in has[name]} for name in learners}


def with_options_it_has(learner: "str | Learner", options: Mapping[str, Any]) -> "Learner":
    has = make_learner(learner).get_params()
    return make_learner(learner, **{name: options[name] for name in has if name in options})
