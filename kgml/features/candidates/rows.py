"""The feature table whose rows are an entity and a candidate value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import Bools, Floats, Ints, distinct, order_of
from kgml._util.compiled import compiled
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
    parts, labels = [np.zeros((len(columns), 0), np.int8)], [np.zeros(0, bool)]
    weights: list[Floats] = [np.zeros(0)]
    for gaps in rounds:
        # Not a share of all holders, since an endpoint's are counted only at the candidates.
        holders = gaps.network.degrees(step.reversed)
        shares = holders / max(holders[distinct(gaps.value)].sum(), 1)
        for found in candidates_of(gaps.network, step, gaps.asked, paths, common, None, compared):
            true = found.among(gaps.entity, gaps.value)
            one_in = _one_in(found, true, shares)
            rows = np.flatnonzero(random.random(len(found)) * one_in < 1)
            part = np.zeros((len(columns), len(rows)), np.int8)
            for i, (row, numbers) in enumerate(found.measured_all(columns, rows)):
                part[i, row] = rungs_reached(numbers, thresholds[i])
            parts.append(part)
            labels.append(true[rows])
            weights.append(one_in[rows])
    table = replace(_table(columns, np.hstack(parts)), weights=np.concatenate(weights))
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


def _table(columns: list[PathMeasure], rungs: Ints) -> Table:
    """`rungs` is columns by rows. A column that no row has is left out."""
    first, cells, present = _cells(rungs, max(map(len, RUNGS.values())))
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
    shape = rungs.shape[1], int(present.sum())
    return Table(Columns(blocks), csr_array((np.ones(len(cells), np.int32), cells, first), shape))


@compiled
def _cells(rungs: Ints, most: int) -> tuple[Ints, Ints, Bools]:
    """Each row's cells in turn, and which cells there are, by column and by falling rung."""
    columns, rows = rungs.shape
    present, first = np.zeros((columns, most + 1), np.bool_), np.zeros(rows + 1, np.int32)
    size = 0
    for column in range(columns):
        for rung in rungs[column]:
            present[column, most - rung] = True
            size += rung > 0
    number, count = np.zeros((columns, most + 1), np.int32), 0
    for column in range(columns):
        for falling in range(most):
            number[column, falling] = count
            count += present[column, falling]
    cells, size = np.empty(size + 1, np.int32), 0
    for row in range(rows):
        for column in range(columns):
            cells[size] = number[column, most - rungs[column, row]]
            size += rungs[column, row] > 0
        first[row + 1] = size
    return first, cells[:size], present[:, :most]


def _as_paths(listed: list[Steps]) -> Paths:
    paths, each = Paths.root(), np.arange(len(listed))
    for steps in zip(*listed, strict=True):
        paths = Paths(paths, each * bool(paths.depth), each, steps)
    return paths
