"""Attribute weighting: how far to trust each variable of naive Bayes.

Paths in a graph overlap, so many variables repeat one another, and many are noise. Each variable's
log-likelihood is therefore multiplied by a weight, which is fitted by cross-validation. The model
stays a sum over conditions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from kgml._util.arrays import Floats, Ints, Matrix, distinct
from kgml.learners.bayes.likelihoods import Estimate, Variables

_FOLDS = 5
_MAX_WORK = 10_000_000  # true cuts times labels, over the entities in the folds
_ROUNDS = 30
# A log weight is the sum of four normal terms: for all, by family, by attribute, by variable.
_PRIOR_DEVIATIONS = (2.0, 1.0, 0.5, 0.6)
_MAX_LOG_WEIGHT = 3.0


class _Fold(NamedTuple):
    truth: Matrix
    members: Floats
    variable: Ints  # by cut
    estimate: Estimate


class AttributeWeighting:
    """Fits the weights on folds, each scored by the likelihoods that the other folds give."""

    def __init__(
        self,
        variables: Variables,
        members: Floats,
        estimate: Callable[[Floats, Floats], Estimate],
        log_prior: Floats,
    ) -> None:
        self._variables = variables
        self._log_prior = log_prior
        truth = variables.truth
        passing, sizes = truth.T @ members, members.sum(axis=0)
        rows = np.random.default_rng(0).permutation(np.flatnonzero(members.any(axis=1)))
        self._per_entity = truth.nnz / truth.shape[0]
        rows = rows[: max(500, int(_MAX_WORK / (self._per_entity * len(sizes) + 1)))]
        rows = rows[np.argsort(members[rows].argmax(axis=1), stable=True)]
        self._folds = []
        for number in range(_FOLDS):
            held, own = truth[rows[number::_FOLDS]], members[rows[number::_FOLDS]]
            weights, baselines = estimate(passing - held.T @ own, sizes - own.sum(axis=0))
            used = distinct(held.indices)
            reduced = Estimate(weights[used], baselines)
            self._folds.append(_Fold(held[:, used], own, variables.of_cut[used], reduced))

    def attribute_weights(self) -> Floats:
        """The most probable weight of each variable. Related variables share their evidence."""
        variables = self._variables
        groups = (
            np.zeros(len(variables), int),
            variables.family,
            variables.attribute,
            np.arange(len(variables)),
        )
        ends = np.cumsum([group.max(initial=0) + 1 for group in groups])

        def weights_at(point: Floats) -> Floats:
            parts = zip(_PRIOR_DEVIATIONS, np.split(point, ends[:-1]), groups, strict=True)
            logs = sum(spread * part[group] for spread, part, group in parts)
            return np.asarray(np.exp(np.minimum(logs, _MAX_LOG_WEIGHT)))

        def loss(point: Floats) -> tuple[float, Floats]:
            attribute_weights = weights_at(point)
            value, slope = self._loss(attribute_weights)
            parts = zip(_PRIOR_DEVIATIONS, groups, strict=True)
            slopes = [
                spread * np.bincount(group, slope * attribute_weights, 1) for spread, group in parts
            ]
            return value + float(point @ point) / 2, np.concatenate(slopes) + point

        start = np.zeros(ends[-1])
        start[0] = -np.log1p(self._per_entity / 10) / 4
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ROUNDS})
        return weights_at(found.x)

    def temperature(self, attribute_weights: Floats) -> float:
        """The divisor of scores that makes probabilities most nearly true."""
        scores = np.concatenate([self._scores(fold, attribute_weights) for fold in self._folds])
        members = np.concatenate([fold.members for fold in self._folds])

        def loss(log: float) -> float:
            return float(log**2 / 2 - (log_softmax(scores / np.exp(log), axis=1) * members).sum())

        return round(float(np.exp(minimize_scalar(loss, bounds=(-2, 12)).x)), 6)

    def _scores(self, fold: _Fold, attribute_weights: Floats) -> Floats:
        weights, baselines = fold.estimate
        evidence = fold.truth @ (weights * attribute_weights[fold.variable, None])
        return np.asarray(evidence + attribute_weights @ baselines + self._log_prior)

    def _loss(self, attribute_weights: Floats) -> tuple[float, Floats]:
        value, slope = 0.0, np.zeros(len(attribute_weights))
        for fold in self._folds:
            logs = log_softmax(self._scores(fold, attribute_weights), axis=1)
            value -= float((logs * fold.members).sum())
            error = np.exp(logs) - fold.members
            by_cut = np.einsum("ij,ij->i", fold.truth.T @ error, fold.estimate.weights)
            slope += np.bincount(fold.variable, by_cut, len(attribute_weights))
            slope += fold.estimate.baselines @ error.sum(axis=0)
        return value, slope
