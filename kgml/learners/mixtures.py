"""Mixtures of independent features, fitted by EM. A missing number says nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
from scipy.special import gammaln

from kgml._util.arrays import Bools, Floats, Ints, Matrix, ones_like
from kgml.learners.em import Fitted, expectation_maximisation

# Each component starts with this many imagined entities, so that none collapses on one value.
_PRIOR = 1.0
_PRIOR_VARIANCE = 0.05
_TRIAL_STARTS = 5
_TRIAL_ROUNDS = 8


class Family(Protocol):
    """Some columns, and their kind of distribution. Parameters are columns by components."""

    def maximise(self, weights: Floats) -> Any: ...

    def log_likelihood(self, parameters: Any) -> Floats:
        """Rows by components."""

    def log_prior(self, parameters: Any) -> float: ...


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats  # by component
    parameters: tuple[Any, ...]  # by family


@dataclass(frozen=True, eq=False)
class Bernoullis:
    """Yes-or-no columns. The parameters are the chances of yes."""

    flags: Matrix

    def maximise(self, weights: Floats) -> Floats:
        return np.asarray(
            (self.flags.T @ weights + _PRIOR * self._usual) / (weights.sum(0) + _PRIOR)
        )

    def log_likelihood(self, parameters: Floats) -> Floats:
        no = np.log1p(-parameters)
        return np.asarray(self.flags @ (np.log(parameters) - no) + no.sum(axis=0))

    def log_prior(self, parameters: Floats) -> float:
        imagined = self._usual * np.log(parameters) + (1 - self._usual) * np.log1p(-parameters)
        return _PRIOR * float(imagined.sum())

    @cached_property
    def _usual(self) -> Floats:
        return np.asarray((self.flags.sum(axis=0)[:, None] + 0.5) / (self.flags.shape[0] + 1))


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Standardised numbers, stored where known. The parameters are means and variances."""

    values: Matrix

    def maximise(self, weights: Floats) -> tuple[Floats, Floats]:
        size, total = self._known.T @ weights, self.values.T @ weights
        means = total / np.maximum(size, 1e-12)
        scatter = self._squares.T @ weights - means * total
        return means, (scatter + _PRIOR * _PRIOR_VARIANCE) / (size + _PRIOR)

    def log_likelihood(self, parameters: tuple[Floats, Floats]) -> Floats:
        means, variances = parameters
        constant = self._known @ (means**2 / variances + np.log(2 * np.pi * variances))
        varying = self._squares @ (1 / variances) - 2 * (self.values @ (means / variances))
        return np.asarray(-(constant + varying) / 2)

    def log_prior(self, parameters: tuple[Floats, Floats]) -> float:
        variances = parameters[1]
        return -_PRIOR / 2 * float((np.log(variances) + _PRIOR_VARIANCE / variances).sum())

    @cached_property
    def _known(self) -> Matrix:
        return ones_like(self.values)

    @cached_property
    def _squares(self) -> Matrix:
        return self.values.power(2)


@dataclass(frozen=True, eq=False)
class Poissons:
    """Counts. The parameters are their means.

    In a column that `may_be_missing`, a count that is not stored is unknown, and elsewhere 0.
    """

    counts: Matrix
    may_be_missing: Bools

    def maximise(self, weights: Floats) -> Floats:
        size = np.where(self.may_be_missing[:, None], self._known.T @ weights, weights.sum(axis=0))
        return np.asarray(
            (self.counts.T @ weights + self._weak * self._usual) / (size + self._weak)
        )

    def log_likelihood(self, parameters: Floats) -> Floats:
        optional = parameters * self.may_be_missing[:, None]
        expected = self._known @ optional + (parameters - optional).sum(axis=0)
        return np.asarray(self.counts @ np.log(parameters) - expected - self._log_factorials)

    def log_prior(self, parameters: Floats) -> float:
        return float((self._weak * (self._usual * np.log(parameters) - parameters)).sum())

    @cached_property
    def _known(self) -> Matrix:
        return ones_like(self.counts)

    @cached_property
    def _usual(self) -> Floats:
        return np.asarray((self.counts.sum(axis=0)[:, None] + 0.5) / self.counts.shape[0])

    @cached_property
    def _weak(self) -> Floats:
        """The prior's weight: it adds less than one event, however large the counts."""
        return _PRIOR / (1 + self._usual)

    @cached_property
    def _log_factorials(self) -> Floats:
        terms = self.counts.astype(float)
        terms.data = gammaln(terms.data + 1)
        return np.asarray(terms.sum(axis=1)[:, None])


def fit_mixture(families: Sequence[Family], guess: Ints, k: int, seed: int = 0) -> Fitted[Mixture]:
    """Try a few rounds from `guess`, a component for each row, and from random rows; finish the
    likeliest start.
    """

    def maximise(weights: Floats) -> Mixture:
        sizes = weights.sum(axis=0) + _PRIOR
        return Mixture(sizes / sizes.sum(), tuple(family.maximise(weights) for family in families))

    def log_joint(mixture: Mixture) -> Floats:
        parts = zip(families, mixture.parameters, strict=True)
        return np.asarray(np.log(mixture.shares) + sum(f.log_likelihood(p) for f, p in parts))

    def log_prior(mixture: Mixture) -> float:
        parts = zip(families, mixture.parameters, strict=True)
        return _PRIOR * float(np.log(mixture.shares).sum()) + sum(f.log_prior(p) for f, p in parts)

    def around_random_rows() -> Floats:
        weights = np.full((len(guess), k), 1 / len(guess))
        weights[random.choice(len(guess), k, replace=False), np.arange(k)] = 1
        return weights

    random = np.random.default_rng(seed)
    run = partial(expectation_maximisation, maximise, log_joint, log_prior=log_prior)
    best = run(np.eye(k)[guess], rounds=_TRIAL_ROUNDS)
    for _ in range(_TRIAL_STARTS):
        other = run(around_random_rows(), rounds=_TRIAL_ROUNDS)
        best = max(best, other, key=lambda fitted: fitted.likelihoods[-1])
    finished = run(best.memberships)
    return finished._replace(likelihoods=best.likelihoods + finished.likelihoods)
