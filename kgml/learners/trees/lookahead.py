"""Looking ahead, for conditions that pay together where none is the best alone."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, run_starts
from kgml.features.histogram import Histogram
from kgml.features.statistics import Sums
from kgml.learners.trees.evidence import Scorer

_SHORTLIST = 48
_MIN_KEY_VALUES = 3  # two would be the sides of one split, counted twice
_EVEN = 0.2  # the least share on each side of a cut that may be half of an exclusive or


class Pair(NamedTuple):
    branch: list[int]  # both cuts if either may pass, and otherwise the one to ask first
    gain: float


def best_pair(
    node: Histogram,
    scorer: Scorer,
    passing: Sums,
    share: Floats,
    net: Floats,
    cost_as: Callable[[int], Floats],
    greedy: int | None,
    is_root: bool,
) -> Pair | None:
    """Two cuts whose net gain beats that of the `greedy` one.

    `share` is each allowed cut's `exact_share`, and `cost_as` takes 0 for the first of a pair.
    Two kinds of pair are tried. One leaves no exception, as a definition would. The other is any
    pair of even cuts, before the tree gives up at its root.
    """
    shortlists = list[tuple[Ints, bool]]()
    if (best := share.max(initial=0)) >= 0.5 and (greedy is None or share[greedy] < 1):
        cells: Ints = np.flatnonzero((share > 0) & (share + best >= 1))
        shortlists.append((cells[np.argsort(-net[cells], stable=True)[:_SHORTLIST]], True))
    if is_root and greedy is None:
        shortlists.append((_even_cuts(node, np.isfinite(net), cost_as(0)), False))
    for cells, exact in shortlists:
        if len(cells) < 2:
            continue
        costs = cost_as(0), cost_as(1)
        cells = cells[np.lexsort((cells, costs[0][cells]))]  # the simpler is asked first
        first, second = (cells[each] for each in _pairs(len(cells)))
        sums = _combined(node, passing, cells)
        bits = np.full(sums.shape[1], -np.inf)
        tried = np.flatnonzero(scorer.exact_share(sums) >= 1) if exact else np.arange(len(bits))
        if not len(tried):
            continue
        bits[tried] = scorer.bits(sums.take(tried, axis=1))
        gain = bits.reshape(-1, len(first)) - costs[0][first] - costs[1][second]
        form, pair = np.unravel_index(np.round(gain, 6).argmax(), gain.shape)
        if gain[form, pair] > (0 if greedy is None else max(net[greedy], 0)):
            branch = [int(first[pair]), int(second[pair])]
            return Pair(branch if form == 0 else branch[:1], float(gain[form, pair]))
    return None


def best_of_key(node: Histogram, share: Floats, bits: Floats, net: Floats) -> int | None:
    """A value of a key: an attribute with one value a row, of which several are each one answer.

    Three entities are too few to pay for their value. But a branch for every value need only name
    the attribute, so their evidence adds up.
    """
    if len(cells := (share >= 1).nonzero()[0]) < _MIN_KEY_VALUES:
        return None
    cells = cells[has_one_value(node)[cells]]
    own = node.columns.attribute[node.column[cells]]
    with_others = net[cells] - bits[cells] + np.bincount(own, bits[cells])[own]
    cells = cells[(np.bincount(own)[own] >= _MIN_KEY_VALUES) & (with_others > 0)]
    return int(cells[net[cells].argmax()]) if len(cells) else None


def has_one_value(node: Histogram) -> Bools:
    """By cell, whether its attribute has no more values than there are rows."""
    attribute = node.columns.attribute[node.column]
    return np.asarray((np.bincount(attribute, node.sizes) <= len(node))[attribute])


def _even_cuts(node: Histogram, allowed: Bools, cost: Floats) -> Ints:
    """The cheapest columns that part the rows evenly, each by its most even cut."""
    evenness = np.minimum(node.sizes, len(node) - node.sizes) / len(node) * allowed
    order = np.lexsort((-evenness, node.column))
    cells = order[run_starts(node.column[order])]
    cells = cells[evenness[cells] >= _EVEN]
    return cells[np.argsort(cost[cells], stable=True)[:_SHORTLIST]]


@cache
def _pairs(count: int) -> tuple[Ints, Ints]:
    return np.triu_indices(count, 1)


def _combined(node: Histogram, passing: Sums, cells: Ints) -> Sums:
    """The sums for each pair of cuts a and b: under either, both, a only, b only, and just one."""
    i, j = _pairs(len(cells))
    truth, both = node.truth(cells), np.empty((len(passing), len(i)), passing.dtype)
    for sums, values in zip(both, node.statistics.dense(), strict=True):
        rows = values.nonzero()[0]
        own = truth.take(rows, axis=1).astype(float)
        sums[:] = ((own * values[rows]) @ own.T)[i, j]
    a, b = passing.take(cells[i], axis=1), passing.take(cells[j], axis=1)
    return np.hstack([a + b - both, both, a - both, b - both, a + b - 2 * both])
