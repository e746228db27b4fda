"""The best of more columns than were asked for: telling ones, that don't repeat one another."""

from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix, incidence
from kgml.features.leaks.number_copies import are_numbers, numbers_in

_POOL = 20  # times as many as are wanted are compared with one another
_MAX_COMPARED = 1000  # past so many columns, the rest come by their worth alone


def best_first(truth: Matrix, group: Ints, labels: Sequence[str] | None, most: int) -> list[int]:
    """Up to `most` groups of yes-or-no columns, of which each counts as its best column.

    A column is worth how much of the labels it explains or, with none, how evenly it parts the
    entities. It loses the share that it has in common with the likest of those before it.
    """
    size = truth.sum(axis=0)
    spread = np.maximum(size * (1 - size / truth.shape[0]), 1e-9)
    worth = spread if labels is None else _explained(truth, labels) / spread
    order = np.argsort(-worth.round(9), stable=True)
    pool = order[: _POOL * min(most, _MAX_COMPARED)]
    by_row = truth[:, pool]
    by_column, left, chosen = by_row.tocsc(), worth[pool] + 1e-6, list[int]()
    fresh = np.ones(len(pool))
    while len(chosen) < min(most, _MAX_COMPARED):
        scores = (left * fresh).round(9)
        if scores[best := int(scores.argmax())] <= 0:
            break
        chosen.append(int(group[pool[best]]))
        rows = by_column.indices[by_column.indptr[best] : by_column.indptr[best + 1]]
        both = np.bincount(by_row[rows].indices, minlength=len(pool))
        common = (both - size[pool] * len(rows) / truth.shape[0]) ** 2
        fresh = np.minimum(fresh, 1 - common / (spread[pool] * spread[pool[best]]))
        left[group[pool] == chosen[-1]] = 0
    return list(dict.fromkeys([*chosen, *group[order].tolist()]))[:most]


def _explained(truth: Matrix, labels: Sequence[str]) -> Floats:
    """For each column, its squared covariances with the labels, or with the ranks of numbers."""
    entities = len(labels)
    if are_numbers(labels):
        numbers = numbers_in(labels)
        ranks = np.where(np.isnan(numbers), np.nan, np.sort(numbers).searchsorted(numbers))
        return np.asarray((np.nan_to_num(ranks - np.nanmean(ranks)) @ truth) ** 2 / entities**2)
    _, label, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    both = incidence(label, np.arange(entities), (len(sizes), entities)) @ truth
    squares = (1 / sizes) @ both.astype(float).power(2)
    return np.asarray(np.maximum(squares - truth.sum(axis=0) ** 2.0 / entities, 0))
