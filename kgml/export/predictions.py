"""Predictions as triples."""

from kgml.export.forks import rule_in_words
from kgml.export.identity import checksum, namespace, node_name
from kgml.export.turtle import Document, blank, decimal
from kgml.model import Forest, Tree, WeightedSum
from kgml.sparql.terms import is_writable, quoted
from kgml.terms import label_term
from kgml.training import Predictions


def to_triples(predictions: Predictions) -> str:
    """Turtle: `entity kgml:prediction label` and, beside it, the confidence and the rule that
    fired. A rule has the same IRI as its leaf in the model file."""
    model, predictor = predictions.model, predictions.model.predictor
    saved = isinstance(predictor, Tree | Forest | WeightedSum)
    document = Document(model, namespace(checksum(model) if saved else "unsaved"), "prov")
    rules = [""] * len(predictions.entities)
    if isinstance(predictor, Tree):
        leaves = predictor.leaf_of(predictions.truth).tolist()
        rules = [f"kgml:rule :{node_name(predictor, leaf)}" for leaf in leaves]
        fired = set(leaves)
        for rule in predictor.rules():
            if rule.leaf in fired:
                words = quoted(rule_in_words(rule, model.names))
                document.say(f":{node_name(predictor, rule.leaf)}", f"rdfs:label {words}")
    labels = {label: document.term(label_term(label)) for label in model.labels}
    confidences = predictions.confidence.round(6).tolist()
    rows = zip(predictions.entities, predictions.labels, confidences, rules, strict=True)
    for entity, label, confidence, fired_rule in rows:
        subject = document.term(entity)
        document.say(
            subject if is_writable(entity) else blank(f"kgml:value {subject}"),
            f"kgml:prediction {labels[label]}",
            "kgml:predictionDetail "
            + blank(
                f"kgml:value {labels[label]}",
                f"kgml:confidence {decimal(confidence)}",
                fired_rule,
                "prov:wasDerivedFrom :model" * saved,
            ),
        )
    return document.text()
