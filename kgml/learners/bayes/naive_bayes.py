"""Naive Bayes, in log space, as a sum of weights over conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.features.table import Table
from kgml.learners.base import UNLABELLED, Learner
from kgml.learners.bayes.likelihoods import Variables
from kgml.learners.em import expectation_maximisation
from kgml.models.weighted_sum import WeightedSum

_NEGLIGIBLE = 0.002  # a weighted condition that moves no score by this much is left out
_EM_ROUNDS = 30


@dataclass
class NaiveBayes(Learner):
    """Naive Bayes, with the likelihood that fits each attribute.

    Args:
        smoothing: Added to each outcome's count.
        bins: The most bins for a number or a count.
        weighted: Whether to weight each attribute as predicts best on held-back entities. False
            gives the textbook's model, with Laplace smoothing.
        calibrated: Whether to fit a temperature to the probabilities. It never changes a label.
        unlabelled_weight: How much an unlabelled entity counts in EM, from 0 to 1.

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

    @property
    def name(self) -> str:
        return "bayes"

    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> WeightedSum:
        from kgml.learners.bayes.weighting import (
            AttributeWeighting,  # scipy.optimize is slow to import
        )

        self.check()
        variables = Variables(table, self.bins)
        estimate = partial(variables.estimate, smoothing=self.smoothing, plain=not self.weighted)
        members = (labels[:, None] == np.arange(len(label_names))).astype(float)
        log_prior = _log_shares(members.sum(axis=0))
        attribute_weights: Floats = np.ones(len(variables))
        temperature = 1.0
        if len(variables) and (self.weighted or self.calibrated):
            weighting = AttributeWeighting(variables, members, estimate, log_prior)
            attribute_weights = (
                weighting.attribute_weights() if self.weighted else attribute_weights
            )
            temperature = weighting.temperature(attribute_weights) if self.calibrated else 1.0

        def maximise(memberships: Floats) -> tuple[Floats, Floats]:
            sizes = memberships.sum(axis=0)
            weights, baselines = estimate(variables.truth.T @ memberships, sizes)
            return weights * attribute_weights[
                variables.of_cut, None
            ], attribute_weights @ baselines + _log_shares(sizes)

        if (labels == UNLABELLED).any():
            weights, intercepts = expectation_maximisation(
                maximise,
                lambda model: variables.truth @ model[0] + model[1],
                members,
                labels=labels,
                unlabelled_weight=self.unlabelled_weight,
                rounds=_EM_ROUNDS,
            ).model
        else:
            weights, intercepts = maximise(members)
        weights = weights - weights.mean(axis=1, keepdims=True)
        kept = np.flatnonzero(np.abs(weights).max(axis=1) > _NEGLIGIBLE * self.weighted)
        conditions = tuple(table.columns.condition(variables.cuts[i]) for i in kept.tolist())
        return WeightedSum(conditions, weights[kept], intercepts - intercepts.max(), temperature)

    def check(self) -> None:
        self.require_between("smoothing", 0, np.inf)
        self.require_integer("bins", least=2, optional=False)
        self.require_one_of("weighted", True, False)
        self.require_one_of("calibrated", True, False)
        self.require_between("unlabelled_weight", 0, np.nextafter(1, 2), or_equal=True)


def _log_shares(sizes: Floats) -> Floats:
    """A label that no entity has is all but impossible."""
    return np.asarray(np.log(np.maximum(sizes / sizes.sum(), 1e-30)))
