"""Learning, predicting, saving and exporting, as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from kgml.arrays import Floats
from kgml.errors import KgmlError
from kgml.estimators.base import LIST_SETTINGS, OnGraph, entity_iris, label_texts, one_column
from kgml.features.settings import FeatureSettings
from kgml.files import FilePath
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.model import Model
from kgml.sources.base import Source
from kgml.task import Task
from kgml.training import Predictions, learn, predict

if TYPE_CHECKING:
    from kgml.explanation import Explanation


class GraphClassifier(ClassifierMixin, OnGraph):  # type: ignore[misc]
    """Learns a readable model of entities' labels from the triples around them.

    source: what `open_source` returns or takes.
    learner: a name such as "tree" or "bayes", or an object such as `DecisionTree(max_depth=3)`.
    target: the predicate that the labels came from, which no feature of an entity may read.
    of_class: the class that the exported rules apply to.
    The others are those of `FeatureSettings`.

    After `fit`, `classes_` holds the labels as they were given, and `model_` the model.
    """

    def __init__(
        self,
        source: Any,
        learner: str | Learner = "tree",
        *,
        target: str | None = None,
        of_class: str | None = None,
        exclude: Sequence[str] = (),
        keep: Sequence[str] = (),
        depth: int = 2,
        hierarchies: Sequence[str] = (),
        hypernyms: bool = False,
        budget: int | None = None,
    ) -> None:
        self.source = source
        self.learner = learner
        self.target = target
        self.of_class = of_class
        self.exclude = exclude
        self.keep = keep
        self.depth = depth
        self.hierarchies = hierarchies
        self.hypernyms = hypernyms
        self.budget = budget

    def set_params(self, **params: Any) -> Self:
        """Takes `learner__max_depth` and the like, even where the learner is given by name."""
        nested = [name for name in params if name.startswith("learner__")]
        if options := {name.removeprefix("learner__"): params.pop(name) for name in nested}:
            params["learner"] = make_learner(params.get("learner", self.learner), **options)
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        source, given = self._open(), one_column(y, "labels")
        if given.dtype.kind == "f" and (given % 1).any():
            raise KgmlError(
                "The labels are fractions. To predict a number, put `GraphFeatures` before a"
                " regressor in a Pipeline."
            )
        entities = entity_iris(X, source, check=True)
        labels = label_texts(given, entities, source)
        # Sorted, as on the command line, so that the order of the entities changes nothing.
        entities, ordered = map(list, zip(*sorted(zip(entities, labels, strict=True)), strict=True))
        target, of_class = self._expand(self.target, source), self._expand(self.of_class, source)
        task = Task(tuple(entities), tuple(ordered), target, of_class)
        model = learn(source, task, self.learner, self._settings())
        return self._hold(model, given[np.unique(labels, return_index=True)[1]])

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._predictions(X).probabilities.argmax(axis=1)
        labels: NDArray[Any] = self.classes_[np.argsort(self._order)][best]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """Entities by `classes_`."""
        return self._predictions(X).probabilities[:, self._order]

    def explain(self, X: Any) -> "list[Explanation]":
        """For each entity, the conditions that decided, and the triples that made them true."""
        from kgml.explanation import explain

        return explain(self._predictions(X), self._tested())

    def save(self, path: FilePath) -> None:
        """Write the model as Turtle, which `load_model` and the command line read."""
        from kgml.export.model_file import save_model

        save_model(self._model(), path)

    def to_text(self) -> str:
        from kgml.export.text import to_text

        return to_text(self._model())

    def to_dot(self) -> str:
        from kgml.export.dot import to_dot

        return to_dot(self._model())

    def to_svg(self) -> str:
        from kgml.export.svg import to_svg

        return to_svg(self._model())

    def to_sparql(self, entities: Any = None) -> str:
        from kgml.export.sparql import to_sparql

        return to_sparql(self._model(), self._listed(entities))

    def to_shacl(self, entities: Any = None) -> str:
        from kgml.export.shacl import to_shacl

        return to_shacl(self._model(), self._listed(entities))

    def to_owl(self, entities: Any = None, syntax: str = "turtle") -> str:
        """With entities, also the closure that lets a reasoner place them."""
        from kgml.export.owl import to_owl

        source = None if entities is None else self._tested()
        return to_owl(self._model(), source, self._listed(entities), syntax)

    def __str__(self) -> str:
        return self.to_text() if hasattr(self, "model_") else repr(self)

    def _repr_html_(self) -> str | None:
        from kgml.report import model_html

        return model_html(self.model_) if hasattr(self, "model_") else None

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Jupyter asks this first, and scikit-learn's would draw the parameters."""
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": self.to_text(), "text/html": self._repr_html_()}

    def _hold(self, model: Model, given: NDArray[Any]) -> Self:
        """`given` has the user's own value for each of the model's labels, which are text."""
        self.model_, self._order = model, np.argsort(given)
        self.classes_ = given[self._order]
        return self

    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _tested(self) -> Source:
        return self._open(self._model().predictor.conditions)

    def _listed(self, entities: Any) -> list[str] | None:
        if entities is None:
            return None
        return entity_iris(entities, self._model() if self.source is None else self._tested())

    def _predictions(self, X: Any) -> Predictions:
        source = self._tested()
        return predict(self.model_, source, entity_iris(X, source))


def load_model(path: FilePath, source: Any = None) -> GraphClassifier:
    """A saved model as a fitted classifier. It needs a source to predict, but not to export."""
    from kgml.export.model_file import read_model

    model = read_model(path)
    known = {option.name for option in fields(FeatureSettings)}
    settings: dict[str, Any] = {
        name: str(value).split() if name in LIST_SETTINGS else value
        for name, value in model.run.settings.items()
        if name in known
    }
    classifier = GraphClassifier(source, model.run.learner, target=model.run.target, **settings)
    classifier._hold(model, np.array(model.labels, object))
    if source is not None:
        classifier._tested()
    return classifier
