"""Naive Bayes and logistic regression, once they are learned."""

from dataclasses import dataclass

import numpy as np

from kgml._util.arrays import Floats, Matrix, softmax
from kgml.conditions import Atom

WEIGHT_UNIT = 2.0**-20
MAX_READABLE = 200  # conditions


@dataclass(frozen=True, eq=False)
class WeightedSum:
    """Naive Bayes or logistic regression: a label's score is its intercept plus the weights of
    the true conditions.

    Weights are rounded to multiples of WEIGHT_UNIT, so that sums are exact in any order and any
    engine. The temperature and the noise calibrate probabilities, and never change a label.
    """

    conditions: tuple[Atom, ...]
    weights: Floats  # conditions by labels
    intercepts: Floats
    temperature: float = 1.0
    noise: float = 0.0  # the share of the probability that is spread evenly over the labels

    def __post_init__(self) -> None:
        for name in ("weights", "intercepts"):
            object.__setattr__(self, name, in_units(getattr(self, name)))

    def scores(self, truth: Matrix) -> Floats:
        scores: Floats = truth @ self.weights + self.intercepts
        return scores

    def probabilities(self, truth: Matrix) -> Floats:
        shares = softmax(self.scores(truth) / self.temperature)
        return (1 - self.noise) * shares + self.noise / len(self.intercepts)


def in_units(weights: Floats) -> Floats:
    return np.asarray(np.round(weights / WEIGHT_UNIT) * WEIGHT_UNIT)


def from_middle(weights: Floats) -> Floats:
    """Each row less its middle weight, or the lower of two. That changes no probability, and
    leaves 0 for the labels that a condition tells nothing about, where those are most."""
    middle = (weights.shape[1] - 1) // 2
    return np.asarray(weights - np.partition(weights, middle, axis=1)[:, [middle]])
