"""How far to trust each variable of naive Bayes, judged on entities that it did not count.

Paths in a graph overlap, so many variables repeat one another, and many are noise. Raising each
likelihood to a power undoes that, and the model stays a sum of weights.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from kgml._util.arrays import Floats, Ints, Matrix, distinct
from kgml.learners.bayes.likelihoods import Estimate, Variables

_FOLDS = 5
_MAX_WORK = 10_000_000  # true cuts times labels, over the entities that judge
_ROUNDS = 30
# How far a log-power may be expected to stray: for all, by family, by attribute, by variable.
_SPREADS = (2.0, 1.0, 0.5, 0.6)
_GREATEST_LOG_POWER = 3.0


class _Fold(NamedTuple):
    truth: Matrix
    members: Floats
    variable: Ints  # by cut
    estimate: Estimate


class Judges:
    """Labelled entities in folds, each with the estimate that the other entities give."""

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

    def powers(self) -> Floats:
        """The most probable power of each variable. Related variables share their evidence."""
        variables = self._variables
        groups = (
            np.zeros(len(variables), int),
            variables.family,
            variables.attribute,
            np.arange(len(variables)),
        )
        ends = np.cumsum([group.max(initial=0) + 1 for group in groups])

        def powers_of(point: Floats) -> Floats:
            parts = zip(_SPREADS, np.split(point, ends[:-1]), groups, strict=True)
            logs = sum(spread * part[group] for spread, part, group in parts)
            return np.asarray(np.exp(np.minimum(logs, _GREATEST_LOG_POWER)))

        def loss(point: Floats) -> tuple[float, Floats]:
            powers = powers_of(point)
            value, slope = self._loss(powers)
            parts = zip(_SPREADS, groups, strict=True)
            slopes = [spread * np.bincount(group, slope * powers, 1) for spread, group in parts]
            return value + float(point @ point) / 2, np.concatenate(slopes) + point

        start = np.zeros(ends[-1])
        start[0] = -np.log1p(self._per_entity / 10) / 4
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ROUNDS})
        return powers_of(found.x)

    def temperature(self, powers: Floats) -> float:
        """The divisor of scores that makes probabilities most nearly true."""
        scores = np.concatenate([self._scores(fold, powers) for fold in self._folds])
        members = np.concatenate([fold.members for fold in self._folds])

        def loss(log: float) -> float:
            return float(log**2 / 2 - (log_softmax(scores / np.exp(log), axis=1) * members).sum())

        return round(float(np.exp(minimize_scalar(loss, bounds=(-2, 12)).x)), 6)

    def _scores(self, fold: _Fold, powers: Floats) -> Floats:
        weights, baselines = fold.estimate
        evidence = fold.truth @ (weights * powers[fold.variable, None])
        return np.asarray(evidence + powers @ baselines + self._log_prior)

    def _loss(self, powers: Floats) -> tuple[float, Floats]:
        value, slope = 0.0, np.zeros(len(powers))
        for fold in self._folds:
            logs = log_softmax(self._scores(fold, powers), axis=1)
            value -= float((logs * fold.members).sum())
            error = np.exp(logs) - fold.members
            by_cut = np.einsum("ij,ij->i", fold.truth.T @ error, fold.estimate.weights)
            slope += np.bincount(fold.variable, by_cut, len(powers))
            slope += fold.estimate.baselines @ error.sum(axis=0)
        return value, slope
