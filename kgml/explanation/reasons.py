"""Which conditions decided an answer, for each kind of model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from kgml.arrays import Floats, Ints, Matrix, incidence, rows_of
from kgml.conditions import AnyOf, AtLeast, Condition, members_of
from kgml.errors import KgmlError
from kgml.model import Forest, Model, Predictor, Tree, WeightedSum

Test = tuple[Condition, bool]  # and whether it holds
Weighed = tuple[Condition, bool, float | None]

_ENTITIES_AT_ONCE = 2000


class Evidence(NamedTuple):
    condition: Condition
    weight: float


def deciding(predictor: Predictor, truth: Matrix, most: int) -> list[list[Weighed]]:
    """For each entity, the conditions behind its label. Of a true any-of, one true member."""
    if isinstance(predictor, Tree):
        paths = _paths(predictor)
        found = [paths[leaf] for leaf in predictor.leaf_of(truth).tolist()]
    elif isinstance(predictor, WeightedSum):
        return _by_weight(predictor, truth, most)
    else:
        found = _by_gain(_as_forest(predictor), truth, most)

    column = {condition: i for i, condition in enumerate(predictor.conditions)}
    members: dict[int, list[tuple[int, AtLeast]]] = {}  # by id: a long any-of is slow to hash

    def true_member(condition: AnyOf, row: int) -> AtLeast:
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


def weightiest(model: Model, most: int = 10) -> dict[str, list[Evidence]]:
    """For each label, the conditions that speak most for it.

    A weighted sum's weights are log odds against the closest other label. For trees, a weight is
    the probability that the condition adds, averaged over the training entities.
    """
    predictor = model.predictor
    conditions: Sequence[Condition]
    if isinstance(predictor, WeightedSum):
        conditions, weights = predictor.conditions, predictor.weights / predictor.temperature
        second, first = np.sort(weights, axis=1)[:, -2:].T
        weights = weights - np.where(weights == first[:, None], second[:, None], first[:, None])
    else:
        gains = _Gains(_as_forest(predictor))
        holds = np.array([holds for _, holds in gains.tests], bool)
        conditions = [condition for condition, _ in gains.tests]
        weights = np.zeros((len(conditions), len(model.labels)))
        np.add.at(weights, gains.test, gains.gain * (gains.share * holds[gains.test])[:, None])
    return {
        label: [
            Evidence(conditions[i], float(column[i]))
            for i in np.argsort(-column, stable=True)[:most].tolist()
            if column[i] > 0
        ]
        for label, column in zip(model.labels, weights.T, strict=True)
    }


def _paths(tree: Tree) -> dict[int, list[Weighed]]:
    paths: dict[int, list[Weighed]] = {0: []}
    for index, node in enumerate(tree.nodes):
        above = paths[index]
        for condition, child in node.branches:
            paths[child] = [*above, (condition, True, None)] if condition else above
            above = [*above, (condition, False, None)] if condition else above
    return paths


def _by_weight(model: WeightedSum, truth: Matrix, most: int) -> list[list[Weighed]]:
    label, rival = np.argsort(-model.scores(truth), axis=1, stable=True)[:, :2].T
    tests = [(condition, True) for condition in model.conditions]
    found = []
    for start in range(0, truth.shape[0], _ENTITIES_AT_ONCE):
        part = truth[start : start + _ENTITIES_AT_ONCE]
        row, column = start + rows_of(part), part.indices
        odds = model.weights[column, label[row]] - model.weights[column, rival[row]]
        weights = csr_array((odds / model.temperature, column, part.indptr), part.shape)
        found += _greatest(weights, tests, most)
    return found


class _Gains:
    """Each branch of a forest, as a test and the probability that it adds to each label."""

    def __init__(self, forest: Forest) -> None:
        number: dict[Test, int] = {}
        test, gain, share = list[int](), list[Floats](), list[float]()
        self._ways: list[Matrix] = []  # for each tree, its nodes by the branches that lead there
        for tree in forest.trees:
            first, ways = len(test), {0: list[int]()}
            for index, node in enumerate(tree.nodes):
                for condition, child in node.branches:
                    key = (condition, True) if condition else (_any_branch(tree, index), False)
                    ways[child] = [*ways[index], len(test) - first]
                    test.append(number.setdefault(key, len(number)))
                    gain.append(tree.node_probabilities[child] - tree.node_probabilities[index])
                    share.append(sum(tree.nodes[child].counts) / sum(tree.nodes[0].counts))
            pairs = [(node, branch) for node, way in ways.items() for branch in way]
            nodes, branches = np.array(pairs, np.int64).reshape(-1, 2).T
            self._ways.append(incidence(nodes, branches, (len(ways), len(test) - first)))
        self.forest, self.tests = forest, list(number)
        self.test: Ints = np.array(test, np.int64)
        self.share = np.array(share)
        labels = len(forest.trees[0].nodes[0].counts)
        self.gain = np.reshape(gain, (-1, labels)) / len(forest.trees)

    def taken(self, leaves: Sequence[Ints]) -> Matrix:
        """Entities by branches, from their leaf in each tree."""
        parts = [ways[leaf].T for ways, leaf in zip(self._ways, leaves, strict=True)]
        return csr_array(vstack(parts).T)


def _by_gain(forest: Forest, truth: Matrix, most: int) -> list[list[Weighed]]:
    gains, label = _Gains(forest), forest.probabilities(truth).argmax(axis=1)
    column = {condition: i for i, condition in enumerate(forest.conditions)}
    by_condition = truth.tocsc()
    leaves = [
        tree.leaf_of(by_condition[:, np.array([column[c] for c in tree.conditions], int)].tocsr())
        for tree in forest.trees
    ]
    found = []
    for start in range(0, truth.shape[0], _ENTITIES_AT_ONCE):
        taken = gains.taken([leaf[start : start + _ENTITIES_AT_ONCE] for leaf in leaves])
        row, branch = rows_of(taken), taken.indices
        entries = gains.gain[branch, label[start + row]], (row, gains.test[branch])
        found += _greatest(
            csr_array(entries, (taken.shape[0], len(gains.tests))), gains.tests, most
        )
    return found


def _greatest(weights: Matrix, tests: Sequence[Test], most: int) -> list[list[Weighed]]:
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


def _as_forest(predictor: Predictor) -> Forest:
    if isinstance(predictor, Tree):
        return Forest((predictor,))
    if not isinstance(predictor, Forest):
        raise KgmlError("This model gives no reasons. Learn a tree, forest, bayes or logistic.")
    return predictor
