"""Attribute weighting: how far to trust each variable of naive Bayes.

Paths in a graph overlap, so many variables repeat one another, and many are noise. Each variable's
log-likelihood is therefore multiplied by a weight, which is fitted by cross-validation. The model
stays a sum over conditions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from kgml._util.arrays import Floats, Ints, Matrix, compact, rows_of
from kgml.learners.base import UNLABELLED
from kgml.learners.bayes.held_back import Calibration, calibration_of, folds_of, log_loss
from kgml.learners.bayes.likelihoods import (
    Budget,
    Counts,
    Estimate,
    Variables,
    keeping,
    scaled_rows,
)

FEW_ENTITIES = range(6, 1001)  # so few that the powers fit chance, but enough for nested folds
_FOLDS, _OUTER_FOLDS = 5, 3
_ROUNDS, _ROUGH_ROUNDS = 30, 12  # in all, and of those before cuts are left out
# A log power is the sum of four normal terms: for all, by family, by attribute, by variable.
_PRIOR_DEVIATIONS = (2.0, 1.0, 0.5, 0.6)
_MAX_LOG_POWER = 3.0


class Weighting(NamedTuple):
    estimate: Callable[[Counts], Estimate]  # with the powers, and no more cuts than are allowed
    calibration: Calibration


def fit_weighting(
    variables: Variables,
    labels: Ints,
    whole: Counts,
    estimate: Callable[[Counts], Estimate],
    budget: Budget,
    weighted: bool,
) -> Weighting:
    """Fits on folds, each scored by the likelihoods that the other folds give.

    Over the budget, rough powers tell which cuts to keep. Each fold keeps those that are
    strongest by the others' counts, and the powers are fitted again to what is left.
    """
    folds = folds_of(labels, variables.within, len(whole.sizes), _FOLDS)
    rows, fold = np.concatenate(folds), np.repeat(np.arange(_FOLDS), list(map(len, folds)))
    truth, held = variables.within[rows], labels[rows]
    counts = whole.without_each(truth, held, fold, _FOLDS)
    estimates, prior = estimate(counts), _Prior(variables)
    point, rounds = prior.start * weighted, _ROUNDS
    if weighted and budget.is_exceeded:
        scorer = _Scorer(variables, truth, fold, estimates, whole.log_prior)
        point, rounds = (
            prior.most_probable(scorer, held, point, _ROUGH_ROUNDS),
            _ROUNDS - _ROUGH_ROUNDS,
        )
    rough = prior.powers(point)
    estimates = variables.strongest(estimates, counts, rough, budget)
    scorer = _Scorer(variables, truth, fold, estimates, whole.log_prior)
    powers = prior.powers(prior.most_probable(scorer, held, point, rounds)) if weighted else rough

    def weighted_estimate(counts: Counts) -> Estimate:
        weights, baselines = variables.strongest(estimate(counts), counts, rough, budget)
        return Estimate(
            scaled_rows(weights, powers[variables.of_cut]), scaled_rows(baselines, powers)
        )

    return Weighting(weighted_estimate, calibration_of(scorer.scores(powers), held))


def nested_calibration(
    variables: Variables,
    labels: Ints,
    members: Matrix,
    estimate: Callable[[Counts], Estimate],
    budget: Budget,
) -> Calibration:
    """From folds that had no part in the powers either. On the folds that the powers were fitted
    to, the best temperature is about 1, however well they fit by chance."""
    folds = folds_of(labels, variables.within, members.shape[1], _OUTER_FOLDS)
    log_prior, scores = Counts.of(variables.within, members).log_prior, []
    for rows in folds:
        others = labels.copy()
        others[rows] = UNLABELLED
        seen = Counts.of(variables.within, scaled_rows(members, others != UNLABELLED))
        weighting = fit_weighting(variables, others, seen, estimate, budget, weighted=True)
        weights, baselines = weighting.estimate(seen)
        evidence = (variables.within[rows] @ weights).toarray()
        scores.append(evidence + baselines.sum(axis=0) + log_prior)
    return calibration_of(np.vstack(scores), labels[np.concatenate(folds)])


class _Prior:
    """Over the powers, by which related variables share their evidence. A point holds the terms
    of all the log powers, each in its own deviations."""

    def __init__(self, variables: Variables) -> None:
        each = np.arange(len(variables))
        groups = np.column_stack([each * 0, variables.family, variables.attribute, each])
        sizes = groups.max(axis=0) + 1
        term = (groups + np.cumsum(sizes) - sizes).ravel()
        starts = np.arange(len(each) + 1) * len(sizes)
        self._terms = csr_array((np.tile(_PRIOR_DEVIATIONS, len(each)), term, starts))
        self.start: Floats = np.zeros(self._terms.shape[1])
        self.start[0] = -np.log1p(variables.true_cuts / 10) / 4

    def powers(self, point: Floats) -> Floats:
        return np.asarray(np.exp(np.minimum(self._terms @ point, _MAX_LOG_POWER)))

    def most_probable(self, scorer: "_Scorer", labels: Ints, start: Floats, rounds: int) -> Floats:
        by_term = self._terms.T

        def loss(point: Floats) -> tuple[float, Floats]:
            powers = self.powers(point)
            value, error = log_loss(scorer.scores(powers), labels)
            return value + float(point @ point) / 2, by_term @ (
                scorer.slope(error) * powers
            ) + point

        return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": rounds}).x


class _Scorer:
    """The scores of all the folds as one product, which has a column for each fold and bin."""

    def __init__(
        self, variables: Variables, truth: Matrix, fold: Ints, estimate: Estimate, log_prior: Floats
    ) -> None:
        weights, labels, cuts = estimate.weights, len(log_prior), truth.shape[1]
        folds = weights.shape[1] // labels
        true = truth.indices + np.repeat(fold * cuts, np.diff(truth.indptr))
        own_fold, label = np.divmod(weights.indices, labels)
        weighted = rows_of(weights) + own_fold.astype(np.int64) * cuts
        is_true, is_used = np.zeros((2, folds * cuts), bool)
        is_true[true] = True
        is_used[weighted] = is_true[weighted]
        used, column = np.flatnonzero(is_used), compact(np.cumsum(is_used) - 1)
        entries = truth.data, column[true], truth.indptr
        self._truth = keeping(csr_array(entries, (len(fold), len(used))), is_used[true])
        dense, live = np.zeros((len(used), labels)), np.flatnonzero(is_used[weighted])
        dense[column[weighted[live]], label[live]] = weights.data[live]
        # Only differences between labels count. Of two labels, that halves the work.
        self._weights = dense[:, 1:] - dense[:, :1]
        self._variable = variables.of_cut[used % cuts]
        self._baselines, self._log_prior, self._fold = estimate.baselines, log_prior, fold
        self._in_fold = (fold == np.arange(folds)[:, None]).astype(float)
        self._transposed, self._by_label = self._truth.T, self._baselines.T

    def scores(self, powers: Floats) -> Floats:
        baselines = (self._by_label @ powers).reshape(len(self._in_fold), -1)
        scores: Floats = (baselines + self._log_prior)[self._fold]
        scores[:, 1:] += self._truth @ (self._weights * powers[self._variable, None])
        return scores

    def slope(self, error: Floats) -> Floats:
        """By power, from the slope by each score."""
        by_cut = np.einsum("ij,ij->i", self._transposed @ error[:, 1:], self._weights)
        slope = self._baselines @ (self._in_fold @ error).ravel()
        return np.asarray(slope + np.bincount(self._variable, by_cut, len(slope)))
