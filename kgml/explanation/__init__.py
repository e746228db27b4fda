"""Why a model gave its answers, and which of them to doubt."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Protocol

import numpy as np

from kgml._util.progress import track
from kgml.conditions import Atom, Condition
from kgml.explanation.numbers import number_explanations
from kgml.explanation.triples import supporting_triples
from kgml.export.model_file import ModelLike, open_model
from kgml.messages import KgmlError
from kgml.models.alignment import open_for
from kgml.models.evidence import Evidence, deciding, evidence_for_labels
from kgml.models.explanations import Explanation, Reason
from kgml.prediction import NumberPredictions, Predictions
from kgml.rdf.graph import Triple
from kgml.rdf.labels import Label
from kgml.sources import SourceLike
from kgml.sources.runs import one_run
from kgml.sources.titles import titled
from kgml.truth import language_of
from kgml.values.explaining import Explainable, explanations


class HasPredictions(Protocol):
    """Such as what `complete` returns for a number."""

    @property
    def predictions(self) -> Predictions: ...


@one_run()
def explain(
    predictions: "Predictions | Explainable | HasPredictions",
    source: "SourceLike | None" = None,
    most: int = 5,
) -> list[Explanation]:
    """Why each entity got its label or each value was suggested, with the triples behind it.

    Args:
        predictions: What `predict` or `complete` returned.
        source: Where to find the triples; by default, the source of the predictions.
        most: How many of the weightiest reasons to give. A tree of labels gives its whole way to
            the leaf.

    Raises:
        KgmlError: If the model is of svm or mlp, which give no reasons.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> print(kgml.explain(kgml.predict(model, zoo, ["zoo:heron"]))[0])
        zoo:heron is bird (78%)
          zoo:breathes is zoo:air
            zoo:heron zoo:breathes zoo:air
          zoo:coat is zoo:feathers
            zoo:heron zoo:coat zoo:feathers
    """
    predictions = getattr(predictions, "predictions", predictions)
    if not isinstance(predictions, Predictions | Explainable):
        raise KgmlError(
            "Give what `kgml.predict` or `kgml.complete` returns, or call an estimator's `explain`."
        )
    if most < 1:
        raise KgmlError(f"An explanation needs at least one reason, not {most}.")
    if isinstance(predictions, Explainable):
        return explanations(predictions, source, most)
    source = predictions.source if source is None else open_for(predictions.model, source)
    if isinstance(predictions, NumberPredictions):
        return number_explanations(predictions, source, most)
    entities, predictor = predictions.entities, predictions.model.predictor
    decided = deciding(predictor, predictions.truth, most)
    true_of = defaultdict(list)
    for entity, steps in zip(entities, decided, strict=True):
        for condition, holds, _ in steps:
            if holds and isinstance(condition, Atom):
                true_of[condition].append(entity)
    language = language_of(predictor.conditions, source)
    triples: dict[Condition, dict[str, tuple[Triple, ...]]] = {
        condition: supporting_triples(condition, source, asked, language)
        for condition, asked in track(true_of.items(), "Explaining", len(true_of))
    }

    stated = (triple for own in triples.values() for triple in chain(*own.values()))
    names = titled(source, chain(entities, *stated), predictions.model.names)

    def reasons(entity: str, steps: Iterable[tuple[Condition, bool, float | None]]) -> list[Reason]:
        return [
            Reason(condition, holds, weight, triples[condition].get(entity, ()) if holds else ())
            for condition, holds, weight in steps
        ]

    answers = zip(predictions.labels, predictions.confidence.tolist(), strict=True)
    return [
        Explanation(entity, label, probability, tuple(reasons(entity, steps)), names)
        for entity, steps, (label, probability) in zip(entities, decided, answers, strict=True)
    ]


@one_run()
def least_certain(predictions: Predictions) -> Predictions:
    """The same predictions, the least probable first: the entities most worth labelling.

    For a number, the widest interval comes first.

    Args:
        predictions: What `predict` returned.

    Raises:
        KgmlError: If they are of values.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> doubtful = kgml.least_certain(kgml.predict(model, zoo, of_class="zoo:Visitor"))
        >>> bool(doubtful.confidence[0] <= doubtful.confidence[1])
        True
    """
    if not isinstance(predictions, Predictions):
        raise KgmlError("Give what `kgml.predict` returns for classes or a number.")
    by_iri = sorted(range(len(predictions.entities)), key=predictions.entities.__getitem__)
    found = predictions
    sureness = found.low - found.high if isinstance(found, NumberPredictions) else found.confidence
    order = np.array(by_iri, np.int64)[np.argsort(sureness[by_iri], stable=True)]
    entities = [predictions.entities[row] for row in order.tolist()]
    if isinstance(predictions, NumberPredictions):
        predictions = replace(predictions, numbers=predictions.numbers[order])
    return replace(predictions, entities=entities, truth=predictions.truth[order])


def weightiest(model: ModelLike, most: int = 10) -> dict[Label, list[Evidence]]:
    """For each label, the conditions that speak most for it.

    A weighted sum's weights are log odds against the closest other label. For trees, a weight is
    the probability that the condition adds, averaged over the training entities. For boosted
    trees it is what the condition adds to the label's score, averaged likewise.

    Args:
        model: A `Model`, a fitted `GraphClassifier`, or the file of a saved model.
        most: How many conditions to give for each label.

    Raises:
        KgmlError: If the model is of svm or mlp, which give no reasons.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> model.describe(kgml.weightiest(model)["bird"][0].condition)
        'zoo:coat is zoo:feathers'
    """
    if not (model := open_model(model)).labels:
        raise KgmlError("A model of a number has no labels. Print it, or call `kgml.rules`.")
    return dict(zip(model.labels, evidence_for_labels(model.predictor, most), strict=True))
