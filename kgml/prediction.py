"""A model's answers for entities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

from kgml._util.arrays import Floats, Matrix
from kgml._util.progress import stage
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.export.model import Model
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.predictions import to_triples
from kgml.export.scope import entities_for
from kgml.export.values import ValuesModel
from kgml.models.alignment import checked_truth, open_for, requirements, tested_columns
from kgml.rdf.labels import Label, label_sizes
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.runs import one_run
from kgml.tasks.entities import Entities, require_one_choice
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
    def labels(self) -> list[Label]:
        return [self.model.labels[i] for i in self.probabilities.argmax(axis=1).tolist()]

    @cached_property
    def confidence(self) -> Floats:
        """The probability of each entity's label."""
        confidence: Floats = self.probabilities.max(axis=1)
        return confidence

    def to_triples(self) -> str:
        """Turtle: each entity's `kgml:prediction`, its probability, and the rule that fired."""
        return to_triples(self)

    @property
    def summary(self) -> str:
        entities = counted(len(self.entities), "entity", "entities")
        return f"Predictions for {entities}: {label_sizes(self.labels, self.model.names)}"

    def _columns(self) -> dict[str, Sequence[str] | Floats]:
        return {"entity": self.entities, "label": self.labels, "probability": self.confidence}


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
    """Label entities or, with a model of values, give each its best value.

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
    return Predictions(model, source, entities, truth)
