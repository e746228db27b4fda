"""What is kept of held-out probabilities: a few numbers for each entity and for each label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.evaluation.results import CalibrationBin
from kgml.models.answers import Answers

_BINS = 10
_MIN_PROBABILITY = np.finfo(float).eps  # so that one impossible answer leaves the log loss finite


class Forecasts(NamedTuple):
    """Of one fold, or of several pooled."""

    predicted: Ints
    confidence: Floats  # the probability of the predicted label
    likelihood: Floats  # the probability of the true label
    pairs: Floats  # for each label: of an entity that has it and one that hasn't, in one fold
    wins: Floats  # those in which the first gets the label's higher probability; a tie is half

    @classmethod
    def of(cls, answers: Answers, true: Ints, labels: int) -> "Forecasts":
        """Some of the `labels` may be unknown to the model, and have probability 0."""
        likelihood, sizes = answers.probability_of(true), np.bincount(true, minlength=labels)
        pairs = (sizes * (len(true) - sizes)).astype(float)
        wins = pairs - _losses(answers, true, likelihood, sizes)
        return cls(answers.labels, answers.confidence, likelihood, pairs, wins)

    @classmethod
    def pooled(cls, folds: Sequence["Forecasts"], order: Ints) -> "Forecasts":
        predicted, confidence, likelihood, pairs, wins = zip(*folds, strict=True)
        return cls(
            np.concatenate(predicted)[order],
            np.concatenate(confidence)[order],
            np.concatenate(likelihood)[order],
            np.sum(pairs, axis=0),
            np.sum(wins, axis=0),
        )

    @property
    def log_loss(self) -> float:
        return float(-np.log(np.maximum(self.likelihood, _MIN_PROBABILITY)).mean()) + 0.0

    @property
    def auc(self) -> float | None:
        """The mean over the labels that have pairs; of two labels, the second's.

        No pair spans two folds. A fold that tests more of a label was trained on fewer, so across
        folds even the majority class would rank worse than chance.
        """
        ranked = np.flatnonzero(self.pairs)[len(self.pairs) == 2 :]
        return float((self.wins[ranked] / self.pairs[ranked]).mean()) if len(ranked) else None

    def calibration(self, true: Ints) -> tuple[CalibrationBin, ...]:
        """The bins that hold an answer. Each includes its lower end, and the last also 1."""
        bins = np.searchsorted(np.arange(1, _BINS) / _BINS, self.confidence, "right")
        right = self.predicted == true
        return tuple(
            CalibrationBin(
                low=i / _BINS,
                high=(i + 1) / _BINS,
                count=int((bins == i).sum()),
                claimed=float(self.confidence[bins == i].mean()),
                right=float(right[bins == i].mean()),
            )
            for i in np.unique(bins).tolist()
        )


def _losses(answers: Answers, true: Ints, likelihood: Floats, sizes: Ints) -> Floats:
    """For each label, the pairs in which the entity that lacks it gets the higher probability."""
    own = np.sort(true + 1j * likelihood)  # complex numbers sort by label, then by probability
    first, least = np.cumsum(sizes) - sizes, np.full(len(sizes), np.inf)
    least[sizes > 0] = own.imag[first[sizes > 0]]
    losses, known = np.zeros(len(sizes)), 0
    for probabilities, entities in answers.batches():
        known = probabilities.shape[1]
        # Most probabilities are below those of all the label's entities, and need no search.
        label, row = np.nonzero((probabilities >= least[:known]).T)
        keys = label + 1j * probabilities[row, label]
        beaten = (own.searchsorted(keys, "left") + own.searchsorted(keys, "right")) / 2
        losses += np.bincount(label, (beaten - first[label]) * entities[row], len(sizes))
    losses[known:] = sizes[known:] * len(true) / 2
    return np.asarray(losses - sizes**2 / 2)  # less the pairs among the label's own entities
