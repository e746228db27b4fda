"""A model's answers for entities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np

from kgml._util.arrays import Floats, Matrix
from kgml._util.progress import stage
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.export.model import Model
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.predictions import to_triples
from kgml.export.scope import entities_for
from kgml.export.values import ValuesModel
from kgml.messages import KgmlError
from kgml.models.alignment import checked_truth, open_for, requirements, tested_columns
from kgml.models.answers import Answers
from kgml.models.estimates import describe_interval
from kgml.models.numbers import COVERAGE, Interval, Regressor
from kgml.rdf.amounts import rounded
from kgml.rdf.labels import Label, label_sizes
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.runs import one_run
from kgml.tasks.entities import Entities, require_one_choice
from kgml.tasks.target import Number
from kgml.truth.medians import medians_of
from kgml.values.best import BestValues, best_values


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Tabular):
    """What `predict` returns. `to_frame` gives each entity's label and its probability."""

    model: Model
    source: Source  # as the model read it
    entities: Sequence[str]
    truth: Matrix  # entities by the model's conditions

    @cached_property
    def probabilities(self) -> Floats:
        """Entities by `model.labels`."""
        return self.model.predictor.probabilities(self.truth)

    @cached_property
    def batched(self) -> Answers:
        """The same a batch at a time, for when there are many labels."""
        return Answers(self.model.predictor, self.truth, len(self.model.labels))

    @cached_property
    def labels(self) -> list[Label]:
        return list(map(self.model.labels.__getitem__, self.batched.labels.tolist()))

    @cached_property
    def confidence(self) -> Floats:
        """The probability of each entity's label."""
        return self.batched.confidence

    def to_triples(self) -> str:
        """Turtle: each entity's `kgml:prediction`, its probability, and the rule that fired."""
        return to_triples(self)

    @property
    def summary(self) -> str:
        entities = counted(len(self.entities), "entity", "entities")
        return f"Predictions for {entities}: {label_sizes(self.labels, self.model.names)}"

    def _columns(self) -> dict[str, Sequence[str] | Floats]:
        return {"entity": self.entities, "label": self.labels, "probability": self.confidence}


@dataclass(frozen=True, eq=False, repr=False)
class NumberPredictions(Predictions):
    """What `predict` returns for a number. `to_frame` gives each entity's value and 80% interval.

    In `values`, `low` and `high`, a date is in years. `labels` has the values as text.
    """

    numbers: Floats  # entities by the model's medians

    @property
    def target(self) -> Number:
        assert isinstance(self.model.target, Number)
        return self.model.target

    @cached_property
    def unrounded(self) -> Floats:
        """Entities by value, low and high."""
        assert isinstance(self.model.predictor, Regressor)
        return self.model.predictor.answers(self.truth, self.numbers)

    @cached_property
    def values(self) -> Floats:
        return rounded(self.unrounded[:, 0], self.target.datatype)

    @cached_property
    def low(self) -> Floats:
        return rounded(self.unrounded[:, 1], self.target.datatype)

    @cached_property
    def high(self) -> Floats:
        return rounded(self.unrounded[:, 2], self.target.datatype)

    @cached_property
    def intervals(self) -> list[str]:
        """In words."""
        ends = zip(self.values.tolist(), self.low.tolist(), self.high.tolist(), strict=True)
        return [describe_interval(Interval(*each), self.target) for each in ends]

    @cached_property
    def labels(self) -> list[Label]:
        return list(map(self.target.answer, self.values.tolist()))

    @cached_property
    def probabilities(self) -> Floats:
        raise KgmlError("A number has no probabilities. Read its `low` and `high`.")

    @cached_property
    def confidence(self) -> Floats:
        """The probability that each entity's value is in its interval."""
        return np.full(len(self.entities), COVERAGE)

    def to_triples(self) -> str:
        """Turtle: each entity's `kgml:prediction`, its interval, and the rule that fired."""
        return to_triples(self, ends=zip(self.low.tolist(), self.high.tolist(), strict=True))

    @property
    def summary(self) -> str:
        entities = counted(len(self.entities), "entity", "entities")
        return f"Predictions for {entities}: a {self.target.noun} each, with an 80% interval"

    def _columns(self) -> dict[str, Any]:
        ends = {"value": self.values, "low": self.low, "high": self.high}
        return {"entity": self.entities} | {k: self.target.shown(v) for k, v in ends.items()}


@overload
def predict(
    model: Model,
    source: SourceLike,
    entities: Entities | None = ...,
    *,
    of_class: str | None = ...,
    sample: int | None = ...,
) -> Predictions: ...
@overload
def predict(
    model: ModelLike,
    source: SourceLike,
    entities: Entities | None = ...,
    *,
    of_class: str | None = ...,
    sample: int | None = ...,
) -> Predictions | BestValues: ...
@one_run()
def predict(
    model: ModelLike,
    source: SourceLike,
    entities: Entities | None = None,
    *,
    of_class: str | None = None,
    sample: int | None = None,
) -> Predictions | BestValues:
    """Give each entity a label, a number with its interval, or its best value.

    An entity's own values are hidden from it, and of a class or a graph those with none come first.

    Args:
        model: A `Model`, a fitted `GraphClassifier`, or the file of a saved model.
        source: What `open_source` takes or returns.
        entities: IRIs or prefixed names, or a file that lists them.
        of_class: In place of `entities`, the members of a class. With neither, they are a table's
            rows, or else the members of the class that the model was learned for.
        sample: The most entities to take.

    Raises:
        KgmlError: If the source lacks most of the entities, or a column or hierarchy that the
            model needs, or has values or predicates that it can't read.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> kgml.predict(model, zoo, ["zoo:heron", "zoo:stoat"]).labels
        ['bird', 'mammal']
    """
    require_one_choice(entities, of_class)
    model = open_any_model(model)
    if isinstance(model, ValuesModel):
        return best_values(model, source, entities, of_class, sample)
    source = open_for(model, source, tested_columns(model))
    entities = entities_for(model, source, entities, of_class, sample)
    with stage("Predicting"):
        truth = checked_truth(model.predictor.conditions, requirements(model), source, entities)
        if isinstance(model.predictor, Regressor):
            numbers = medians_of(model.predictor.medians, source, entities)
            return NumberPredictions(model, source, entities, truth, numbers)
    return Predictions(model, source, entities, truth)
