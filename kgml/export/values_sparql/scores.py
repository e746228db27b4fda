"""Whether a predictor finds a candidate probable enough, as a SPARQL expression."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import assert_never

import numpy as np
import scipy  # which loads `special` on first use

from kgml._util.arrays import Floats
from kgml.conditions import Condition
from kgml.models.predictors import Opaque, Predictor
from kgml.models.rules import needed_premises
from kgml.models.trees import Boosted, Forest, Tree
from kgml.models.weighted_sum import WEIGHT_UNIT, WeightedSum
from kgml.tasks.precision import Precision


def accepted(
    predictor: Predictor, test: Callable[[Condition], str], precision: Precision, least: float
) -> str:
    """An expression, true of the candidates that reach the precision; empty if none can."""
    match predictor:
        case Tree():
            kept = precision(predictor.node_probabilities[:, 1]) >= least
            return "\n    || ".join(
                " && ".join("!" * (not holds) + test(c) for c, holds in needed_premises(premises))
                or "true"
                for leaf, premises in predictor.rules()
                if kept[leaf]
            )
        case Boosted():
            start, temperature, units = 0, 1.0, list(map(_units, predictor.weights))
            addends = list(map(partial(_leaf_weight, test, 0), predictor.trees, units))
        case WeightedSum():
            start, *weights = _units(np.vstack([predictor.intercepts, predictor.weights]))
            temperature, units = predictor.temperature, [[0, weight] for weight in weights]
            pairs = zip(predictor.conditions, weights, strict=True)
            addends = [f"IF({test(condition)}, {weight}, 0)" for condition, weight in pairs]
        case Forest() | Opaque():
            raise AssertionError("no model of values has one")
        case _:
            assert_never(predictor)
    sums = range(sum(map(min, units)), sum(map(max, units)) + 1)

    def reaches(total: int) -> bool:
        odds = np.array([(start + total) * WEIGHT_UNIT]) / temperature
        return bool(precision(scipy.special.expit(odds))[0] >= least)

    first = bisect_left(sums, True, key=reaches)
    return f"{_sum(addends)} >= {sums[first]}" if first < len(sums) else ""


def _units(weights: Floats) -> list[int]:
    """For each row, the log odds of true in whole units."""
    return [int(each) for each in np.diff(weights)[:, 0] / WEIGHT_UNIT]


def _leaf_weight(test: Callable[[Condition], str], node: int, tree: Tree, units: list[int]) -> str:
    weight = str(units[node])
    for condition, child in reversed(tree.nodes[node].branches):
        below = _leaf_weight(test, child, tree, units)
        weight = f"IF({test(condition)}, {below}, {weight})" if condition else below
    return weight


def _sum(addends: list[str]) -> str:
    """Bracketed in halves, since engines recurse along a long flat sum."""
    if len(addends) < 2:
        return "".join(addends) or "0"
    half = len(addends) // 2
    return f"({_sum(addends[:half])}\n    + {_sum(addends[half:])})"
