"""The variables of naive Bayes, each with the likelihood that fits it, as weights on bins.

A variable has outcomes, and a label's likelihood is their smoothed frequencies:

- a single-valued attribute is categorical over its values;
- a set of values, or a text, is multinomial over its values or words;
- a number is categorical over bins that share some of their mass with their neighbours;
- a count is categorical over bins, of which none is one.

An entity without the attribute has no outcome, except for a count, so missing values are skipped.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from kgml._util.arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    factorize,
    incidence,
    rows_of,
    run_starts,
    tally,
)
from kgml.features.table import Kind, Table
from kgml.learners.bayes.bins import Bins, differences

_SHARED_WITH_NEIGHBOUR = 0.2
_ROUNDING = 1e-9  # what is left of the difference of two equal sums


class Estimate(NamedTuple):
    weights: Matrix  # bins by labels: an entity's log-likelihood is the sum over its bins,
    baselines: Matrix  # variables by labels: plus these


class Budget(NamedTuple):
    costs: Ints  # by cut
    most: int

    @property
    def is_exceeded(self) -> bool:
        return bool(self.costs.sum() > self.most)


class Counts(NamedTuple):
    """With several folds, the labels are there once for each, here and in an `Estimate`."""

    passing: Matrix  # cuts or bins by labels: how many entities of the label each holds
    sizes: Floats  # how many entities have each label
    folds: int = 1

    @classmethod
    def of(cls, truth: Matrix, members: Matrix) -> "Counts":
        return cls(csr_array(truth.T @ members.tocsc()), members.sum(axis=0).astype(float))

    @property
    def log_prior(self) -> Floats:
        """A label that no entity has is all but impossible."""
        return np.asarray(np.log(np.maximum(self.sizes / self.sizes.sum(), 1e-30)))

    def without_each(self, truth: Matrix, labels: Ints, fold: Ints, folds: int) -> "Counts":
        """For each fold of some of the entities, the counts of all but that fold."""
        count, each = len(self.sizes), np.arange(folds * len(self.sizes))
        members = incidence(np.arange(len(fold)), fold * count + labels, (len(fold), len(each)))
        part, repeated = self.of(truth, members), incidence(each % count, each, (count, len(each)))
        passing = self.passing @ repeated - part.passing
        return Counts(passing, np.tile(self.sizes, folds) - part.sizes, folds)


class Variables:
    def __init__(self, table: Table, bins: int) -> None:
        columns = table.columns
        self.bins = Bins(table, bins)
        self.within, home = self.bins.within, self.bins.home
        kind, attribute = columns.kind[home], columns.attribute[home]
        starts = run_starts(np.where(np.isin(kind, [Kind.VALUE, Kind.WORD]), -1 - attribute, home))
        self.of_cut: Ints = np.cumsum(starts) - 1
        self.attribute = factorize(attribute[starts])[1]
        family = (kind * 4 + columns.depth[home]) * 2 + columns.is_pair[home]
        self.family = factorize(family[starts])[1]
        self._is_count = (
            np.isin(kind, [Kind.LINKS, Kind.CLASS, Kind.LABEL]) | columns.is_vote[home]
        )[starts]
        self._outcomes = np.bincount(self.of_cut) + self._is_count
        each = np.arange(len(home))
        self._membership = incidence(each, self.of_cut, (len(each), len(self))).astype(float)
        self._to_variables = csr_array(self._membership.T)
        # A value or a word can be left out by itself. Bins make sense only all together.
        self._unit = np.cumsum(run_starts(home)) - 1
        adjacent = np.flatnonzero(~starts[1:] & (kind[1:] == Kind.GREATEST))
        flow = differences(adjacent, len(each))[adjacent + 1]
        self._to_outcomes = csr_array(eye_array(len(each)) - _SHARED_WITH_NEIGHBOUR * flow.T @ flow)
        held = tally(self.within.indices, len(each)).astype(float)
        self.true_cuts = float(self.bins.passing(held).sum()) / len(table)  # of an entity

    def __len__(self) -> int:
        return len(self._is_count)

    def laplace(self, counts: Counts, smoothing: float) -> Estimate:
        """The textbook's estimate, which has a weight for every cut and label."""
        seen = np.maximum((self._to_outcomes @ counts.passing).toarray(), 0)
        total = self._to_variables @ seen
        none = np.maximum(counts.sizes - total, 0) * self._is_count[:, None]
        whole = np.log(total + none + smoothing * self._outcomes[:, None])
        baselines = (np.log(none + smoothing) - whole) * self._is_count[:, None]
        weights = np.log(seen + smoothing) - (whole + baselines)[self.of_cut]
        return Estimate(csr_array(weights), csr_array(baselines))

    def proportional(self, counts: Counts, smoothing: float) -> Estimate:
        """With each label smoothed in proportion to its size, where equal smoothing would make a
        rare outcome evidence for the small labels.

        An outcome is then equally likely under all the labels that it was never seen with. Each
        likelihood is divided by that one, so those labels need no weight.
        """
        seen = self._to_outcomes @ counts.passing
        seen.data[seen.data < _ROUNDING] = 0
        seen.eliminate_zeros()
        total = self._to_variables @ seen
        total.sort_indices()
        sizes, variable = counts.sizes.reshape(counts.folds, -1), rows_of(total)
        is_count, fold = self._is_count[variable], total.indices // sizes.shape[1]
        whole = np.where(is_count, counts.sizes[total.indices], total.data)
        own = variable * counts.folds + fold
        overall = np.where(is_count, sizes.sum(axis=1)[fold], np.bincount(own, total.data)[own])
        extra = smoothing * whole * sizes.shape[1] / overall
        extras = csr_array((extra, total.indices, total.indptr), total.shape)
        if seen.nnz:  # or the look-up gives a matrix
            seen.data = np.log1p(seen.data / extras[self.of_cut[rows_of(seen)], seen.indices])
        total.data = np.log((whole - total.data + extra) / (whole + extra)) * is_count
        total.eliminate_zeros()
        return Estimate(seen - self._membership @ total, total)

    def strongest(
        self, estimate: Estimate, counts: Counts, powers: Floats, budget: Budget
    ) -> Estimate:
        """With weights only for the cuts that move the scores most for what they cost.

        A value that is left out is skipped, as a missing one is.
        """
        if not budget.is_exceeded:
            return estimate
        weights, labels = self.bins.to_cuts @ estimate.weights, len(counts.sizes) // counts.folds
        in_fold = np.eye(counts.folds).repeat(labels, axis=0)
        entities = counts.sizes @ in_fold
        prior = counts.sizes[:, None] * in_fold / entities
        share = self.bins.passing(counts.passing @ in_fold) / entities
        squares = csr_array((weights.data**2, weights.indices, weights.indptr), weights.shape)
        variance = share * (1 - share) * (squares @ prior - (weights @ prior) ** 2)
        variance *= powers[self.of_cut, None] ** 2
        cost = np.bincount(self._unit, budget.costs)
        kept = np.column_stack(
            [_best_buys(np.bincount(self._unit, each), cost, budget.most) for each in variance.T]
        )[self._unit]
        has_cuts = self._to_variables @ kept > 0
        return Estimate(_only(estimate.weights, kept), _only(estimate.baselines, has_cuts))


