"""Turning facts about path nodes into columns, by one sparse product a block."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    compact,
    factorize,
    incidence,
    run_starts,
)
from kgml.conditions import Anything, Test
from kgml.features.frontier import Frontier
from kgml.features.table import Block, Kind


class Numbers(NamedTuple):
    """The path nodes that are numbers or dates."""

    path_node: Ints  # sorted
    scale: Ints  # positions in `scales`
    value: Floats
    scales: list[str]


def count_block(
    frontier: Frontier,
    kind: Kind,
    facts: tuple[Ints, Ints],
    name_of: Sequence[str],
    make_test: Callable[[str], Test],
    min_support: int | Ints,
    order_by: Callable[[int], Any] | None = None,
) -> Block:
    """A column for each path and key: how many nodes with that key the path reaches.

    `facts` pairs path nodes with keys, such as classes, given as positions in `name_of`. A column
    needs `min_support` entities (a number, or one for each path). Keys are ordered by name, unless
    `order_by` says otherwise.
    """
    path_node, key = facts
    min_support = np.broadcast_to(min_support, len(frontier.paths))
    pairs, column = factorize(frontier.path[path_node] * len(name_of) + key)
    path, key = np.divmod(pairs, max(len(name_of), 1))
    likely = np.flatnonzero(
        np.bincount(column, frontier.support[path_node], len(pairs)) >= min_support[path]
    )

    keys, position = factorize(key[likely])
    ranks = list(map(order_by or name_of.__getitem__, keys.tolist()))
    rank = np.argsort(sorted(range(len(keys)), key=ranks.__getitem__))
    likely = likely[np.argsort(path[likely] * len(keys) + rank[position])]
    renumbered = np.full(len(pairs), -1)
    renumbered[likely] = np.arange(len(likely))
    column = renumbered[column]

    shape = (len(frontier.node), len(likely))
    counts = frontier.reach @ incidence(path_node[column >= 0], column[column >= 0], shape)
    if kind in (Kind.VALUE, Kind.WORD):
        counts.data[:] = 1
    arguments = list(map(name_of.__getitem__, key[likely].tolist()))
    cells = counts_as_cells(counts)
    return Block(
        kind, frontier.paths, path[likely], arguments, make_test, *cells, min_support
    ).supported()


def links_block(
    frontier: Frontier, is_resource: np.ndarray, language: str | None, min_support: int
) -> Block:
    """A column for each path: how many resources it reaches, or 1 if only literals."""
    path_nodes, shape = np.arange(len(frontier.node)), (len(frontier.node), len(frontier.paths))
    resources = frontier.reach @ incidence(
        path_nodes[is_resource], frontier.path[is_resource], shape
    )
    literals = frontier.reach @ incidence(
        path_nodes[~is_resource], frontier.path[~is_resource], shape
    )
    literals.data[:] = 1
    paths = np.arange(len(frontier.paths))
    cells = counts_as_cells(csr_array(resources.maximum(literals)) if resources.nnz else literals)
    unnamed, needed = [""] * len(paths), np.full(len(paths), min_support)
    return Block(
        Kind.LINKS,
        frontier.paths,
        paths,
        unnamed,
        partial(_anything, language),
        *cells,
        needed,
    ).supported()


def number_blocks(frontier: Frontier, numbers: Numbers, min_support: int) -> list[Block]:
    """For each path and scale, the greatest value and the least."""
    path_node, scale, value, scales = numbers
    if not len(path_node):
        return []
    keys, column = factorize(frontier.path[path_node] * len(scales) + scale)
    path, scale = np.divmod(keys, max(len(scales), 1))
    arguments = [scales[i] for i in scale.tolist()]
    reach, needed = frontier.reach[:, path_node], np.full(len(frontier.paths), min_support)
    blocks, varied = [], np.zeros(len(keys), bool)
    for kind, signed in ((Kind.GREATEST, value), (Kind.LEAST, 0.0 - value)):
        cells = greatest_values(reach, column, signed)
        make_test = partial(_anything, None)
        blocks.append(Block(kind, frontier.paths, path, arguments, make_test, *cells, needed))
        varied |= np.bincount(cells[0], minlength=len(keys)) > 1
    return [block.keeping(varied).supported() for block in blocks]


def greatest_values(reach: Matrix, column: Ints, value: Floats) -> tuple[Ints, Floats, Matrix]:
    """Each entity's greatest value in each column, as a block's cells.

    `reach` is entities by nodes, and each node has a value in one column.
    """
    values, rank = np.unique(value, return_inverse=True)
    span, entities = max(len(values), 1), reach.shape[0]
    # Sorting by entity, column and falling value puts the wanted value first in its run.
    codes, code = factorize(column * span + (span - 1 - rank))
    entries = np.ones(reach.nnz, bool), compact(code)[reach.indices], reach.indptr
    ordered = csr_array(entries, (entities, len(codes)))
    ordered.sort_indices()
    first = np.append(run_starts(compact(codes // span)[ordered.indices]), True)
    first[ordered.indptr] = True
    starts = ordered.indptr - np.flatnonzero(~first).searchsorted(ordered.indptr)
    code = ordered.indices[first[:-1]]
    del entries, ordered, first
    used = np.zeros(len(codes), bool)
    used[code] = True
    cell_column, falling = np.divmod(codes[used], span)
    cells = np.ones(len(code), np.int32), compact(np.cumsum(used) - 1)[code], compact(starts)
    return cell_column, values[span - 1 - falling], csr_array(cells, (entities, len(falling)))


def uncounted(block: Block, paths: Bools) -> Block:
    """The block, in which the columns of some paths say only whether there is any such node."""
    return uncounted_columns(block, paths[block.path])


def uncounted_columns(block: Block, columns: Bools) -> Block:
    if not columns.any():
        return block
    cells, column = block.cells, block.cell_column
    count = np.where(columns[column], 1, block.cell_value).astype(np.int64)
    entries = count[cells.indices], column[cells.indices], cells.indptr
    column, value, cells = counts_as_cells(csr_array(entries, (cells.shape[0], len(block.path))))
    return replace(block, cell_column=column, cell_value=value, cells=cells)


def _anything(language: str | None, argument: str) -> Test:
    return Anything(language or None)


def counts_as_cells(counts: Matrix) -> tuple[Ints, Floats, Matrix]:
    """A matrix of entities by columns, with whole numbers above 0, as a block's cells."""
    span = int(counts.data.max(initial=0)) + 1
    codes = np.multiply(counts.indices, span, dtype=np.int64)
    codes += span - 1
    codes -= counts.data
    codes = compact(codes)
    keys, cell = factorize(codes)
    del codes
    cell = cell.astype(np.int32)
    column, falling = np.divmod(keys, span)
    ones = np.ones(len(cell), np.int32)
    shape = (counts.shape[0], len(keys))
    cells: Matrix = csr_array((ones, cell, counts.indptr), shape=shape)
    return column, (span - 1.0 - falling), cells
