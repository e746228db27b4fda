"""Each entity's best value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kgml._util.arrays import Floats, distinct
from kgml._util.progress import stage
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.messages import KgmlError, Note, command, option, warn
from kgml.models.applied import Applied
from kgml.models.learned import LearnedValues
from kgml.rdf.labels import Label
from kgml.sources import SourceLike
from kgml.tasks.entities import Entities
from kgml.values.explaining import Answer, Explainable


@dataclass(frozen=True, eq=False, repr=False)
class BestValues(Tabular, Explainable):
    """What `predict` returns for values: each entity's likeliest, with its own values hidden.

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
    applied = Applied(model, source)
    (part,) = applied.model.parts
    listed, ranker = applied.chosen(entities, of_class, sample), applied.ranker(part)
    applied.network = replace(applied.network, afresh=True)
    nodes, best = applied.nodes.find(listed), dict[int, tuple[Label, float]]()
    asked = distinct(nodes[nodes >= 0])
    with stage("Predicting"):
        for found in ranker.candidates(applied.network, asked[applied.applies(part, asked)]):
            probabilities = ranker.probabilities(found)
            standing = ranker.standing(found, probabilities)
            rows = np.flatnonzero(ranker.best(applied.network, found, probabilities, standing, 1))
            labels = (Label(iri, is_iri=True) for iri in applied.nodes.iris_of(found.value[rows]))
            answers = zip(labels, probabilities[rows].tolist(), strict=True)
            best.update(zip(found.entity[rows].tolist(), answers, strict=True))
    has_values = np.zeros(len(nodes), bool)
    has_values[nodes >= 0] = applied.have_values(part, nodes[nodes >= 0])
    if entities is None and has_values.any():
        order = np.argsort(has_values, stable=True)
        listed, nodes = [listed[i] for i in order.tolist()], nodes[order]
        fact = (
            f"The last {has_values.sum():,} of the {len(nodes):,} entities have values already."
            " Each was predicted with its own hidden."
        )
        warn(Note(fact, command("complete"), " gives only new triples."))
    own = [best.get(node, (Label(""), 0.0)) for node in nodes.tolist()]
    return BestValues(
        listed, [label for label, _ in own], np.array([chance for _, chance in own]), applied
    )
