"""Predictions as triples."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from kgml._util.arrays import Floats, Matrix
from kgml.export.identity import can_be_saved, checksum, namespace, node_name
from kgml.export.turtle import Document, blank, decimal
from kgml.models.learned import Learned
from kgml.models.predictors import as_tree
from kgml.models.rules import describe_rule
from kgml.rdf.labels import Label
from kgml.rdf.serializer import is_writable, quoted
from kgml.tasks.target import Number


class Predicted(Protocol):
    """What is read here of `kgml.Predictions`."""

    @property
    def model(self) -> Learned: ...
    @property
    def entities(self) -> Sequence[str]: ...
    @property
    def truth(self) -> Matrix: ...
    @property
    def labels(self) -> Sequence[Label]: ...
    @property
    def confidence(self) -> Floats: ...


def to_triples(predictions: Predicted, ends: Iterable[tuple[float, float]] = ()) -> str:
    """Turtle: `entity kgml:prediction label` and, beside it, the confidence and the rule that
    fired. A rule has the same IRI as its leaf in the model file. A number has the `ends` of its
    interval too."""
    model = predictions.model
    saved = can_be_saved(model.predictor)
    document = Document(model, namespace(checksum(model) if saved else "unsaved"), "prov")
    rules = [""] * len(predictions.entities)
    if tree := as_tree(model.predictor):
        leaves = tree.leaf_of(predictions.truth).tolist()
        rules = [f"kgml:rule :{node_name(tree, leaf)}" for leaf in leaves]
        fired = set(leaves)
        for rule in tree.rules():
            if rule.leaf in fired:
                words = quoted(describe_rule(rule, model.names))
                document.say(f":{node_name(tree, rule.leaf)}", f"rdfs:label {words}")
    labels = {label: document.term(label.term) for label in set(predictions.labels)}
    intervals = [""] * len(rules)
    if isinstance(target := model.target, Number):
        spelled = ([document.term(target.answer(end).term) for end in each] for each in ends)
        intervals = [f"kgml:low {low} ; kgml:high {high}" for low, high in spelled]
    confidences = predictions.confidence.round(6).tolist()
    rows = zip(predictions.entities, predictions.labels, confidences, rules, intervals, strict=True)
    for entity, label, confidence, fired_rule, interval in rows:
        subject = document.term(entity)
        document.say(
            subject if is_writable(entity) else blank(f"kgml:value {subject}"),
            f"kgml:prediction {labels[label]}",
            "kgml:predictionDetail "
            + blank(
                f"kgml:value {labels[label]}",
                interval,
                f"kgml:confidence {decimal(confidence)}",
                fired_rule,
                "prov:wasDerivedFrom :model" * saved,
            ),
        )
    return document.text()
