"""What a model and its parts are called in RDF. Every export uses the same names."""

import json
import re
from dataclasses import astuple
from hashlib import sha256
from typing import assert_never

import numpy as np

from kgml._util.arrays import Floats, Matrix
from kgml.conditions import (
    AnyOf,
    Anything,
    AtLeast,
    Condition,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
)
from kgml.conditions.candidates import OfCandidate
from kgml.messages import KgmlError
from kgml.models.learned import Learned, LearnedValues
from kgml.models.numbers import Estimate, Linear, NumberForest, NumberTree
from kgml.models.predictors import Opaque, Predictor, as_tree
from kgml.models.trees import Boosted, Forest, Tree
from kgml.models.values import values_of
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.paths import Path, Step
from kgml.rdf.terms import is_absolute_iri, local_name
from kgml.tasks.target import Number, Stated

FORMAT_VERSION = 2  # of the model file


def can_be_saved(predictor: Predictor) -> bool:
    match predictor:
        case Tree() | Forest() | WeightedSum():
            return True
        case Opaque():
            return False
        case _:
            assert_never(predictor)


def checksum(model: Learned) -> str:
    """A digest of all that decides the model's answers.

    Saved files hold it, so every name and the order of every field below must stay as they are.
    """
    content: list[object]
    match predictor := model.predictor:
        case NumberForest():
            content = [list(map(_tree, predictor.trees)), float(predictor.stretch)]
        case Linear():
            content = [_digest(predictor.weights), _digest(predictor.intercepts)]
            content += [list(map(_condition, predictor.conditions))]
            content += [
                [_condition(s.median.reached), _digest(np.array(s[1:]))] for s in predictor.slopes
            ]
            content += [_digest(np.array([*predictor.errors, predictor.floor]))]
        case Tree():
            content = [_tree(predictor)]
        case Boosted():
            content = [list(map(_tree, predictor.trees)), _digest(np.vstack(predictor.weights))]
        case Forest():
            content = [[_tree(tree) for tree in predictor.trees]]
        case WeightedSum():
            content = [_digest(predictor.weights), _digest(predictor.intercepts)]
            content += [list(map(_condition, predictor.conditions)), float(predictor.temperature)]
            content += [float(predictor.noise)] if predictor.noise else []
        case Opaque():
            raise KgmlError(
                f"A model of the learner {model.run.learner} can't be written as triples."
                " Use tree, forest, boosted, bayes or logistic."
            )
        case _:
            assert_never(predictor)
    content += [model.target.datatype] if isinstance(model.target, Number) else []
    # A label's text is enough where it tells whether the label is an IRI.
    labels = [x if x.is_iri == is_absolute_iri(x) else [x, x.is_iri] for x in model.labels]
    return sha256(json.dumps([labels, _condition(model.scope), content]).encode()).hexdigest()


def _digest(numbers: Floats) -> str:
    return sha256((numbers + 0.0).astype("<f8").tobytes()).hexdigest()  # no negative zero


def values_checksum(model: LearnedValues) -> str:
    parts: list[object] = []
    for part in model.parts:
        if isinstance(part.target, Stated):
            parts.append([checksum(part), *astuple(part.target)])
            continue
        target = values_of(part)
        domain = [list(map(_condition, conditions)) for conditions in target.domain]
        steps = [(each.levels, each.shares) for each in target.precisions + target.by_place]
        domain += [
            [step and _path((step,)), has, discount.levels, discount.shares]
            for step, has, discount in target.strata
        ]
        parts.append(
            [checksum(part), _path((target.step, *target.hierarchy)), target.common, domain, steps]
        )
    return sha256(json.dumps(parts).encode()).hexdigest()


def part_prefix(index: int) -> str:
    """What the names of a part's nodes begin with, in a model of values."""
    return f"part{index}-"


def namespace(digest: str) -> str:
    return f"urn:kgml:model:{digest[:16]}#"


def node_name(tree: Tree, index: int) -> str:
    return f"{'node' if tree.nodes[index].branches else 'leaf'}{index}"


def leaf_names(predictor: Predictor, truth: Matrix, prefix: str = "") -> list[str]:
    """Of the leaf that each row reaches, and empty but for a single tree."""
    if not (tree := as_tree(predictor)):
        return [""] * truth.shape[0]
    return [prefix + node_name(tree, leaf) for leaf in tree.leaf_of(truth).tolist()]


def label_names(model: Learned) -> list[str]:
    """Such as label2-Jazz."""
    texts = (local_name(label) if label.is_iri else label for label in model.labels)
    words = (re.findall("[A-Za-z0-9]+", text[:30]) for text in texts)
    return ["-".join([f"label{index}", *each]) for index, each in enumerate(words)]


def _tree(tree: Tree) -> list[object]:
    nodes = [
        (list(map(int, node.counts)), [(_condition(c), int(child)) for c, child in node.branches])
        for node in tree.nodes
    ]
    if isinstance(tree, NumberTree):
        return [nodes, list(map(_estimate, tree.estimates))]
    return [nodes, float(tree.smoothing), [float(weight) for weight in tree.label_weights or ()]]


def _estimate(estimate: Estimate) -> list[object]:
    constant, formula = _digest(np.array(estimate.constant, float)), estimate.formula
    if not formula:
        return [constant]
    change = _digest(np.array(formula.change, float))
    return [constant, _condition(formula.median.reached), change, formula.times]


def _condition(condition: Condition | None) -> object:
    match condition:
        case None:
            return None
        case AtLeast(count, path, test, others):
            return _record(
                "AtLeast",
                count=int(count),
                path=_path(path),
                test=_test(test),
                others=others or None,
            )
        case Vote(path, via, of, share, others, language):
            return _record(
                "Vote",
                path=_path(path),
                via=via,
                of=_test(of),
                share=str(share),
                others=others or None,
                language=language,
            )
        case OfCandidate(measure, path, least):
            return _record("OfCandidate", measure=measure.value, path=_path(path), least=str(least))
        case AnyOf(members):
            return _record("AnyOf", members=list(map(_condition, members)))
        case _:
            assert_never(condition)


def _test(test: Test) -> object:
    match test:
        case Anything(language):
            return _record("Anything", language=language)
        case Resource():
            return _record("Resource")
        case Is(value):
            return _record("Is", value=value)
        case Under(concept, hierarchy):
            return _record("Under", concept=concept, hierarchy=_path(hierarchy) or None)
        case Member(via, of):
            return _record("Member", via=via, of=_test(of))
        case Range(scale, threshold, below):
            return _record(
                "Range", scale=scale, threshold=float(threshold) + 0.0, below=below or None
            )
        case Words(name, forms, language):
            return _record("Words", name=name, forms=forms, language=language)
        case Having(facts):
            return _record("Having", facts=list(map(_condition, facts)))
        case _:
            assert_never(test)


def _path(path: Path) -> list[object]:
    return [
        _record("Step", predicate=step.predicate, inverse=step.inverse or None)
        if isinstance(step, Step)
        else _record("AnyStep", excluded=step.excluded or None, inverse=step.inverse or None)
        for step in path
    ]


def _record(kind: str, **parts: object) -> list[object]:
    return [kind, *((name, part) for name, part in parts.items() if part is not None)]
