"""Selective naive Bayes: a few conditions, each a yes-or-no variable with a power of its own.

Conditions are added one at a time, each for what it adds to those before it. Held-back entities
tell when to stop, and give the temperature.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import NONE, Bools, Floats, Ints, Matrix, rows_of, softmax
from kgml.features.table import Columns, Cut, Kind, Table
from kgml.learners.base import UNLABELLED
from kgml.learners.bayes.boundaries import boundaries
from kgml.learners.bayes.held_back import (
    Calibration,
    affordable,
    calibration_of,
    folds_of,
    log_loss,
    temperature_of,
)
from kgml.learners.bayes.likelihoods import Counts
from kgml.models.weighted_sum import from_middle

_FOLDS = 4
_MAX_WEIGHTS = 2_000_000  # candidates times labels
_GROWTH = 0.3  # a round adds this share of the conditions so far, and then refits all the powers
_SHORTLIST = 150  # the candidates of a round
_POWER_PRECISION = 4.0  # of the normal prior on a power
_MIN_GAIN = 0.03  # of log likelihood
_TOLERANCE, _MIN_EVIDENCE = 1.0, 3.0  # in the held-back entities' log likelihood
_MIN_DEVIATIONS = 1.0  # between a label and the middle one, for a condition to tell about it
_MAX_CORRELATION = 0.85  # with a condition that is already there
_MAX_STEP = 3.0  # in log odds, past which Newton's method overshoots
# What is left of the gain of a condition that is harder to read, or less general.
_PER_STEP, _ANY_PREDICATE, _INDIVIDUAL = 0.9, 0.55, 0.75
_HANDICAP = 1.5  # it loses the same share of this much too, so a small gain is never enough


class Scorecard(NamedTuple):
    chosen: Ints  # cuts
    weights: Floats  # those by labels
    intercepts: Floats

    def scores(self, truth: Matrix) -> Floats:
        return np.asarray(truth[:, self.chosen] @ self.weights + self.intercepts)


class Candidates(NamedTuple):
    cuts: Sequence[Cut]
    truth: Matrix  # entities by cuts
    plainness: Floats  # by cut, from 0 to 1
    group: Ints  # by cut; a model has one cut of a group at most

    @classmethod
    def of(cls, columns: Columns, cuts: Sequence[Cut], truth: Matrix) -> "Candidates":
        column = np.array([cut.column for cut in cuts], np.int64)
        plainness = (
            _PER_STEP ** (columns.steps + columns.is_vote - 1)
            * _ANY_PREDICATE**columns.by_any_predicate
            * _INDIVIDUAL ** (columns.names_individual | (columns.kind == Kind.VOTE))
        )
        # One vote at two shares would read as the same thing said twice.
        group = np.where(columns.is_vote[column], -1 - column, np.arange(len(cuts)))
        return cls(cuts, truth, plainness[column], group)

    def with_boundaries(self, table: Table, rows: Ints, labels: Ints) -> "Candidates":
        """With the thresholds that the labels of these rows point to, in place of their
        columns' bins."""
        rows = affordable(rows[labels[rows] != UNLABELLED], self.truth, 1)
        if not (found := boundaries(table, self.cuts, rows, labels)):
            return self
        columns, parted = table.columns, {cut.column for cut in found}
        kept = [
            i
            for i, (column, threshold) in enumerate(self.cuts)
            # A count's first cut asks whether there is any, which no boundary does.
            if column not in parted or (threshold == 1 and not columns.is_number[column])
        ]
        cuts = [*(self.cuts[i] for i in kept), *found]
        truth = csr_array(hstack([self.truth[:, kept], table.passing(found)], "csr", float))
        order = sorted(range(len(cuts)), key=lambda i: cuts[i].column)  # ties go to the simpler
        return self.of(columns, [cuts[i] for i in order], truth[:, order])


