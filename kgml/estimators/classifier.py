"""Learning, predicting, saving and exporting, as a scikit-learn classifier."""

from dataclasses import asdict, replace
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from kgml._util.arrays import Floats
from kgml._util.checks import one_column
from kgml.estimators.base import labels_for
from kgml.estimators.predicting import Predicting
from kgml.estimators.regressor import GraphRegressor
from kgml.export.model import Model
from kgml.export.model_file import ModelLike, open_to_read
from kgml.export.text_model import TextModel
from kgml.export.values import ValuesModel
from kgml.learners import make_learner
from kgml.learners.recorded import recorded_learner, recorded_settings
from kgml.messages import KgmlError
from kgml.models.importances import importances
from kgml.rdf.labels import KnownLabels
from kgml.rdf.names import Names
from kgml.sources import SourceLike
from kgml.tasks.entities import entity_iris
from kgml.tasks.target import Number
from kgml.tasks.task import Task
from kgml.training import learn


class GraphClassifier(ClassifierMixin, Predicting):  # type: ignore[misc]
    """Learns a readable model of entities' labels from the triples around them.

    Its `X` is a list of entities. Once fitted, it prints, saves and exports itself as a `Model`.

    Args:
        source: What `open_source` takes or returns.
        learner: A name such as "tree" or "bayes", or an object such as `DecisionTree(max_depth=3)`.
        target: The predicate that the labels came from, which no feature may read.
        of_class: The class that the exported rules apply to.
        exclude, keep, depth, hierarchies, hypernyms, budget: As in `FeatureSettings`.

    Attributes:
        classes_: The labels, as they were given.
        model_: The `Model`.
        feature_names_: The conditions that it tests, in words.
        feature_importances_: How much each of those matters; they sum to 1.

    Raises:
        KgmlError: In `fit` and `predict`, if the source lacks most of the entities.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> entities, labels = kgml.instances(zoo, target="zoo:kind")
        >>> classifier = kgml.GraphClassifier(zoo, target="zoo:kind").fit(entities, labels)
        >>> classifier.predict(["zoo:heron", "zoo:stoat"]).tolist()
        ['bird', 'mammal']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the entities `X` and their labels `y`."""
        source, y = self._open(), y if hasattr(y, "shape") or y is None else list(y)
        entities = entity_iris(one_column(X, "entities"), source.names)
        labels, given = labels_for(entities, y, source), np.asarray(y).reshape(-1)
        if given.dtype.kind == "f" and (given % 1).any():
            raise KgmlError("The labels are fractions. To predict a number, use `GraphRegressor`.")
        # Sorted, as on the command line, so that the order of the entities changes nothing.
        ordered, own = zip(*sorted(zip(entities, labels, strict=True)), strict=True)
        task = Task(
            ordered, own, self.target and str(self.target), self.of_class and str(self.of_class)
        )
        model = learn(source, task, self.learner, self._settings(source))
        return self._hold(model, given[np.unique(labels, return_index=True)[1]])

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each entity."""
        best = self._predictions(X).batched.labels
        labels: NDArray[Any] = self.classes_[np.argsort(self._order)][best]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """Entities by `classes_`."""
        return self._predictions(X).probabilities[:, self._order]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of right labels. A loaded model's are text, and match `y` by their value."""
        found = self._predictions(X)
        known, true = (
            KnownLabels(found.model.labels, found.source.names),
            labels_for(found.entities, y, found.source),
        )
        right = [known.find(own) == given for own, given in zip(true, found.labels, strict=True)]
        return float(np.average(right, weights=sample_weight))

    @property
    def feature_importances_(self) -> Floats:
        found = importances(self._exported().predictor)
        if found is None:  # as scikit-learn's own do, so that `hasattr` tells
            raise AttributeError(
                f"A model of {self.model_.run.learner} has no feature_importances_."
            )
        return found

    def _hold(self, model: Model, given: NDArray[Any]) -> Self:
        """`given` has the user's own value for each of the model's labels, which are text."""
        self.model_, self._order = model, np.argsort(given)
        self.classes_ = given[self._order]
        return self


@overload
def load_model(path: ModelLike, source: "SourceLike") -> GraphClassifier | GraphRegressor: ...
@overload
def load_model(
    path: ModelLike, source: None = None
) -> GraphClassifier | GraphRegressor | ValuesModel | TextModel: ...
def load_model(
    path: ModelLike, source: "SourceLike | None" = None
) -> GraphClassifier | GraphRegressor | ValuesModel | TextModel:
    """A saved model as a fitted estimator, with the options that it was learned with.

    A model of values comes back as `learn` returned it.

    Args:
        path: The file of a saved model, or a `Model`.
        source: What `open_source` takes or returns. It is needed to predict, but not to export.

    Raises:
        KgmlError: If the file is damaged or in a newer format, or the source lacks a column.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> model.save("kinds.ttl")
        >>> kgml.load_model("kinds.ttl", zoo).predict(["zoo:heron"]).tolist()
        ['bird']
    """
    model = open_to_read(path)
    if isinstance(model, TextModel):
        if source is not None:
            raise KgmlError("A model of text holds no source. Give it to `kgml.extract`.")
        return model
    if isinstance(model, ValuesModel):
        if source is not None:
            raise KgmlError("A model of values holds no source. Give it to `kgml.predict`.")
        return model
    estimator: GraphClassifier | GraphRegressor
    if isinstance(model.target, Number):
        estimator = GraphRegressor(source, target=model.target.predicate, of_class=model.of_class)
        estimator.model_ = model
    else:
        estimator = GraphClassifier(source, target=model.target.predicate, of_class=model.of_class)
        estimator._hold(model, np.array(model.labels, object))
    opened = estimator._own_source()
    settings = recorded_settings(model, opened.names if opened else Names())
    own = [name for name in settings.exclude if name != model.target.predicate]  # `fit` adds that
    settings = replace(settings, exclude=own)
    learner, name = recorded_learner(model), model.run.learner
    return estimator.set_params(
        learner=name if learner == make_learner(name) else learner, **asdict(settings)
    )
