"""Why a model gave its answers, and which of them to doubt."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgml.conditions import AtLeast, Condition
from kgml.errors import KgmlError
from kgml.explanation.reasons import Evidence, deciding, weightiest
from kgml.explanation.triples import supporting_triples
from kgml.features.truth import language_of
from kgml.graph.triples import Triple
from kgml.names import Names
from kgml.progress import track
from kgml.sources.base import Source
from kgml.sources.matching import conform
from kgml.training import Predictions
from kgml.wording import describe

__all__ = ["Evidence", "Explanation", "Reason", "explain", "least_certain", "weightiest"]

_LONGEST_TERM = 200  # characters; an abstract would bury the other reasons


class Reason(NamedTuple):
    condition: Condition
    holds: bool
    weight: float | None  # log odds against the runner-up; for a forest, probability gained
    triples: tuple[Triple, ...]  # that make the condition true


@dataclass(frozen=True)
class Explanation:
    entity: str
    label: str
    probability: float
    reasons: tuple[Reason, ...]  # a tree's path from the root, or else the weightiest first

    def lines(self, names: Names) -> list[str]:
        """The reasons in words, with their triples indented below them."""

        def show(term: str) -> str:
            text = names.show(term)
            return text if len(text) <= _LONGEST_TERM else text[:_LONGEST_TERM] + "..."

        lines = []
        for condition, holds, weight, triples in self.reasons:
            weighed = "" if weight is None else f"{weight:+.3g} "
            lines.append(f"{weighed}{'yes' if holds else 'no'}: {describe(condition, names)}")
            lines += ["  " + " ".join(map(show, triple)) for triple in triples]
        return lines or ["no condition speaks for this label; it is the model's default"]


def explain(predictions: Predictions, source: Source, most: int = 5) -> list[Explanation]:
    """For each entity, a tree's whole path, or the `most` weightiest reasons of another model."""
    if most < 1:
        raise KgmlError(f"An explanation needs at least one reason, not {most}.")
    entities, predictor = predictions.entities, predictions.model.predictor
    decided = deciding(predictor, predictions.truth, most)
    true_of = defaultdict(list)
    for entity, steps in zip(entities, decided, strict=True):
        for condition, holds, _ in steps:
            if holds and isinstance(condition, AtLeast):
                true_of[condition].append(entity)
    source = conform(source, predictor.conditions)  # as `predict` read it
    language = language_of(predictor.conditions, source)
    triples: dict[Condition, dict[str, tuple[Triple, ...]]] = {
        condition: supporting_triples(condition, source, asked, language)
        for condition, asked in track(true_of.items(), "Explaining", len(true_of))
    }

    def reasons(entity: str, steps: Iterable[tuple[Condition, bool, float | None]]) -> list[Reason]:
        return [
            Reason(condition, holds, weight, triples[condition].get(entity, ()) if holds else ())
            for condition, holds, weight in steps
        ]

    answers = zip(predictions.labels, predictions.confidence.tolist(), strict=True)
    return [
        Explanation(entity, label, probability, tuple(reasons(entity, steps)))
        for entity, steps, (label, probability) in zip(entities, decided, answers, strict=True)
    ]


def least_certain(predictions: Predictions) -> Predictions:
    """The same predictions, the least probable first: the entities most worth labelling."""
    by_iri = sorted(range(len(predictions.entities)), key=predictions.entities.__getitem__)
    order = np.array(by_iri, np.int64)[np.argsort(predictions.confidence[by_iri], stable=True)]
    entities = [predictions.entities[row] for row in order.tolist()]
    return Predictions(predictions.model, entities, predictions.truth[order])