def select_cuts(
    table: Table,
    candidates: Candidates,
    labels: Ints,
    members: Matrix,
    most: int,
    smoothing: float = 1.0,
) -> tuple[Sequence[Cut], Scorecard, Calibration]:
    """The cuts on offer, a scorecard of at most so many of them, and its calibration.

    `members` may give shares of labels to the rows that are UNLABELLED, which are then learned
    from, but never held back.
    """
    truth = candidates.truth

    def rounds(offered: Candidates, rows: Ints) -> Iterator[Scorecard]:
        search = _Search(offered._replace(truth=offered.truth[rows]), members[rows], smoothing)
        return search.rounds(most)

    everyone = np.arange(len(labels))
    # Without a label's only entity, a fold would hold that label impossible.
    names, sizes = np.unique(labels, return_counts=True)
    repeated = np.where(np.isin(labels, names[sizes > 1]), labels, UNLABELLED)
    tested = repeated if (repeated != UNLABELLED).any() else labels
    folds = [rows for rows in folds_of(tested, truth, members.shape[1], _FOLDS) if len(rows)]
    held, by_fold = labels[np.concatenate(folds)], []
    for rows in folds:
        others = np.setdiff1d(everyone, rows)
        offered = candidates.with_boundaries(table, others, labels)
        own = offered.truth[rows]
        by_fold.append([card.scores(own) for card in rounds(offered, others)])

    def scores_after(number: int) -> Floats:
        return np.vstack([by_round[min(number, len(by_round) - 1)] for by_round in by_fold])

    losses = [
        log_loss(scores / temperature_of(scores, held), held)[0]
        for scores in map(scores_after, range(max(map(len, by_fold))))
    ]
    # The last round that is about as good as the best, if the best is clearly better than none.
    # The luckiest of many cuts wins in every fold, so it takes more to be clear the more there are.
    is_clear = losses[0] - min(losses) > _MIN_EVIDENCE + np.log(truth.shape[1])
    good = np.flatnonzero(np.array(losses) <= min(losses) + _TOLERANCE)
    last = good[-1] if is_clear else 0
    offered = candidates.with_boundaries(table, everyone, labels)
    *_, card = islice(rounds(offered, everyone), last + 1)
    return offered.cuts, card, calibration_of(scores_after(last), held)


