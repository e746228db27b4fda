"""Naive Bayes, in log space, as a sum of weights over conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import Floats, Ints, Matrix, incidence
from kgml.features.table import Kind, Table
from kgml.learners.base import UNLABELLED, Learner
from kgml.learners.bayes.held_back import Calibration
from kgml.learners.bayes.likelihoods import Budget, Counts, Variables
from kgml.learners.bayes.selection import Candidates, Scorecard, select_cuts
from kgml.learners.bayes.weighting import FEW_ENTITIES, fit_weighting, nested_calibration
from kgml.learners.em import expectation_maximisation
from kgml.models.weighted_sum import MAX_READABLE, WeightedSum, from_middle

# By default, the conditions cost no more than Virtuoso can compile and run. A value costs 1, as a
# row of a table. A word has a row for each form, and a pair of facts may need a block of its own.
MAX_COST = 1500
_COST_OF_OTHERS, _COST_OF_WORD, _COST_OF_PAIR = 2, 3, 10
_NEGLIGIBLE = 0.002  # a weighted model leaves out a weight that is no larger
_MIN_SHARE = 0.01  # of an unlabelled entity's likeliest label
_EM_ROUNDS = 30


@dataclass
class NaiveBayes(Learner):
    """Naive Bayes, with the likelihood that fits each attribute.

    Args:
        smoothing: Added to each outcome's count.
        bins: The most bins for a number or a count.
        weighted: Whether to weight each attribute as predicts best on held-back entities. False
            gives the textbook's model, with Laplace smoothing.
        calibrated: Whether to fit the probabilities on folds. It never changes a label.
        unlabelled_weight: How much an unlabelled entity counts in EM, from 0 to 1.
        max_conditions: The most conditions. Up to 200 are chosen one at a time, for a model that
            can be read. None is up to 1,500 if weighted, and no limit for the textbook's model.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.NaiveBayes(weighted=False))
        >>> kgml.predict(model, zoo, ["zoo:heron"]).labels
        ['bird']
    """

    uses_unlabelled: ClassVar[bool] = True

    smoothing: float = 1.0
    bins: int = 12
    weighted: bool = True
    calibrated: bool = True
    unlabelled_weight: float = 0.5
    max_conditions: int | None = None

    @property
    def name(self) -> str:
        return "bayes"

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> WeightedSum:
        self.check()
        variables, rows = Variables(table, self.bins), np.flatnonzero(labels != UNLABELLED)
        members = incidence(rows, labels[rows], (len(labels), len(label_names))).astype(float)
        if not len(variables):
            log_prior = Counts.of(variables.within, members).log_prior
            return WeightedSum((), np.zeros((0, len(log_prior))), log_prior - log_prior.max())
        if self.weighted and (most := self.max_conditions) and most <= MAX_READABLE:
            if len(rows) < len(labels):
                members = self._whole(variables, labels, members, _exportable(table, variables))[2]
            candidates = Candidates.of(table.columns, variables.bins.cuts(), variables.bins.truth())
            offered, card, calibration = select_cuts(
                table, candidates, labels, members, most, self.smoothing
            )
            cuts = [offered[i] for i in card.chosen.tolist()]
        else:
            budget = self._budget(table, variables)
            card, calibration, _ = self._whole(variables, labels, members, budget)
            cuts = variables.bins.cuts(card.chosen)
            if self.weighted and self.calibrated and len(rows) in FEW_ENTITIES:
                estimate = partial(variables.proportional, smoothing=self.smoothing)
                calibration = nested_calibration(variables, labels, members, estimate, budget)
        return WeightedSum(
            tuple(map(table.columns.condition, cuts)),
            card.weights,
            card.intercepts - card.intercepts.max(),
            *(calibration if self.calibrated else Calibration()),
        )

    def _budget(self, table: Table, variables: Variables) -> Budget:
        if self.weighted and not self.max_conditions:
            return _exportable(table, variables)
        return Budget(np.ones(len(variables.bins), int), self.max_conditions or len(variables.bins))

    def _whole(
        self, variables: Variables, labels: Ints, members: Matrix, budget: Budget
    ) -> tuple[Scorecard, Calibration, Matrix]:
        """The model over all the variables, less the weakest cuts over the budget. Then its
        calibration, and `members` with what it makes of the unlabelled rows."""
        smoothed = variables.proportional if self.weighted else variables.laplace
        labelled = Counts.of(variables.within, members)
        estimate, calibration = fit_weighting(
            variables,
            labels,
            labelled,
            partial(smoothed, smoothing=self.smoothing),
            budget,
            self.weighted,
        )

        def maximise(counts: Counts) -> tuple[Matrix, Floats]:
            weights, baselines = estimate(counts)
            return weights, baselines.sum(axis=0) + counts.log_prior

        if (labels == UNLABELLED).any():
            (weights, intercepts), shares, _ = expectation_maximisation(
                lambda shares: maximise(Counts.of(variables.within, _sparse(shares))),
                lambda model: (variables.within @ model[0]).toarray() + model[1],
                members.toarray(),
                labels=labels,
                unlabelled_weight=self.unlabelled_weight,
                rounds=_EM_ROUNDS,
            )
            members = _sparse(
                shares * np.where(labels == UNLABELLED, self.unlabelled_weight, 1)[:, None]
            )
        else:
            weights, intercepts = maximise(labelled)
        weights = variables.bins.to_cuts @ weights
        chosen = np.flatnonzero(np.diff(weights.indptr))
        dense = from_middle(weights[chosen].toarray())
        if self.weighted:
            dense[np.abs(dense) <= _NEGLIGIBLE] = 0
        kept = dense.any(axis=1)
        return Scorecard(chosen[kept], dense[kept], intercepts), calibration, members

    def check(self) -> None:
        self.require_between("smoothing", 0, np.inf)
        self.require_integer("bins", least=2, optional=False)
        self.require_integer("max_conditions", least=1)
        self.require_one_of("weighted", True, False)
        self.require_one_of("calibrated", True, False)
        self.require_between("unlabelled_weight", 0, np.nextafter(1, 2), or_equal=True)


def _exportable(table: Table, variables: Variables) -> Budget:
    columns = table.columns
    kinds = [columns.is_pair, columns.kind == Kind.WORD, columns.kind == Kind.VALUE]
    costs = np.select(kinds, [_COST_OF_PAIR, _COST_OF_WORD, 1], _COST_OF_OTHERS)
    return Budget(costs[variables.bins.column], MAX_COST)


def _sparse(shares: Floats) -> Matrix:
    """Without each row's far smaller shares, which would give every cut a count for every label."""
    return csr_array(shares * (shares >= _MIN_SHARE * shares.max(axis=1, keepdims=True)))
