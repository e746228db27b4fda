"""The few array idioms that keep Python loops away from entities and triples."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = "csr_array[Any, tuple[int, int]]"

NONE: Ints = np.zeros(0, np.int64)
BATCH = 1_000_000  # entries that are worked on at once, where all of them would take much memory


def compact(values: Ints) -> Ints:
    """In 32 bits, if they fit. Multiply them only by an array of 64."""
    return values.astype(np.int32, copy=False) if values.max(initial=0) < 2**31 else values


def tally(keys: Ints, size: int) -> Ints:
    """As `np.bincount`, which would first copy all the keys into 64 bits."""
    counts = np.bincount(keys[:BATCH], minlength=size)
    for start in range(BATCH, len(keys), BATCH):
        counts += np.bincount(keys[start : start + BATCH], minlength=size)
    return counts


def run_starts(ordered: NDArray[Any]) -> Bools:
    """True at the first element of each run of equal values."""
    first = np.empty(len(ordered), bool)
    first[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(values: Ints) -> Ints:
    """The sorted distinct values. On integers this is several times faster than np.unique."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def order_of(keys: Ints) -> Ints:
    """As a stable `np.argsort`."""
    return _sorted_with_order(keys)[1] if len(keys) else NONE


def factorize(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys, none negative, and each key's position among them: in 64 bits."""
    if not len(keys):
        return NONE, NONE
    span = int(keys.max()) + 1
    if span <= 4 * len(keys):
        present = np.zeros(span, bool)
        present[keys] = True
        values = np.flatnonzero(present)
        position = np.empty(span, np.int64)
        position[values] = np.arange(len(values))
        return values, position[keys]
    ordered, order = _sorted_with_order(keys)
    first, position = run_starts(ordered), np.empty(len(keys), np.int64)
    position[order] = first.cumsum() - 1
    return ordered[first], position


def _sorted_with_order(keys: Ints) -> tuple[Ints, Ints]:
    """To sort keys with their positions in the low bits is several times faster than argsort."""
    bits = len(keys).bit_length()
    if max(int(keys.max()), -int(keys.min())).bit_length() + bits > 63:
        order = keys.argsort(stable=True)
        return keys[order], order
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def expand_ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Unroll ranges: for every index in every range, which range it is in, and the index."""
    owners = np.arange(len(starts)).repeat(lengths)
    offsets = starts - (lengths.cumsum() - lengths)
    indices = offsets.astype(np.int64, copy=False).take(owners)
    indices += np.arange(len(owners))
    return owners, indices


def positions(ordered: Ints, values: Ints) -> Ints:
    """Where each value stands in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    # In a long array, looking values up in order is several times kinder to the cache.
    if len(ordered) > 20_000 and len(values) > 1000 and (values[1:] < values[:-1]).any():
        rising, order = _sorted_with_order(values)
        found = np.empty(len(values), np.int64)
        found[order] = positions(ordered, rising.astype(values.dtype, copy=False))
        return found
    found = ordered.searchsorted(values)
    return np.where(ordered.take(found, mode="clip") == values, found, -1)


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """A sparse matrix with 1 at each pair, however often the pair is given."""
    # Sorting keys is several times faster than scipy's way through coordinates.
    width = max(shape[1], 1)
    is_small = (shape[0] + 1) * width < 2**31  # and 32 bits sort twice as fast
    keys = np.multiply(rows, width, dtype=np.int32 if is_small else np.int64, casting="unsafe")
    np.add(keys, columns, out=keys, casting="unsafe")
    if not (keys[1:] > keys[:-1]).all():
        keys.sort()
        if not (first := run_starts(keys)).all():
            keys = keys[first]
    row = keys // width
    index = np.int32 if max(len(keys), width) < 2**31 else np.int64
    starts = np.zeros(shape[0] + 1, index)
    tally(row, shape[0]).cumsum(out=starts[1:])
    row *= width
    keys -= row
    del row
    entries = np.ones(len(keys), np.int32), keys.astype(index, copy=False), starts
    return csr_array(entries, shape=shape)


def ones_like(matrix: Matrix) -> Matrix:
    ones = np.ones(matrix.nnz, np.int32)
    return csr_array((ones, matrix.indices, matrix.indptr), shape=matrix.shape)


def rows_of(matrix: Matrix) -> Ints:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0]).repeat(matrix.indptr[1:] - matrix.indptr[:-1])


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def as_input(matrix: Matrix) -> Matrix:
    """With the floats and the sorted 32-bit indices that scikit-learn's solvers need."""
    parts = matrix.data.astype(float), matrix.indices.astype("i4"), matrix.indptr.astype("i4")
    converted: Matrix = csr_array(parts, matrix.shape)
    converted.sort_indices()
    return converted


def only_rows(matrix: Matrix, kept: Bools) -> Matrix:
    """A matrix of the same shape, with 1 at the entries of the kept rows."""
    rows = rows_of(matrix)
    live = kept.take(rows)
    return incidence(rows[live], matrix.indices[live], matrix.shape)


def ranks_within(groups: Ints, keys: NDArray[Any]) -> Ints:
    """Each key's place in its group, from 0 for the least. Groups are sorted; ties keep order."""
    starts, ranks = np.flatnonzero(run_starts(groups)), np.empty(len(groups), np.int64)
    # With many keys to a group, short sorts are several times faster than one long one.
    for start, end in pairwise([*starts.tolist(), len(groups)]):
        ranks[start + np.argsort(keys[start:end], stable=True)] = np.arange(end - start)
    return ranks


def mean_ranks(values: Floats, groups: Ints | None = None) -> Floats:
    """Each value's place in its group, from 0 for the least. Ties share the mean of theirs."""
    if groups is None:
        order, ranks = values.argsort(), np.empty(len(values))
        rising = values.take(order)
        ranks[order] = (rising.searchsorted(rising) + rising.searchsorted(rising, "right") - 1) / 2
        return ranks
    order = np.lexsort((values, groups))
    opens = run_starts(groups[order])
    first = np.flatnonzero(opens | run_starts(values[order]))
    size, ranks = np.diff(first, append=len(values)), np.empty(len(values))
    start = np.maximum.accumulate(np.arange(len(values)) * opens)
    ranks[order] = np.repeat(first + (size - 1) / 2, size) - start
    return ranks


def median_of(values: Floats) -> float:
    """As `np.median`, which takes ten times as long for a few values."""
    rising = np.sort(values)
    return float(rising[(len(values) - 1) // 2] + rising[len(values) // 2]) / 2


def group_medians(groups: Ints, values: Floats, count: int) -> Floats:
    """For each of so many groups, and 0 for an empty one."""
    order = values.argsort()
    order = order[groups.take(order).astype(np.min_scalar_type(count)).argsort(stable=True)]
    size, ordered = np.bincount(groups, minlength=count), np.zeros(len(values) + 1)
    ordered[:-1], first = values.take(order), size.cumsum() - size
    return np.where(size, ordered[first + (size - 1) // 2] + ordered[first + size // 2], 0) / 2
