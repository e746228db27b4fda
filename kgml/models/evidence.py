"""Which conditions decide a predictor's answers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, assert_never

import numpy as np
from scipy.sparse import csr_array, vstack

from kgml._util.arrays import Floats, Ints, Matrix, incidence, rows_of
from kgml.conditions import AnyOf, Atom, Condition, members_of
from kgml.messages import KgmlError
from kgml.models.answers import Answers
from kgml.models.predictors import Opaque, Predictor
from kgml.models.rules import needed_premises
from kgml.models.trees import Forest, Premise, Tree
from kgml.models.weighted_sum import WeightedSum

Weighed = tuple[Condition, bool, float | None]  # a premise and, but for a tree's, its weight

NO_REASONS = "This model gives no reasons. Learn a tree, forest, boosted, bayes or logistic."
_ENTITIES_AT_ONCE = 2000


class Evidence(NamedTuple):
    condition: Condition
    weight: float


def deciding(
    predictor: Predictor, truth: Matrix, most: int, brief: bool = False
) -> list[list[Weighed]]:
    """For each entity, the conditions behind its label. Of a true any-of, one true member.

    With `brief`, the way through a tree lacks the premises that its others imply.
    """
    found: list[list[Weighed]]
    match predictor:
        case Tree():
            ways: dict[int, list[Weighed]] = {
                leaf: [(*each, None) for each in (_needed(premises) if brief else premises)]
                for leaf, premises in predictor.rules()
            }
            found = [ways[leaf] for leaf in predictor.leaf_of(truth).tolist()]
        case Forest():
            answers = Answers(predictor, truth, len(predictor.trees[0].nodes[0].counts))
            found = by_gain(predictor, truth, answers.labels, most)
        case WeightedSum():
            return _by_weight(predictor, truth, most)
        case Opaque():
            raise KgmlError(NO_REASONS)
        case _:
            assert_never(predictor)

    column = {condition: i for i, condition in enumerate(predictor.conditions)}
    members: dict[int, list[tuple[int, Atom]]] = {}  # by id: a long any-of is slow to hash

    def true_member(condition: AnyOf, row: int) -> Atom:
        if id(condition) not in members:
            members[id(condition)] = [(column[member], member) for member in condition.members]
        true = set(truth.indices[truth.indptr[row] : truth.indptr[row + 1]].tolist())
        return next(member for index, member in members[id(condition)] if index in true)

    return [
        [
            (true_member(test, row) if holds and isinstance(test, AnyOf) else test, holds, weight)
            for test, holds, weight in steps
        ]
        for row, steps in enumerate(found)
    ]


def _needed(premises: Sequence[Premise]) -> list[Premise]:
    """In their own order."""
    needed = set(needed_premises(premises))
    return [premise for premise in premises if premise in needed]


def speaking_for(predictor: Predictor, truth: Matrix) -> list[list[Atom]]:
    """For each row, the true conditions that speak for the second of two labels, the most first."""
    if isinstance(predictor, WeightedSum):
        weights = csr_array(truth * np.diff(predictor.weights)[:, 0])
        tests = [Premise(condition, True) for condition in predictor.conditions]
        found = _greatest(weights, tests, len(tests))
    else:
        found = deciding(predictor, truth, len(predictor.conditions))
    return [[members_of(test)[0] for test, holds, _ in own if holds] for own in found]


def evidence_for_labels(predictor: Predictor, most: int) -> list[list[Evidence]]:
    """For each label, the conditions that speak most for it. `kgml.weightiest` has the units."""
    conditions: Sequence[Condition]
    weights: Floats
    match predictor:
        case Tree():
            return evidence_for_labels(Forest((predictor,)), most)
        case Forest():
            gains = _Gains(predictor)
            holds = np.array([holds for _, holds in gains.tests], bool)
            conditions = [condition for condition, _ in gains.tests]
            weights = np.zeros((len(conditions), gains.gain.shape[1]))
            np.add.at(weights, gains.test, gains.gain * (gains.share * holds[gains.test])[:, None])
        case WeightedSum():
            conditions, weights = predictor.conditions, predictor.weights / predictor.temperature
            second, first = np.sort(weights, axis=1)[:, -2:].T
            weights = weights - np.where(weights == first[:, None], second[:, None], first[:, None])
        case Opaque():
            raise KgmlError(NO_REASONS)
        case _:
            assert_never(predictor)
    return [
        [
            Evidence(conditions[i], float(column[i]))
            for i in np.argsort(-column, stable=True)[:most].tolist()
            if column[i] > 0
        ]
        for column in weights.T
    ]


def _by_weight(model: WeightedSum, truth: Matrix, most: int) -> list[list[Weighed]]:
    tests = [Premise(condition, True) for condition in model.conditions]
    found = []
    for start in range(0, truth.shape[0], _ENTITIES_AT_ONCE):
        part = truth[start : start + _ENTITIES_AT_ONCE]
        scores, row, column = model.scores(part), rows_of(part), part.indices
        label = scores.argmax(axis=1)
        scores[np.arange(len(label)), label] = -np.inf
        rival = scores.argmax(axis=1)
        odds = model.weights[column, label[row]] - model.weights[column, rival[row]]
        weights = csr_array((odds / model.temperature, column, part.indptr), part.shape)
        found += _greatest(weights, tests, most)
    return found


class _Gains:
    """Each branch of a forest, as a test and what it adds to each label."""

    def __init__(self, forest: Forest) -> None:
        number: dict[Premise, int] = {}
        test, gain, share = list[int](), list[Floats](), list[float]()
        self._ways: list[Matrix] = []  # for each tree, its nodes by the branches that lead there
        for tree, adds in zip(forest.trees, forest.additions, strict=True):
            first, ways = len(test), {0: list[int]()}
            for index, node in enumerate(tree.nodes):
                for condition, child in node.branches:
                    key = Premise(condition or _any_branch(tree, index), condition is not None)
                    ways[child] = [*ways[index], len(test) - first]
                    test.append(number.setdefault(key, len(number)))
                    gain.append(adds[child] - adds[index])
                    share.append(sum(tree.nodes[child].counts) / sum(tree.nodes[0].counts))
            pairs = [(node, branch) for node, way in ways.items() for branch in way]
            nodes, branches = np.array(pairs, np.int64).reshape(-1, 2).T
            self._ways.append(incidence(nodes, branches, (len(ways), len(test) - first)))
        self.forest, self.tests = forest, list(number)
        self.test: Ints = np.array(test, np.int64)
        self.share = np.array(share)
        labels = len(forest.trees[0].nodes[0].counts)
        self.gain = np.reshape(gain, (-1, labels))

    def taken(self, leaves: Sequence[Ints]) -> Matrix:
        """Entities by branches, from their leaf in each tree."""
        parts = [ways[leaf].T for ways, leaf in zip(self._ways, leaves, strict=True)]
        return csr_array(vstack(parts).T)


def by_gain(forest: Forest, truth: Matrix, label: Ints, most: int) -> list[list[Weighed]]:
    """For each row, the tests that add most to its `label`."""
    gains = _Gains(forest)
    leaves = list(forest.leaves_of(truth))
    found = []
    for start in range(0, truth.shape[0], _ENTITIES_AT_ONCE):
        taken = gains.taken([leaf[start : start + _ENTITIES_AT_ONCE] for leaf in leaves])
        row, branch = rows_of(taken), taken.indices
        entries = gains.gain[branch, label[start + row]], (row, gains.test[branch])
        found += _greatest(
            csr_array(entries, (taken.shape[0], len(gains.tests))), gains.tests, most
        )
    return found


def _greatest(weights: Matrix, tests: Sequence[Premise], most: int) -> list[list[Weighed]]:
    """The greatest positive weights of each row."""
    row = rows_of(weights)
    order = np.lexsort((weights.indices, -weights.data, row))
    kept = order[(np.arange(len(row)) - weights.indptr[row] < most) & (weights.data[order] > 0)]
    chosen = zip(weights.indices[kept].tolist(), weights.data[kept].tolist(), strict=True)
    flat: list[Weighed] = [(*tests[column], weight) for column, weight in chosen]
    starts = np.searchsorted(row[kept], np.arange(weights.shape[0] + 1)).tolist()
    return [flat[start:end] for start, end in pairwise(starts)]


def _any_branch(tree: Tree, node: int) -> Condition:
    tests = [m for test, _ in tree.nodes[node].branches if test for m in members_of(test)]
    return tests[0] if len(tests) == 1 else AnyOf(tuple(tests))