def _best_buys(worth: Floats | Ints, cost: Floats | Ints, most: int) -> Bools:
    """Those that are worth most for their cost, while the costs add up to no more than `most`."""
    # Rounded, so that ties go to the simpler cut whatever the order of a sum.
    dearness, order = -(worth / cost).astype(np.float32), np.flatnonzero(cost <= most)
    if len(order) > most:  # each costs 1 at least, so the others need no sorting
        order = order[dearness[order] <= np.partition(dearness[order], most)[most]]
    order, kept = order[np.argsort(dearness[order], stable=True)], np.zeros(len(cost), bool)
    kept[order[np.cumsum(cost[order]) <= most]] = True
    return kept


def _only(matrix: Matrix, kept: Bools) -> Matrix:
    """The entries that are kept, which is given by row and fold."""
    fold = matrix.indices // (matrix.shape[1] // kept.shape[1])
    return keeping(matrix, kept.take(rows_of(matrix) * kept.shape[1] + fold))


def keeping(matrix: Matrix, kept: Bools) -> Matrix:
    """With only some of its stored entries."""
    live = np.flatnonzero(kept)
    entries = matrix.data[live], matrix.indices[live], live.searchsorted(matrix.indptr)
    return csr_array(entries, matrix.shape)


def scaled_rows(matrix: Matrix, factors: Floats | Bools) -> Matrix:
    scaled = matrix.copy()
    scaled.data *= np.repeat(factors, np.diff(matrix.indptr))
    scaled.eliminate_zeros()
    return scaled
