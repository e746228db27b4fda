"""How much each of a predictor's conditions matters to it."""

from collections.abc import Iterator
from typing import assert_never

import numpy as np
import scipy  # which loads `special` on first use

from kgml._util.arrays import Floats
from kgml.conditions import Atom, members_of
from kgml.models.predictors import Opaque, Predictor
from kgml.models.trees import Forest, Tree
from kgml.models.weighted_sum import WeightedSum


def importances(predictor: Predictor) -> Floats | None:
    """For each of `predictor.conditions`, its share of the whole; None if that can't be told.

    In a tree it is the fall in entropy at the splits that test it, which a split's conditions
    share equally. In a weighted sum it is how far its weights differ between labels.
    """
    match predictor:
        case Tree():
            return importances(Forest((predictor,)))
        case Forest():
            falls = dict.fromkeys(predictor.conditions, 0.0)
            for tree in predictor.trees:
                for condition, fall in _falls_in_entropy(tree):
                    falls[condition] += fall
            found = np.array(list(falls.values()))
        case WeightedSum():
            found = np.ptp(predictor.weights, axis=1)
        case Opaque():
            return None
        case _:
            assert_never(predictor)
    return np.asarray(found / (found.sum() or 1.0))


def _falls_in_entropy(tree: Tree) -> Iterator[tuple[Atom, float]]:
    counts = np.array([node.counts for node in tree.nodes]) * np.array(tree.label_weights or 1.0)
    entropy = scipy.special.entr(counts).sum(axis=1) - scipy.special.entr(
        counts.sum(axis=1)
    )  # times the node's size
    for index, node in enumerate(tree.nodes):
        tested = [m for condition, _ in node.branches if condition for m in members_of(condition)]
        fall = max(entropy[index] - sum(entropy[child] for _, child in node.branches), 0.0)
        yield from ((condition, fall / len(tested)) for condition in tested)
