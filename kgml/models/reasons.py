"""Why a model of a number gave each entity its answer."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Matrix
from kgml._util.text import figure
from kgml.conditions import Condition
from kgml.conditions.medians import Median, median_reached_by
from kgml.conditions.wording import describe, describe_median, describe_premise
from kgml.models.estimates import describe_formula, describe_value
from kgml.models.evidence import deciding
from kgml.models.learned import Learned
from kgml.models.numbers import Linear, NumberForest, NumberTree
from kgml.rdf.amounts import DAY, DOUBLE
from kgml.rdf.literals import DATE
from kgml.rdf.names import Names
from kgml.tasks.target import Number


class Ground(NamedTuple):
    words: str
    condition: Condition
    holds: bool = True
    is_number: bool = False  # whether it is a number that went into the answer


def grounds_of(model: Learned, truth: Matrix, numbers: Floats, most: int) -> list[list[Ground]]:
    """For each entity: a tree's formula and the way to its leaf, or the `most` weightiest terms."""
    match predictor := model.predictor:
        case NumberTree():
            return list(_of_tree(model, predictor, truth, numbers))
        case NumberForest():
            return list(_of_forest(model, predictor, truth, numbers, most))
        case _:
            assert isinstance(predictor, Linear)
            return list(_of_linear(model, predictor, truth, numbers, most))


def in_brief(grounds: list[Ground], most: int = 3) -> str:
    """The numbers that an answer came from or, if there are none, the last things that hold."""
    numbers = [each for each in grounds if each.is_number][:most]
    true = [each for each in grounds if each.holds][-most:]
    return " and ".join(each.words for each in numbers or true or grounds[-most:])


def _of_tree(
    model: Learned, tree: NumberTree, truth: Matrix, numbers: Floats
) -> Iterator[list[Ground]]:
    target = model.target
    assert isinstance(target, Number)
    words = cache(partial(_premise, names=model.names))
    formula_words = cache(partial(describe_formula, target=target, names=model.names))
    ways = zip(
        deciding(tree, truth, 1, brief=True),
        tree.leaf_of(truth).tolist(),
        numbers.tolist(),
        strict=True,
    )
    for steps, leaf, own in ways:
        grounds = [Ground(words(each, holds), each, holds) for each, holds, _ in steps]
        if formula := tree.estimates[leaf].formula:
            reached, number = formula.median.reached, own[tree.medians.index(formula.median)]
            if np.isnan(number):
                grounds.append(Ground(words(reached, False), reached, False))
            else:
                said = f"{formula_words(formula)}, from {_shown(model, formula.median, number)}"
                way = (each for each in grounds if each.condition != reached)
                grounds = [Ground(said, reached, is_number=True), *way]
        yield grounds


def _premise(condition: Condition, holds: bool, names: Names) -> str:
    if not holds and (median := median_reached_by(condition)):
        return f"it lacks {describe_median(median, names)}"
    return describe_premise(condition, holds, names)


def _of_forest(
    model: Learned, forest: NumberForest, truth: Matrix, numbers: Floats, most: int
) -> Iterator[list[Ground]]:
    """What most of the trees take, and the last true condition on most of their ways."""
    words = cache(partial(describe, names=model.names))
    by_leaf: list[dict[int, Median | Condition | None]] = [
        {
            leaf: formula.median
            if (formula := tree.estimates[leaf].formula)
            else next((each for each, holds in reversed(premises) if holds), None)
            for leaf, premises in tree.rules()
        }
        for tree in forest.trees
    ]
    leaves = np.array(list(forest.leaves_of(truth))).T.tolist()
    for reached, row in zip(leaves, numbers.tolist(), strict=True):
        own, grounds = dict(zip(forest.medians, row, strict=True)), []
        for each, count in Counter(map(dict.get, by_leaf, reached)).most_common():
            share = f"{count / len(forest.trees):.0%} of the trees"
            if isinstance(each, Median) and not np.isnan(own[each]):
                said = f"{describe_median(each, model.names)}, {_shown(model, each, own[each])}"
                grounds.append(Ground(f"{share} start from {said}", each.reached, is_number=True))
            elif each and not isinstance(each, Median):
                grounds.append(Ground(f"{share} end on: {words(each)}", each))
        yield grounds[:most]


def _of_linear(
    model: Learned, linear: Linear, truth: Matrix, numbers: Floats, most: int
) -> Iterator[list[Ground]]:
    words, log = cache(partial(describe, names=model.names)), " to the log" * bool(linear.floor)
    added = np.hstack([linear.added(numbers), truth.toarray() * linear.weights[:, 0]])
    for points, own in zip(added, numbers.tolist(), strict=True):
        grounds = []
        for i in np.argsort(-np.abs(points), stable=True)[: min(most, np.count_nonzero(points))]:
            adds = f"{'+' * bool(points[i] > 0)}{figure(points[i], 3)}{log}"
            if i < len(own):
                median = linear.medians[i]
                said = f"{describe_median(median, model.names)} is {_shown(model, median, own[i])}"
                grounds.append(Ground(f"{said} ({adds})", median.reached, is_number=True))
            else:
                condition = linear.conditions[i - len(own)]
                grounds.append(Ground(f"{words(condition)} ({adds})", condition))
        yield grounds


def _shown(model: Learned, median: Median, number: float) -> str:
    target = model.target
    if not (
        isinstance(target, Number) and target.scale == median.scale == DATE and number % 1 == 0
    ):
        target = Number(DAY if median.scale == DATE else DOUBLE)
    return describe_value(number, target, model.names)
