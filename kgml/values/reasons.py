"""Why a value is suggested: the conditions that are true of it, and that the model asked about."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from kgml._util.arrays import Ints
from kgml.conditions import Atom, members_of
from kgml.conditions.candidates import OfCandidate
from kgml.conditions.wording import describe
from kgml.export.identity import node_name
from kgml.models.learned import Learned
from kgml.models.predictors import as_tree
from kgml.models.ranking import Ranker
from kgml.models.weighted_sum import WeightedSum
from kgml.truth.candidates import Candidates, PathMeasure

_MOST = 4  # conditions in a reason
_NO_REASON = "it is a candidate, though no condition speaks for it"


def reasons(part: Learned, ranker: Ranker, found: Candidates, rows: Ints) -> list[tuple[str, str]]:
    """For each of the rows, its reason in words and, of a tree, the name of its leaf."""
    conditions, predictor = ranker.conditions, part.predictor
    truth, words = found.truth(conditions, rows), [describe(c, part.names) for c in conditions]
    true = [truth.indices[start:end].tolist() for start, end in pairwise(truth.indptr.tolist())]
    if tree := as_tree(predictor):
        column: dict[Atom, int] = {condition: i for i, condition in enumerate(conditions)}
        asked = {
            leaf: [column[m] for test, holds in premises if holds for m in members_of(test)]
            for leaf, premises in tree.rules()
        }
        leaves = tree.leaf_of(truth).tolist()
        weighed = [
            [(i, 1.0) for i in asked[leaf] if i in own]
            for leaf, own in zip(leaves, true, strict=True)
        ]
        names = [node_name(tree, leaf) for leaf in leaves]
    else:
        assert isinstance(predictor, WeightedSum)
        weights = np.diff(predictor.weights)[:, 0].tolist()
        weighed, names = [[(i, weights[i]) for i in own] for own in true], [""] * len(rows)
    said = (" and ".join(words[i] for i in _strongest(conditions, each)) for each in weighed)
    return [(text or _NO_REASON, name) for text, name in zip(said, names, strict=True)]


def _strongest(conditions: list[OfCandidate], weighed: list[tuple[int, float]]) -> list[int]:
    """The highest threshold of each measure, for the measures that add most."""
    highest, total = dict[PathMeasure, int](), defaultdict[PathMeasure, float](float)
    for index, weight in sorted(weighed, key=lambda pair: conditions[pair[0]].least):
        column = conditions[index].measure, conditions[index].path
        highest[column] = index
        total[column] += weight
    order = sorted(total, key=lambda column: (not column[0].joins, -total[column], highest[column]))
    return [highest[column] for column in order if total[column] > 0][:_MOST]
