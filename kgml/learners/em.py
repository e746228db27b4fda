"""Expectation-maximisation, for any model that can learn from fractional labels."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.learners.base import UNLABELLED

M = TypeVar("M")


class Fitted(NamedTuple, Generic[M]):
    model: M
    memberships: Floats  # rows by components, under `model`; each row sums to 1
    likelihoods: tuple[float, ...]  # the log likelihood plus the log prior, after each round


def expectation_maximisation(
    maximise: Callable[[Floats], M],
    log_joint: Callable[[M], Floats],
    start: Floats,
    *,
    labels: Ints | None = None,
    unlabelled_weight: float = 1.0,
    log_prior: Callable[[M], float] = lambda model: 0.0,
    rounds: int = 200,
    tolerance: float = 1e-6,
) -> Fitted[M]:
    """Fit and relabel in turn, until a round gains less than `tolerance` a row.

    `maximise` fits a model to weights, rows by components, of which `start` is the first.
    `log_joint` gives a model's log P(row, component) in the same shape. If `maximise` smooths its
    counts, `log_prior` is the prior that this amounts to. A row keeps the component that `labels`
    gives it; one that is UNLABELLED counts for `unlabelled_weight`.
    """
    labels = np.full(len(start), UNLABELLED) if labels is None else labels
    possible = (labels == UNLABELLED)[:, None] | (labels[:, None] == np.arange(start.shape[1]))
    row_weights = np.where(labels == UNLABELLED, unlabelled_weight, 1.0)
    weights, likelihoods = start, list[float]()
    while True:
        model = maximise(weights)
        joint = np.where(possible, log_joint(model), -np.inf)
        by_row = np.logaddexp.reduce(joint, axis=1)
        memberships = np.exp(joint - by_row[:, None])
        before = likelihoods[-1] if likelihoods else -np.inf
        likelihoods.append(float(row_weights @ by_row) + log_prior(model))
        if len(likelihoods) >= rounds or likelihoods[-1] - before < tolerance * len(start):
            return Fitted(model, memberships, tuple(likelihoods))
        weights = memberships * row_weights[:, None]
