"""Turning facts about the ends of paths into columns, by one sparse product a block."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import (
    Floats,
    Ints,
    Matrix,
    factorize,
    incidence,
    rows_of,
    run_starts,
)
from kgml.conditions import Anything, Test
from kgml.features.paths import Level
from kgml.features.table import Block, Kind


def count_block(
    level: Level,
    kind: Kind,
    facts: tuple[Ints, Ints],
    name_of: Sequence[str],
    make_test: Callable[[str], Test],
    least: int | Ints,
    order_by: Callable[[int], Any] | None = None,
) -> Block:
    """A column for each path and key: how many of the entity's ends have that key.

    `facts` pairs ends with keys, which are positions in `name_of`. Columns that fewer than `least`
    entities have (a number, or one a path) are dropped. Keys are ordered by name unless
    `order_by` says otherwise.
    """
    end, key = facts
    least = np.broadcast_to(least, len(level.paths))
    pairs, column = factorize(level.path[end] * len(name_of) + key)
    path, key = np.divmod(pairs, max(len(name_of), 1))
    likely = np.flatnonzero(np.bincount(column, level.support[end], len(pairs)) >= least[path])

    keys, position = factorize(key[likely])
    ranks = list(map(order_by or name_of.__getitem__, keys.tolist()))
    rank = np.argsort(sorted(range(len(keys)), key=ranks.__getitem__))
    likely = likely[np.argsort(path[likely] * len(keys) + rank[position])]
    renumbered = np.full(len(pairs), -1)
    renumbered[likely] = np.arange(len(likely))
    column = renumbered[column]

    shape = (len(level.node), len(likely))
    counts = level.reach @ incidence(end[column >= 0], column[column >= 0], shape)
    if kind in (Kind.VALUE, Kind.WORD):
        counts.data[:] = 1
    arguments = list(map(name_of.__getitem__, key[likely].tolist()))
    cells = _cells(counts)
    return Block(kind, level.paths, path[likely], arguments, make_test, *cells, least).supported()


def links_block(level: Level, is_resource: np.ndarray, language: str | None, least: int) -> Block:
    """A column a path: how many resources it reaches, or 1 if it reaches only literals."""
    ends, shape = np.arange(len(level.node)), (len(level.node), len(level.paths))
    resources = level.reach @ incidence(ends[is_resource], level.path[is_resource], shape)
    literals = level.reach @ incidence(ends[~is_resource], level.path[~is_resource], shape)
    literals.data[:] = 1
    paths = np.arange(len(level.paths))
    cells = _cells(csr_array(resources.maximum(literals)))
    languages, needed = [language or ""] * len(paths), np.full(len(paths), least)
    return Block(Kind.LINKS, level.paths, paths, languages, _anything, *cells, needed).supported()


def number_blocks(
    level: Level, end: Ints, scale: Ints, value: Floats, scales: list[str], least: int
) -> list[Block]:
    """For each path and scale, the greatest value and the least. `end` is sorted."""
    pairs, column = factorize(level.path[end] * len(scales) + scale)
    path, scale = np.divmod(pairs, max(len(scales), 1))
    arguments = [scales[i] for i in scale.tolist()]
    reach = level.reach[:, end]
    reach.sort_indices()
    row, reached = rows_of(reach), reach.indices
    needed = np.full(len(level.paths), least)
    blocks, varied = [], np.zeros(len(pairs), bool)
    for kind, signed in ((Kind.GREATEST, value), (Kind.LEAST, 0.0 - value)):
        values, rank = np.unique(signed, return_inverse=True)
        # Sorting by entity, column and falling value puts the wanted value first in its run.
        keys = column[reached] * len(values) + (len(values) - 1 - rank[reached])
        codes, code = factorize(keys)
        ordered = incidence(row, code, (reach.shape[0], len(codes)))
        owner, key = rows_of(ordered), codes[ordered.indices]
        first = run_starts(owner * len(pairs) + key // max(len(values), 1))
        cell_keys, cell = factorize(key[first])
        cell_column, falling = np.divmod(cell_keys, max(len(values), 1))
        cells = incidence(owner[first], cell, (reach.shape[0], len(cell_keys)))
        cell_value = values[len(values) - 1 - falling]
        block = Block(
            kind, level.paths, path, arguments, _anything, cell_column, cell_value, cells, needed
        )
        varied |= np.bincount(cell_column, minlength=len(pairs)) > 1
        blocks.append(block)
    return [block.keeping(varied).supported() for block in blocks]


def _anything(language: str) -> Test:
    return Anything(language or None)


def _cells(counts: Matrix) -> tuple[Ints, Floats, Matrix]:
    span = int(counts.data.max(initial=0)) + 1
    keys, cell = factorize(counts.indices.astype(np.int64) * span + (span - 1 - counts.data))
    column, falling = np.divmod(keys, span)
    ones = np.ones(len(cell), np.int32)
    shape = (counts.shape[0], len(keys))
    cells: Matrix = csr_array((ones, cell.astype(np.int32), counts.indptr), shape=shape)
    return column, (span - 1.0 - falling), cells
