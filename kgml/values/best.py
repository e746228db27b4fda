"""Each entity's best value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgml._util.arrays import Floats, distinct
from kgml._util.progress import stage
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.messages import KgmlError, command, option
from kgml.models.learned import LearnedValues
from kgml.models.values import Applied
from kgml.rdf.labels import Label
from kgml.sources import SourceLike
from kgml.tasks.entities import Entities
from kgml.values.explaining import Answer, Explainable


@dataclass(frozen=True, eq=False, repr=False)
class BestValues(Tabular, Explainable):
    """What `predict` returns for values: the likeliest one that each entity lacks.

    The label is empty where the predicate does not apply, or where there is no candidate.
    """

    entities: Sequence[str]
    labels: list[Label]
    confidence: Floats
    applied: Applied

    def answers(self) -> list[Answer]:
        rows = zip(self.entities, self.labels, self.confidence.tolist(), strict=True)
        return [Answer(0, *row) for row in rows]

    @property
    def summary(self) -> str:
        entities = counted(len(self.entities), "entity", "entities")
        return f"Best values for {sum(map(bool, self.labels)):,} of {entities}"

    def _columns(self) -> dict[str, Sequence[str] | Floats]:
        return {"entity": self.entities, "label": self.labels, "probability": self.confidence}


def best_values(
    model: LearnedValues,
    source: SourceLike,
    entities: Entities | None,
    of_class: str | None,
    sample: int | None,
) -> BestValues:
    if len(model.parts) > 1:
        raise KgmlError(
            "The model is for several predicates, so an entity has no one best value. Use ",
            command("complete"),
            " with ",
            option("best", 1),
            ".",
        )
    applied, (part,) = Applied(model, source), model.parts
    listed, ranker = applied.chosen(entities, of_class, sample), applied.ranker(part)
    nodes, best = applied.nodes.find(listed), dict[int, tuple[Label, float]]()
    asked = distinct(nodes[nodes >= 0])
    with stage("Predicting"):
        for found in ranker.candidates(applied.network, asked[applied.applies(part, asked)]):
            probabilities = ranker.probabilities(found)
            rows = np.flatnonzero(ranker.best(applied.network, found, probabilities, 1))
            labels = (Label(iri, is_iri=True) for iri in applied.nodes.iris_of(found.value[rows]))
            answers = zip(labels, probabilities[rows].tolist(), strict=True)
            best.update(zip(found.entity[rows].tolist(), answers, strict=True))
    own = [best.get(node, (Label(""), 0.0)) for node in nodes.tolist()]
    return BestValues(
        listed, [label for label, _ in own], np.array([chance for _, chance in own]), applied
    )
