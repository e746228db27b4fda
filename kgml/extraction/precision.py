"""How often a new triple is right, by its score. Missing facts count as false in training.

If m triples are missing for each known one, then of U new candidates that score like K known ones,
m K are true. Held-out scores give K / U. The subjects that have a value give m: as often as their
surest candidates are that value, so often the surest are true.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from kgml._util.arrays import Bools, Floats
from kgml.tasks.precision import LEVELS, Precision, steps
from kgml.values.tally import least_share

# A subject may have a value just because its text states one, which flatters a weak model. So m
# is at most 1, unless the surest candidates are at least this sure.
_PLAINLY_STATED = 0.8
_PRIOR_MARKS = 3.0  # what the graph's own estimate of m weighs against a person's labels


class HeldOut(NamedTuple):
    """Candidates, with their scores by a model that never saw them."""

    scores: Floats
    known: Bools  # to the graph
    filled: Bools  # whether the graph gives the subject some other value
    right: Bools  # by a person's label
    wrong: Bools


def precisions_of(held: HeldOut) -> tuple[Precision, Precision]:
    """For a subject that has no value, and for one that has."""
    scores, known, filled, right, wrong = held
    true, levels = (known | right) & ~wrong, np.arange(LEVELS + 1)
    curve = _Curve.of(scores, true)
    odds = curve.odds(scores)
    # A known triple whose subject has no other value is like a new one whose subject has none.
    examples = np.bincount(filled[true], minlength=2) + 0.5
    others = np.bincount(filled[~true], odds[~true], minlength=2) + 0.5
    by_stratum = examples / others * others.sum() / examples.sum()
    odds *= by_stratum[filled * 1]

    start, surest = _surest(scores, true, ~true & (filled | wrong))
    is_plain = surest >= _PLAINLY_STATED
    missing = surest / np.mean(curve.odds(scores[scores >= start]) * by_stratum[0])
    missing = missing if is_plain else min(missing, 1)
    marked = (right | wrong) & ~known
    missing = (_PRIOR_MARKS + right[marked].sum()) / (_PRIOR_MARKS / missing + odds[marked].sum())

    # Nothing more is claimed for a score above those that were seen.
    at_level = np.minimum(((levels + 1) / LEVELS) ** 2, scores[true].max())
    claims = np.outer(by_stratum, missing * curve.odds(at_level))
    # In a nearly full graph m is small and unsure, but the surest were measured directly.
    claims[0, is_plain & (at_level >= start)] /= min(missing, 1)
    when_empty, when_filled = np.floor(np.minimum(claims, surest) * 100) / 100
    return steps(levels, when_empty), steps(levels, when_filled)


def _surest(scores: Floats, true: Bools, false: Bools) -> tuple[float, float]:
    """The score above which candidates are most surely right, and how often at least."""
    starts = np.quantile(scores[true], [0.9, 0.75, 0.5, 0.25, 0.1, 0])
    right, wrong = ((scores[each, None] >= starts).sum(axis=0) for each in (true, false))
    shares = least_share(right / (right + wrong), right + wrong)
    return float(starts[shares.argmax()]), float(shares.max())


class _Curve(NamedTuple):
    """The share of the candidates that are known: a logistic curve that levels off below 1."""

    slope: float
    shift: float
    ceiling: float  # as log odds

    @classmethod
    def of(cls, scores: Floats, true: Bools) -> "_Curve":
        from scipy.optimize import minimize

        keys, sizes = np.unique(np.c_[_log_odds(scores).round(1), true], axis=0, return_counts=True)

        def loss(point: Floats) -> float:
            share = cls(*point).share(keys[:, 0])
            likelihood = sizes @ np.log(np.where(keys[:, 1], share, 1 - share) + 1e-12)
            return float(((point - (1, 0, 0)) ** 2) @ (0.5, 0.02, 0.15) - likelihood)

        found = minimize(loss, np.array([1.0, 0, 0]), bounds=[(0, 8), (-20, 20), (-8, 8)])
        return cls(*found.x.round(3).tolist())

    def share(self, log_odds: Floats) -> Floats:
        return np.asarray(expit(self.ceiling) * expit(self.slope * log_odds + self.shift))

    def odds(self, scores: Floats) -> Floats:
        share = self.share(_log_odds(scores))
        return share / (1 - share)


def _log_odds(scores: Floats) -> Floats:
    return np.asarray(logit(np.clip(scores, 1e-6, 1 - 1e-6)))