class _Search:
    def __init__(self, candidates: Candidates, members: Matrix, smoothing: float) -> None:
        _, truth, plainness, group = candidates
        counts, labels = Counts.of(truth, members), members.shape[1]
        self._cuts = _most_telling(counts, plainness, _MAX_WEIGHTS // labels)
        self._ratios = _log_ratios(counts.passing[self._cuts].toarray(), counts.sizes, smoothing)
        self._plainness, self._group = plainness[self._cuts], group[self._cuts]
        rows = np.sort(affordable(np.arange(truth.shape[0]), truth, labels))
        self._truth = csr_array(truth[rows][:, self._cuts].T)  # cuts by entities
        self._members = members[rows].toarray()
        self._sizes = self._members.sum(axis=1, keepdims=True)
        self._chosen: Ints = NONE
        self._powers: Floats = np.zeros(0)
        self._intercepts = counts.log_prior
        self._scores = np.tile(self._intercepts, (len(rows), 1))
        self._barred = np.zeros(len(self._cuts), bool)

    def rounds(self, most: int) -> Iterator[Scorecard]:
        """Ever larger models, from the one with no condition."""
        while True:
            weights = self._ratios[self._chosen] * self._powers[:, None]
            yield Scorecard(self._cuts[self._chosen], weights, self._intercepts)
            size = len(self._chosen)
            self._add(min(most - size, max(1 + (size > 1), int(_GROWTH * size))))
            if len(self._chosen) == size:
                return
            self._refit()

    def _add(self, count: int) -> None:
        if not count:
            return
        gains = self._gains(self._truth, slice(None))[0]
        shortlist = np.flatnonzero((gains > _MIN_GAIN) & ~self._barred)
        shortlist = shortlist[np.argsort(-gains[shortlist], stable=True)[:_SHORTLIST]]
        truth = self._truth[shortlist]
        for _ in range(count if len(shortlist) else 0):
            own, powers, shares = self._gains(truth, shortlist)
            best = int((own * ~self._barred[shortlist]).argmax())
            cut = shortlist[best]
            if self._barred[cut] or own[best] <= max(_MIN_GAIN, gains[shortlist[-1]] / 2):
                return
            power = min(powers[best], _MAX_STEP / np.ptp(self._ratios[cut]))
            weights, true = power * self._ratios[cut], truth[[best]].toarray()[0]
            self._chosen = np.append(self._chosen, cut)
            self._powers = np.append(self._powers, power)
            self._intercepts = self._intercepts - weights * shares[best]
            self._scores += (true[:, None] - shares[best]) * weights
            self._barred |= _near_copies(self._truth, true) | (self._group == self._group[cut])

    def _gains(self, truth: Matrix, cuts: Ints | slice) -> tuple[Floats, Floats, Floats]:
        """By one step of Newton's method on each cut's power: the gain, and the power. Last, the
        share of each label's curvature that is at the cut's entities."""
        ratios, probabilities = self._ratios[cuts], softmax(self._scores)
        labels = ratios.shape[1]
        residual = self._members - self._sizes * probabilities
        curvature = self._sizes * probabilities * (1 - probabilities)
        own = truth @ curvature
        shares = own / (curvature.sum(axis=0) + 1e-9)
        slope = np.einsum("ij,ij->i", truth @ residual - shares * residual.sum(axis=0), ratios)
        centred = ratios - (np.einsum("ij,ij->i", own, ratios) / (own.sum(axis=1) + 1e-9))[:, None]
        bend = np.einsum("ij,ij->i", own * (1 - shares), centred**2) * labels / (labels - 1)
        powers = np.maximum(slope, 0) / (bend + _POWER_PRECISION)
        gains = (slope * powers / 2 + _HANDICAP) * self._plainness[cuts] - _HANDICAP
        # Rounded, so that ties go to the simpler cut whatever the order of a sum.
        return gains.astype(np.float32), powers, shares

    def _refit(self) -> None:
        """The most probable powers and intercepts. A cut whose power falls to 0 goes."""
        truth, ratios = self._truth[self._chosen], self._ratios[self._chosen]
        by_entity, (entities, labels) = truth.T, self._members.shape
        share = truth.sum(axis=1) / entities
        # With the cuts centred and the unknowns scaled alike, a few steps are enough.
        spread = share * (1 - share) * ratios.var(axis=1)
        bend = np.append(
            self._members.sum(axis=0) / 3 + 1, entities * spread / 5 + _POWER_PRECISION
        )
        scale = bend**-0.5

        def loss(point: Floats) -> tuple[float, Floats]:
            centre, powers = np.split(point * scale, [labels])
            weights = ratios * powers[:, None]
            probabilities = softmax(by_entity @ weights + (centre - share @ weights))
            error = self._sizes * probabilities - self._members
            by_label = error.sum(axis=0)
            slope = np.einsum("ij,ij->i", truth @ error - np.outer(share, by_label), ratios)
            value = -np.vdot(self._members, np.log(probabilities + 1e-300))
            return (
                float(value + _POWER_PRECISION * powers @ powers / 2),
                np.append(by_label, slope + _POWER_PRECISION * powers) * scale,
            )

        start = np.append(self._intercepts + (share * self._powers) @ ratios, self._powers) / scale
        bounds = Bounds(np.where(np.arange(len(start)) < labels, -np.inf, 0), np.inf)
        found = minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 12}
        )
        centre, powers = np.split(found.x * scale, [labels])
        self._intercepts = centre - (share * powers) @ ratios
        self._scores = by_entity @ (ratios * powers[:, None]) + self._intercepts
        self._chosen, self._powers = self._chosen[powers > 0], powers[powers > 0]


def _most_telling(counts: Counts, plainness: Floats, most: int) -> Ints:
    """So many cuts, in their order: those whose entities' labels differ most from everyone's."""
    passing, total = counts.passing, counts.passing.sum(axis=1)
    cut = rows_of(passing)
    expected = total[cut] * counts.sizes[passing.indices] / counts.sizes.sum()
    telling = np.bincount(cut, passing.data * np.log(passing.data / expected), len(total))
    return np.sort(np.argsort(-telling * plainness, stable=True)[:most])


def _log_ratios(passing: Floats, sizes: Floats, smoothing: float) -> Floats:
    """Cuts by labels: the log odds of passing, less those of the middle label. Labels that are
    within chance of the middle one get 0."""
    extra = smoothing * len(sizes) * np.maximum(sizes, 1e-9) / sizes.sum()
    true, false = passing + extra, sizes - passing + extra
    ratios = from_middle(np.log(true / false))
    return np.where(ratios**2 > _MIN_DEVIATIONS**2 * (1 / true + 1 / false), ratios, 0)


def _near_copies(truth: Matrix, true: Floats) -> Bools:
    """By cut, whether it is true of much the same entities, or of much the opposite ones."""
    shares, share = np.diff(truth.indptr) / len(true), true.mean()
    covariance = truth @ true / len(true) - shares * share
    variances = shares * (1 - shares) * share * (1 - share)
    return np.asarray(covariance**2 >= _MAX_CORRELATION**2 * variances)
