"""The variables of naive Bayes, each with the likelihood that fits it, as weights on cuts.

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

from kgml._util.arrays import Bools, Floats, Ints, Matrix, factorize, incidence, rows_of, run_starts
from kgml.features.table import Cut, Kind, Table

_SHARED_WITH_NEIGHBOUR = 0.2
_ROUNDING = 1e-9  # what is left of the difference of two equal sums


class Estimate(NamedTuple):
    weights: Matrix  # cuts by labels: an entity's log-likelihood is the sum over its true cuts,
    baselines: Matrix  # variables by labels: plus these


class Budget(NamedTuple):
    costs: Ints  # by cut
    most: int

    @property
    def is_exceeded(self) -> bool:
        return bool(self.costs.sum() > self.most)


class Counts(NamedTuple):
    passing: Matrix  # cuts by labels: how many entities of the label pass the cut
    sizes: Floats  # how many entities have each label

    @classmethod
    def of(cls, truth: Matrix, members: Matrix) -> "Counts":
        return cls(csr_array(truth.T @ members), members.sum(axis=0).astype(float))

    @property
    def log_prior(self) -> Floats:
        """A label that no entity has is all but impossible."""
        return np.asarray(np.log(np.maximum(self.sizes / self.sizes.sum(), 1e-30)))

    def without(self, part: "Counts") -> "Counts":
        return Counts(self.passing - part.passing, self.sizes - part.sizes)


class Variables:
    def __init__(self, table: Table, bins: int) -> None:
        columns = table.columns
        self.cuts, home = _cuts_by_column(table, bins)
        self.truth: Matrix = table.passing(self.cuts).astype(float)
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
        self._membership = incidence(each, self.of_cut, (len(each), len(self)))
        # A value or a word can be left out by itself. Bins make sense only all together.
        self._unit = np.cumsum(run_starts(home)) - 1
        # The cuts of a column are nested, and a bin is the difference of two in a row.
        column = np.array([cut.column for cut in self.cuts], np.int64)
        to_bins = _differences(np.flatnonzero(column[1:] == column[:-1]), len(each))
        adjacent = np.flatnonzero(~starts[1:] & (kind[1:] == Kind.GREATEST))
        flow = _differences(adjacent, len(each))[adjacent + 1]
        self._to_outcomes = csr_array(to_bins - _SHARED_WITH_NEIGHBOUR * flow.T @ flow @ to_bins)
        self._to_cuts = csr_array(to_bins.T)

    def __len__(self) -> int:
        return len(self._is_count)

    def laplace(self, counts: Counts, smoothing: float) -> Estimate:
        """The textbook's estimate, which has a weight for every cut and label."""
        seen = np.maximum((self._to_outcomes @ counts.passing).toarray(), 0)
        total = self._membership.T @ seen
        none = np.maximum(counts.sizes - total, 0) * self._is_count[:, None]
        whole = np.log(total + none + smoothing * self._outcomes[:, None])
        baselines = (np.log(none + smoothing) - whole) * self._is_count[:, None]
        weights = np.log(seen + smoothing) - (whole + baselines)[self.of_cut]
        return Estimate(csr_array(self._to_cuts @ weights), csr_array(baselines))

    def proportional(self, counts: Counts, smoothing: float) -> Estimate:
        """With each label smoothed in proportion to its size, where equal smoothing would make a
        rare outcome evidence for the small labels.

        An outcome is then equally likely under all the labels that it was never seen with. Each
        likelihood is divided by that one, so those labels need no weight.
        """
        seen = csr_array(self._to_outcomes @ counts.passing)
        seen.data[seen.data < _ROUNDING] = 0
        seen.eliminate_zeros()
        total = csr_array(self._membership.T @ seen)
        total.sort_indices()
        labels, variable = len(counts.sizes), rows_of(total)
        is_count = self._is_count[variable]
        whole = np.where(is_count, counts.sizes[total.indices], total.data)
        mean = np.where(self._is_count, counts.sizes.sum(), total.sum(axis=1))[variable] / labels
        extra = smoothing * whole / mean
        own = np.searchsorted(
            variable * labels + total.indices, self.of_cut[rows_of(seen)] * labels + seen.indices
        )
        seen.data = np.log1p(seen.data / extra[own])
        total.data = np.log((whole - total.data + extra) / (whole + extra)) * is_count
        total.eliminate_zeros()
        weights = self._to_cuts @ (seen - self._membership @ total)
        return Estimate(csr_array(weights), total)

    def strongest(
        self, estimate: Estimate, counts: Counts, powers: Floats, budget: Budget
    ) -> Estimate:
        """With weights only for the cuts that move the scores most for what they cost.

        A value that is left out is skipped, as a missing one is.
        """
        if not budget.is_exceeded:
            return estimate
        weights, entities = estimate.weights, counts.sizes.sum()
        prior, share = counts.sizes / entities, counts.passing.sum(axis=1) / entities
        spread = (weights * weights) @ prior - (weights @ prior) ** 2
        variance = share * (1 - share) * spread * powers[self.of_cut] ** 2
        cost = np.bincount(self._unit, budget.costs)
        # Rounded, so that ties go to the simpler cut whatever the order of a sum.
        order = np.argsort(
            -(np.bincount(self._unit, variance) / cost).astype(np.float32), stable=True
        )
        order = order[cost[order] <= budget.most]
        kept = np.zeros(len(cost), bool)
        kept[order[np.cumsum(cost[order]) <= budget.most]] = True
        has_cuts = np.bincount(self.of_cut, kept[self._unit]) > 0
        return Estimate(
            scaled_rows(weights, kept[self._unit]), scaled_rows(estimate.baselines, has_cuts)
        )


def scaled_rows(matrix: Matrix, factors: Floats | Bools) -> Matrix:
    scaled = matrix.copy()
    scaled.data *= np.repeat(factors, np.diff(matrix.indptr))
    scaled.eliminate_zeros()
    return scaled


def _differences(before: Ints, size: int) -> Matrix:
    """The matrix that takes each of the rows `before` away from the row after it."""
    return csr_array(eye_array(size) - incidence(before + 1, before, (size, size)))


def _cuts_by_column(table: Table, bins: int) -> tuple[list[Cut], Ints]:
    """The cuts to weigh, and the column that each describes. A number's lowest bin is "below"."""
    columns, cuts, home = table.columns, [], []
    is_least, is_number = (columns.kind == Kind.LEAST).tolist(), columns.is_number.tolist()
    binned = [cut for cut in table.binned(bins, min_support=1) if not is_least[cut.column]]
    for cut, following in zip(binned, [*binned[1:], None], strict=False):
        lowest = is_number[cut.column] and (not following or following.column != cut.column)
        cuts += [cut, columns.below(cut)] if lowest else [cut]
        home += [cut.column] * (2 if lowest else 1)
    return cuts, np.array(home, np.int64)
