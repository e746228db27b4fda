"""The splits of ID3 and C4.5: a branch for each value of an attribute, or two at a threshold."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Floats, Ints, factorize, run_starts
from kgml.features.histogram import Histogram
from kgml.features.table import Kind
from kgml.learners.trees.entropy import Bits
from kgml.learners.trees.splits import Split


class AttributeSplits(NamedTuple):
    """One split for each attribute that has one value an entity, and for each other column."""

    cell: Ints  # the cut, or an attribute's first value
    values: Ints  # how many values the attribute has here; 0 for a cut
    gain: Floats  # bits
    split_information: Floats  # bits of the branch sizes alone


def best_classic(
    node: Histogram, asked: int, bits: Bits, min_leaf: int, by_ratio: bool
) -> Split | None:
    found = candidates(node, bits, min_leaf, charge_thresholds=by_ratio)
    useful = found.gain > 1e-6
    if not useful.any():
        return None
    score = found.gain
    if by_ratio:
        # As in C4.5, a split must gain at least the average, or tiny branches would win.
        enough = found.gain >= found.gain[useful].mean() - 1e-6
        score = np.where(enough, np.round(found.gain / found.split_information, 9), -1)
    best = int(np.argmax(score))
    cell, values = int(found.cell[best]), int(found.values[best])
    cells = list(range(cell, cell + max(values, 1)))
    rows = [node.rows_passing(each) for each in cells]
    if values:  # the largest branch is "otherwise", and so takes the missing values
        largest = int(np.argmax([len(each) for each in rows]))
        del cells[largest], rows[largest]
    branch = np.full(len(node), len(cells))
    for index, each in enumerate(rows):
        branch[each] = index
    return Split([[node.cut(each)] for each in cells], branch, float(found.gain[best]))


def candidates(
    node: Histogram, bits: Bits, min_leaf: int, charge_thresholds: bool
) -> AttributeSplits:
    total = node.total
    passing = node.passing()
    size, entities = passing.sum(axis=0), len(node)
    nominal = _single_valued(node)

    cell = np.flatnonzero(
        node.usable & ~nominal & (size >= min_leaf) & (size <= entities - min_leaf)
    )
    gain = bits.gained(total, passing[:, cell])
    if charge_thresholds:
        gain -= np.log2(np.maximum(node.cuts_in_column[cell] - 1, 1))
    order = np.lexsort((-gain, node.column[cell]))
    best = order[run_starts(node.column[cell][order])]
    cell, gain = cell[best], gain[best]
    cuts = AttributeSplits(
        cell, 0 * cell, gain, _split_information(entities, size[cell], entities - size[cell])
    )

    cell = np.flatnonzero(nominal)
    ways = _many_ways(node, bits, min_leaf, cell, passing[:, cell], total) if len(cell) else None
    found = [np.append(a, b) for a, b in zip(cuts, ways or (NONE,) * 4, strict=True)]
    return AttributeSplits(*(each[np.argsort(found[0])] for each in found))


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


def _single_valued(node: Histogram) -> np.ndarray:
    """The cells of attributes with several values, of which no entity here has more than one."""
    columns = node.columns
    attribute = columns.attribute[node.column]
    valued = (columns.kind[node.column] == Kind.VALUE) & ~columns.by_any_predicate[node.column]
    entries = np.flatnonzero(valued[node.entries])
    rows = np.searchsorted(node.first_entry, entries, side="right") - 1
    count = int(attribute.max(initial=0)) + 1
    pairs, pair = factorize(rows * count + attribute[node.entries[entries]])
    single = np.bincount(attribute, minlength=count) > 1
    single[pairs[np.bincount(pair) > 1] % count] = False
    return np.asarray(valued & single[attribute])


def _split_information(entities: int, *sizes: Ints) -> Floats:
    return np.asarray(sum(size * np.log2(entities / size) for size in sizes))
