"""What a model and its parts are called in RDF. Every export uses the same names."""

import json
import re
from dataclasses import MISSING, fields
from hashlib import sha256
from numbers import Real
from typing import Any

from kgml.errors import KgmlError
from kgml.model import Forest, Model, Tree, WeightedSum
from kgml.terms import is_absolute_iri, local_name


def checksum(model: Model) -> str:
    """A digest of all that decides the model's answers. Saved files hold it: keep it stable."""
    match predictor := model.predictor:
        case Tree():
            content: list[object] = [_tree(predictor)]
        case Forest():
            content = [[_tree(tree) for tree in predictor.trees]]
        case WeightedSum():
            numbers = (predictor.weights + 0.0, predictor.intercepts + 0.0)  # no negative zero
            content = [sha256(each.astype("<f8").tobytes()).hexdigest() for each in numbers]
            content += [predictor.conditions, float(predictor.temperature)]
        case _:
            raise KgmlError(
                f"A model of the learner {model.run.learner} can't be written as triples."
                " Use tree, forest, bayes or logistic."
            )
    return sha256(
        json.dumps([model.labels, model.scope, content], default=_plain).encode()
    ).hexdigest()


def namespace(digest: str) -> str:
    return f"urn:kgml:model:{digest[:16]}#"


def node_name(tree: Tree, index: int) -> str:
    return f"{'node' if tree.nodes[index].branches else 'leaf'}{index}"


def label_names(model: Model) -> list[str]:
    """Such as label2-Jazz."""
    texts = (local_name(label) if is_absolute_iri(label) else label for label in model.labels)
    words = (re.findall("[A-Za-z0-9]+", text[:30]) for text in texts)
    return ["-".join([f"label{index}", *each]) for index, each in enumerate(words)]


def _tree(tree: Tree) -> list[object]:
    nodes = [(node.counts, node.branches) for node in tree.nodes]
    return [nodes, float(tree.smoothing), [float(weight) for weight in tree.label_weights or ()]]


def _plain(value: Any) -> object:
    if isinstance(value, Real):  # a numpy integer
        return int(float(value))
    given = ((field, getattr(value, field.name)) for field in fields(value))
    return [
        type(value).__name__,
        *(
            (field.name, float(part) + 0.0 if field.name == "threshold" else part)
            for field, part in given
            if field.default is MISSING or part != field.default
        ),
    ]
