"""Whether a predictor finds a candidate probable enough, as a SPARQL expression."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from kgml.conditions import Condition
from kgml.models.predictors import Predictor, as_tree
from kgml.models.rules import needed_premises
from kgml.models.weighted_sum import WEIGHT_UNIT, WeightedSum
from kgml.tasks.precision import Precision


def accepted(
    predictor: Predictor, test: Callable[[Condition], str], precision: Precision, least: float
) -> str:
    """An expression, true of the candidates that reach the precision; empty if none can."""
    if tree := as_tree(predictor):
        kept = precision(tree.node_probabilities[:, 1]) >= least
        return "\n    || ".join(
            " && ".join("!" * (not holds) + test(c) for c, holds in needed_premises(premises))
            or "true"
            for leaf, premises in tree.rules()
            if kept[leaf]
        )
    assert isinstance(predictor, WeightedSum)
    start, *weights = (
        (np.diff(np.vstack([predictor.intercepts, predictor.weights]))[:, 0] / WEIGHT_UNIT)
        .astype(int)
        .tolist()
    )
    sums = range(
        start + sum(w for w in weights if w < 0), start + sum(w for w in weights if w > 0) + 1
    )

    def reaches(units: int) -> bool:
        return bool(
            precision(expit(np.array([units * WEIGHT_UNIT]) / predictor.temperature))[0] >= least
        )

    if (first := bisect_left(sums, True, key=reaches)) == len(sums):
        return ""
    addends = [f"IF({test(c)}, {w}, 0)" for c, w in zip(predictor.conditions, weights, strict=True)]
    return f"{_sum(addends)} >= {sums[first] - start}"


def _sum(addends: list[str]) -> str:
    """Bracketed in halves, since engines recurse along a long flat sum."""
    if len(addends) < 2:
        return "".join(addends) or "0"
    half = len(addends) // 2
    return f"({_sum(addends[:half])}\n    + {_sum(addends[half:])})"
