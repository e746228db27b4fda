"""The splits of ID3 and C4.5: a branch for each value of an attribute, or two at a threshold."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, expand_ranges, run_starts
from kgml.features.histogram import Histogram
from kgml.features.statistics import Sums
from kgml.learners.trees.entropy import Bits
from kgml.learners.trees.splits import Split, split_by

MAX_ATTRIBUTES = 300  # that C4.5 compares at a node
_MIN_GAIN = 1e-6  # bits


class AttributeSplits(NamedTuple):
    """One split for each attribute that has one value an entity, and for each other column."""

    cell: Ints  # the cut, or an attribute's first value
    values: Ints  # how many values the attribute has here; 0 for a cut
    gain: Floats  # bits
    split_information: Floats  # bits of the branch sizes alone


class ClassicSplitter:
    """Finds the best split of `root`, and of any node taken from it."""

    def __init__(self, root: Histogram, bits: Bits, min_leaf: int, by_ratio: bool) -> None:
        self._bits, self._min_leaf, self._by_ratio = bits, min_leaf, by_ratio
        self._doubted = _repeated(root, _is_valued(root))

    def __call__(self, node: Histogram, asked: int) -> Split | None:
        if len(node) < 2 * self._min_leaf:
            return None
        return _best(node, self._candidates(node), self._by_ratio)

    def shortlist(self, node: Histogram) -> Histogram:
        """The node, over the attributes that gain most.

        Among thousands of rare columns the average gain is tiny. The gain ratio would then take a
        few entities off at a time, and count all the others again for each few.
        """
        if len(node.starts) <= MAX_ATTRIBUTES:
            return node
        found = self._candidates(node)
        if np.count_nonzero(found.gain > _MIN_GAIN) <= MAX_ATTRIBUTES:
            return node
        best = np.argsort(-found.gain, stable=True)[:MAX_ATTRIBUTES]
        first, values = found.cell[best], found.values[best]
        kept = np.zeros(len(node.columns), bool)
        kept[node.column[expand_ranges(first, np.maximum(values, 1))[1]]] = True
        return node.over(kept.take(node.column))

    def _candidates(self, node: Histogram) -> AttributeSplits:
        return candidates(node, self._bits, self._min_leaf, self._by_ratio, self._doubted)


def _best(node: Histogram, found: AttributeSplits, by_ratio: bool) -> Split | None:
    useful = found.gain > _MIN_GAIN
    if not useful.any():
        return None
    score = found.gain
    if by_ratio:
        # As in C4.5, a split must gain at least the average, or tiny branches would win.
        enough = found.gain >= found.gain[useful].mean() - _MIN_GAIN
        score = np.where(enough, np.round(found.gain / found.split_information, 9), -1)
    best = int(np.argmax(score))
    cell, values = int(found.cell[best]), int(found.values[best])
    cells = list(range(cell, cell + max(values, 1)))
    if not values:
        return split_by(node, cells, node.passes(cell), float(found.gain[best]))
    # The largest branch is "otherwise", and so takes the missing values.
    del cells[int(node.held[cells].argmax())]
    wanted, branch = np.zeros(len(node.cell), bool), np.full(len(node), len(cells))
    wanted[cells] = True
    rows, own = node.having(wanted)
    branch[rows] = np.searchsorted(cells, own)
    return Split([[node.cut(each)] for each in cells], branch, float(found.gain[best]))


def candidates(
    node: Histogram,
    bits: Bits,
    min_leaf: int,
    charge_thresholds: bool,
    doubted: Bools | None = None,
) -> AttributeSplits:
    """`doubted` are the attributes of which an entity may have several values: by default, all."""
    total, passing, size, entities = node.total, node.passing(), node.sizes, len(node)
    nominal = _single_valued(node, doubted)

    allowed = node.usable & ~nominal & (size >= min_leaf) & (size <= entities - min_leaf)
    cell = allowed.nonzero()[0]
    gain = bits.gained(total, passing.take(cell, axis=1))
    opens = run_starts(node.column.take(cell))
    most = np.maximum.reduceat(gain, opens.nonzero()[0])
    best = (gain == most.take(opens.cumsum() - 1)).nonzero()[0]
    cell = cell[best[run_starts(node.column[cell[best]])]]
    if charge_thresholds:
        most -= np.log2(np.maximum(node.cuts_in_column[cell] - 1, 1))
    cuts = AttributeSplits(
        cell, 0 * cell, most, _split_information(entities, size[cell], entities - size[cell])
    )
    if not len(cell := nominal.nonzero()[0]):
        return cuts
    ways = _many_ways(node, bits, min_leaf, cell, passing.take(cell, axis=1), total)
    found: list[Sums] = [np.concatenate(both) for both in zip(cuts, ways, strict=True)]
    order = found[0].argsort(stable=True)
    return AttributeSplits(*(each.take(order) for each in found))


def _many_ways(
    node: Histogram, bits: Bits, min_leaf: int, cell: Ints, counts: Ints, total: Ints
) -> AttributeSplits:
    first = run_starts(node.columns.attribute[node.column[cell]])
    starts, attribute = np.flatnonzero(first), np.cumsum(first) - 1
    largest = np.lexsort((-counts.sum(axis=0), attribute))[starts]
    counts[:, largest] += total[:, None] - np.add.reduceat(counts, starts, axis=1)
    size = counts.sum(axis=0)
    gain = np.round(
        bits.code_length(total[:, None]) - np.add.reduceat(bits.code_length(counts), starts), 9
    )
    split_information = np.add.reduceat(size * np.log2(total.sum() / size), starts)
    kept = np.bincount(attribute, size >= min_leaf) >= 2
    return AttributeSplits(
        cell[starts][kept], np.bincount(attribute)[kept], gain[kept], split_information[kept]
    )


def _single_valued(node: Histogram, doubted: Bools | None) -> Bools:
    """The cells of attributes with several values, of which no entity here has more than one."""
    valued = _is_valued(node)
    cells = valued.nonzero()[0]
    attribute = node.columns.attribute.take(node.column.take(cells))
    is_single = np.bincount(attribute).take(attribute) > 1
    is_single &= np.bincount(attribute, node.held.take(cells)).take(attribute) <= len(node)
    valued[cells] = is_single if doubted is None else is_single & doubted.take(attribute)
    if valued.any():
        is_single &= ~_repeated(node, valued).take(attribute)
    valued[cells] = is_single
    return valued


def _is_valued(node: Histogram) -> Bools:
    return node.columns.is_named_value.take(node.column)


def _repeated(node: Histogram, cells: Bools) -> Bools:
    """By attribute, whether an entity has several of these cells of it."""
    attribute = node.columns.attribute
    repeated, (rows, own) = np.zeros(len(attribute), bool), node.having(cells)
    pairs = np.sort(rows * len(attribute) + attribute.take(node.column).take(own))
    repeated[pairs[~run_starts(pairs)] % max(len(attribute), 1)] = True
    return repeated


def _split_information(entities: int, *sizes: Ints) -> Floats:
    return np.asarray(sum(size * np.log2(entities / size) for size in sizes))
