"""Learning a number or a date, as a scikit-learn regressor."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from kgml._util.arrays import Floats
from kgml._util.checks import one_column
from kgml.estimators.base import present_entities
from kgml.estimators.predicting import Predicting
from kgml.messages import KgmlError, some_of
from kgml.prediction import NumberPredictions
from kgml.rdf.amounts import DAY, DOUBLE, as_amounts, values_on
from kgml.rdf.literals import DATE, NUMBER, measure
from kgml.rdf.terms import Term
from kgml.tasks.numbers import number_task, number_term, stated_values
from kgml.tasks.target import Number
from kgml.training import learn

_IN_YEARS = "dates_in_years"  # among the model's settings, so that a saved model answers alike


class GraphRegressor(RegressorMixin, Predicting):  # type: ignore[misc]
    """Learns a readable model of entities' numbers or dates from the triples around them.

    Its `X` is a list of entities. Once fitted, it prints, saves and exports itself as a `Model`.

    Args:
        source: What `open_source` takes or returns.
        learner: "tree", "forest" or "linear", or an object such as `DecisionTree(max_depth=3)`.
        target: The predicate that the values came from. No feature reads it, unless `keep` names
            it: then the neighbours' values count, held-out ones too, but never the entity's own.
        of_class: The class that the exported rules apply to.
        exclude, keep, depth, hierarchies, hypernyms, budget: As in `FeatureSettings`.

    Attributes:
        model_: The `Model`.
        feature_names_: The conditions that it tests, in words.

    Raises:
        KgmlError: If a value is no number or date, or the source lacks most of the entities.

    Example:
        >>> import kgml
        >>> lives = kgml.example("lives")
        >>> task = kgml.make_task(lives, target="lives:born")
        >>> regressor = kgml.GraphRegressor(lives, target="lives:born")
        >>> regressor.fit(task.entities, task.values).score(task.entities, task.values) > 0.5
        True
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the entities `X` and their numbers or dates `y`."""
        source = self._open()
        entities, terms = present_entities(X, source), _terms(y)
        if not entities or len(entities) != len(terms):
            raise KgmlError(
                f"There are {len(entities)} entities and {len(terms)} values."
                " Give some entities, and one value for each."
            )
        predicate, of_class = self._expand(self.target, source), self._expand(self.of_class, source)
        task = number_task(
            list(zip(entities, terms, strict=True)), predicate, source.names, of_class
        )
        if task.target.scale == NUMBER:  # scikit-learn's regressors round no answer
            task = replace(task, target=Number(DOUBLE, predicate))
            # The graph's own values keep their unit, and so can follow other numbers in it.
            if predicate and (stated := stated_values(source, list(task.entities), predicate)):
                task = task.in_unit_of(stated)
        model = learn(source, task, self.learner, self._settings(source))
        if task.target.scale == DATE and isinstance(_listed(y)[0], int | float):
            run = replace(model.run, settings={**model.run.settings, _IN_YEARS: True})
            model = replace(model, run=run)
        self.model_ = model
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The number of each entity. Dates come back as `datetime64`, unless they were years."""
        return self._shown(self._numbers(X).values)

    def predict_interval(self, X: Any) -> NDArray[Any]:
        """For each entity, the low and the high end of its 80% interval."""
        found = self._numbers(X)
        return np.column_stack([self._shown(found.low), self._shown(found.high)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², with dates as years."""
        from sklearn.metrics import r2_score

        terms = _terms(y)
        true = np.fmax(values_on(terms, NUMBER), as_amounts(values_on(terms, DATE), DATE))
        return float(r2_score(true, self._numbers(X).values, sample_weight=sample_weight))

    def _numbers(self, X: Any) -> NumberPredictions:
        found = self._predictions(X)
        assert isinstance(found, NumberPredictions)
        return found

    def _shown(self, amounts: Floats) -> NDArray[Any]:
        model = self._exported()
        assert isinstance(model.target, Number)
        if model.target.scale != DATE or model.run.settings.get(_IN_YEARS):
            return amounts
        return np.array(list(map(Number(DAY).text, amounts.tolist())), "datetime64[D]")


def _listed(y: Any) -> list[Any]:
    given = np.asarray(y if hasattr(y, "shape") or y is None else list(y))
    given = given.astype("datetime64[D]").astype(str) if given.dtype.kind == "M" else given
    return list(one_column(given, "values").tolist())


def _terms(y: Any) -> list[Term]:
    terms = [number_term(str(each)) for each in _listed(y)]
    if odd := [term for term in terms if not measure(term)]:
        raise KgmlError(f"These values are no number or date: {some_of(odd)}. Leave them out.")
    return terms
