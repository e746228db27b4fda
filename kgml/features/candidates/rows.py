"""The feature table whose rows are an entity and a candidate value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

import numpy as np
from scipy.sparse import csc_array, csr_array

from kgml._util.arrays import NONE, Bools, Floats, Ints, compact, distinct, order_of, tally
from kgml.conditions import Is
from kgml.conditions.candidates import Measure, whole_number
from kgml.features.frontier import Paths
from kgml.features.rungs import RUNGS
from kgml.features.table import Block, Columns, Kind, Table
from kgml.rdf.paths import Step
from kgml.tasks.gaps import Gaps
from kgml.truth.candidates import Candidates, PathMeasure, Steps, candidates_of, rungs_reached

# With n hidden values, an entity's _CLOSE * n ** _PER_HIDDEN likeliest false ones are all taken.
_CLOSE, _PER_HIDDEN = 12, 0.75
_MOST_RUNGS = max(map(len, RUNGS.values()))


def candidate_table(
    rounds: Iterable[Gaps],
    step: Step,
    paths: Sequence[Steps],
    common: Ints,
    steps: Sequence[Step],
    compared: Steps = (),
) -> tuple[Table, Ints]:
    """A weighted sample of the asked entities' candidates, and 1 for those that were hidden.

    The links by `steps` are counted at the candidate, and entities are `compared` by those.
    """
    columns: list[PathMeasure] = [(m, path) for m in Measure if m.joins for path in paths]
    columns += [(Measure.VALUE_LINKS, (each,)) for each in steps]
    columns += [(Measure.ENTITY_LINKS, (step,))]
    columns.sort(key=lambda column: (len(column[1]), list(Measure).index(column[0])))
    columns += [(each, compared) for each in Measure if each.compares and compared]
    thresholds = [_thresholds(measure, len(path)) for measure, path in columns]
    random = np.random.default_rng(0)
    parts: list[tuple[Ints, Ints]] = [(NONE, np.zeros(0, np.int32))]
    labels = [np.zeros(0, bool)]
    weights: list[Floats] = [np.zeros(0)]
    for gaps in rounds:
        # Not a share of all holders, since an endpoint's are counted only at the candidates.
        holders = gaps.network.degrees(step.reversed)
        shares = holders / max(holders[distinct(gaps.value)].sum(), 1)
        for found in candidates_of(gaps.network, step, gaps.asked, paths, common, None, compared):
            true = found.among(gaps.entity, gaps.value)
            one_in = _one_in(found, true, shares)
            rows = np.flatnonzero(random.random(len(found)) * one_in < 1)
            parts.append(_by_row(found.measured_all(columns, rows), thresholds, len(rows)))
            labels.append(true[rows])
            weights.append(one_in[rows])
    sizes, codes = map(np.concatenate, zip(*parts, strict=True))
    table = replace(_table(columns, sizes, codes), weights=np.concatenate(weights))
    return table, np.concatenate(labels).astype(np.int64)


@cache
def _thresholds(measure: Measure, length: int) -> Ints:
    return np.array([whole_number(measure, length, least) for least in RUNGS[measure]])


def _one_in(found: Candidates, true: Bools, shares: Floats) -> Floats:
    """A whole number for each row. All the true ones are taken, and the false ones that look most
    like them. Further down an entity's list, fewer and fewer are."""
    promise = np.sqrt(shares[found.value]) + found.promise()
    close = (
        _CLOSE
        * np.maximum(np.bincount(found.owner[true], None, len(found.entities)), 1) ** _PER_HIDDEN
    )
    # The first bits of a float that is not negative sort as it does.
    falling = (2**31 - 1 - promise.astype(np.float32).view(np.int32)) >> 8
    first = found.owner.searchsorted(np.arange(len(close)))
    one_in = np.empty(len(found))
    place = np.arange(len(found)) - first[found.owner]
    one_in[order_of(found.owner << 23 | falling)] = 1 + np.floor(place / close[found.owner])
    one_in[true] = 1
    return one_in


def _by_row(
    measured: Iterable[tuple[Ints, Ints]], thresholds: list[Ints], size: int
) -> tuple[Ints, Ints]:
    """How many cells each row has, and a code for each in turn, by column and by falling rung."""
    rows, numbers = zip(*measured, strict=True)
    rungs = np.concatenate(list(map(rungs_reached, numbers, thresholds)))
    entries = (
        rungs,
        np.concatenate(rows, dtype=np.int32),
        np.cumsum([0, *map(len, rows)], dtype="i4"),
    )
    by_row = csc_array(entries, (size, len(rows))).tocsr()
    by_row.eliminate_zeros()
    return np.diff(by_row.indptr), (by_row.indices + 1) * _MOST_RUNGS - by_row.data


def _table(columns: list[PathMeasure], sizes: Ints, codes: Ints) -> Table:
    """A column that no row has is left out."""
    present = (tally(codes, len(columns) * _MOST_RUNGS) > 0).reshape(len(columns), -1)
    first, cells = compact(np.append(0, sizes.cumsum())), compact(present.cumsum() - 1)[codes]
    blocks, had = [], np.flatnonzero(present.any(axis=1)).tolist()
    for (measure, _), group in groupby(had, lambda i: (columns[i][0], len(columns[i][1]))):
        own = list(group)
        compared = columns[own[0]][1] if measure.compares else ()
        paths = _as_paths([() if compared else columns[i][1] for i in own])
        each, (column, falling) = np.arange(len(own)), present[own].nonzero()
        values = column, (present.shape[1] - falling) * 1.0, csr_array((0, len(column)))
        names = [measure.value] * len(own)
        blocks.append(
            Block(Kind.CANDIDATE, paths, each, names, Is, *values, each * 0 + 1, compared=compared)
        )
    shape = len(sizes), int(present.sum())
    return Table(Columns(blocks), csr_array((np.ones(len(cells), np.int32), cells, first), shape))


def _as_paths(listed: list[Steps]) -> Paths:
    paths, each = Paths.root(), np.arange(len(listed))
    for steps in zip(*listed, strict=True):
        paths = Paths(paths, each * bool(paths.depth), each, steps)
    return paths
