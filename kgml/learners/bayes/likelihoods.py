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

from kgml._util.arrays import Floats, Ints, Matrix, factorize, run_starts
from kgml.features.table import Cut, Kind, Table

_SHARED_WITH_NEIGHBOUR = 0.2


class Estimate(NamedTuple):
    weights: Floats  # cuts by labels: an entity's log-likelihood is the sum over its true cuts,
    baselines: Floats  # variables by labels: plus these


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
        self._starts = np.flatnonzero(starts)
        self._is_count = (
            np.isin(kind, [Kind.LINKS, Kind.CLASS, Kind.LABEL]) | columns.is_vote[home]
        )[starts, None]
        self._outcomes = np.bincount(self.of_cut)[:, None] + self._is_count
        # The cuts of a column are nested, and a bin is the difference of two in a row.
        column = np.array([cut.column for cut in self.cuts], np.int64)
        self._nested = np.flatnonzero(column[1:] == column[:-1])
        self._adjacent = np.flatnonzero(~starts[1:] & (kind[1:] == Kind.GREATEST))

    def __len__(self) -> int:
        return len(self._starts)

    def by_variable(self, by_cut: Floats) -> Floats:
        return np.add.reduceat(by_cut, self._starts) if len(self) else by_cut

    def estimate(self, passing: Floats, sizes: Floats, smoothing: float, plain: bool) -> Estimate:
        """From how many entities of each label pass each cut, and how many there are."""
        seen = passing.copy()
        seen[self._nested + 1] -= passing[self._nested]
        flow = _SHARED_WITH_NEIGHBOUR * (seen[self._adjacent] - seen[self._adjacent + 1])
        seen[self._adjacent] -= flow
        seen[self._adjacent + 1] += flow
        seen = np.maximum(seen, 0)
        total = self.by_variable(seen)
        none = np.maximum(sizes - total, 0) * self._is_count
        total = total + none

        extra = np.full_like(total, smoothing)
        if not plain:  # equal smoothing would make a rare outcome evidence for the small labels
            extra *= total / np.maximum(total.mean(axis=1, keepdims=True), 1e-9) + 1e-3
        whole = np.log(total + extra * self._outcomes)
        baselines = (np.log(none + extra) - whole) * self._is_count
        weights = np.log(seen + extra[self.of_cut]) - (whole + baselines)[self.of_cut]
        weights[self._nested] -= weights[self._nested + 1]
        return Estimate(weights, baselines)


def _cuts_by_column(table: Table, bins: int) -> tuple[list[Cut], Ints]:
    """The cuts to weigh, and the column that each describes. A number's lowest bin is "below"."""
    columns, cuts, home = table.columns, [], []
    binned = table.binned(bins, min_support=1)
    for cut, following in zip(binned, [*binned[1:], None], strict=False):
        if columns.kind[cut.column] == Kind.LEAST:
            continue
        lowest = columns.is_number[cut.column] and (not following or following.column != cut.column)
        cuts += [cut, columns.below(cut)] if lowest else [cut]
        home += [cut.column] * (2 if lowest else 1)
    return cuts, np.array(home, np.int64)
