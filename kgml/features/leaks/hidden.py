"""Hiding single nodes and triples, where a whole predicate would be too much.

A condition means the same in every engine, so it can't pass over a hidden triple. Columns are made
with and without the hidden triples, and only those that come out alike are offered.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise

import numpy as np
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import (
    NONE,
    Bools,
    Ints,
    Matrix,
    distinct,
    incidence,
    ones_like,
    rows_of,
    run_starts,
)
from kgml.conditions import Under
from kgml.features.blocks import uncounted_columns
from kgml.features.frontier import Frontier, Level
from kgml.features.leaks.own_links import Finding
from kgml.features.leaks.restatements import is_of_statement
from kgml.features.table import Block, Kind

_TOLERANCE = 0.02  # of a column's entities, or of those with a hidden link if they are fewer
_SPAN = np.int64(2**31)  # so that a product with nodes of 32 bits has 64


@dataclass(frozen=True, eq=False)
class Hidden:
    nodes: Ints = field(default_factory=lambda: NONE)
    triples: dict[str, Ints] = field(
        default_factory=dict
    )  # by predicate: subject and object in one

    def __bool__(self) -> bool:
        return bool(len(self.nodes) or self.triples)

    def with_copies(self, copies: Iterable[Finding]) -> "Hidden":
        nodes, triples = self.nodes, dict(self.triples)
        for copy in copies:
            subject, value = copy.triples()
            known = triples.get(copy.predicate, NONE)
            triples[copy.predicate] = np.append(known, subject * _SPAN + value)
            if len(copy.steps) > 1 and is_of_statement(copy.predicate):
                nodes = np.append(nodes, subject)  # all else that it says is about the label
        return Hidden(nodes, triples)

    def taken_from(self, levels: Sequence[Level], entities: Ints, typed: str) -> list[Level]:
        """The levels as they would be in a graph that lacks what is hidden."""
        if not self:
            return list(levels)
        starts = distinct(entities[entities >= 0])
        known = np.flatnonzero(entities >= 0)
        reach = incidence(known, starts.searchsorted(entities[known]), (len(entities), len(starts)))
        live, shown = np.ones(len(starts), bool), []
        for frontier, (member, kind) in levels:
            start, end = rows_of(frontier.incoming), frontier.incoming.indices
            kept = live[start] & ~self._cuts(frontier, starts[start], end)
            links = incidence(start[kept], end[kept], frontier.incoming.shape)[live]
            reach = ones_like(reach @ links)
            live, starts = np.bincount(end[kept], minlength=len(frontier.node)) > 0, frontier.node
            left = replace(frontier, incoming=links, reach=reach).keeping(live)
            kept = live[member] & ~np.isin(kind, self.nodes)
            kept &= ~np.isin(starts[member] * _SPAN + kind, self.triples.get(typed, NONE))
            shown.append(Level(left, ((np.cumsum(live) - 1)[member[kept]], kind[kept])))
            reach = left.reach
        return shown

    def _cuts(self, frontier: Frontier, start: Ints, end: Ints) -> Bools:
        """For each link from a node to a path node, whether it is hidden."""
        paths, node = frontier.paths, frontier.node[end]
        cut, path = np.isin(node, self.nodes), frontier.path[end]
        inverse = paths.ending(lambda step: step.inverse)[path]
        keys = np.where(inverse, node * _SPAN + start, start * _SPAN + node)
        for predicate, triples in self.triples.items():
            taking = np.array([step.may_take(predicate) for step in paths.steps], bool)
            asked = taking[paths.step[path]]
            cut[asked] |= np.isin(keys[asked], triples)
        return cut


def changed_paths(whole: Frontier, shown: Frontier) -> Bools:
    """For each path, whether it lost any link."""
    before, after = (np.bincount(f.path, f.links, len(f.paths)) for f in (whole, shown))
    return np.asarray(before != after)


def unchanged_columns(
    blocks: Sequence[Block],
    whole: Sequence[Level],
    shown: Sequence[Level],
    blocks_of: Callable[[Sequence[Level]], list[Block]],
) -> list[Block]:
    """Of the blocks of the `whole` levels, the columns that come out alike on the `shown` ones.

    Only those are made again whose first step leads to something hidden.
    """
    touched = np.zeros(len(whole[0].frontier.paths), bool)
    for before, after in zip(whole, shown, strict=True):
        lost = changed_paths(before.frontier, after.frontier) | (_types(before) != _types(after))
        touched[before.frontier.paths.first[lost]] = True
    if not touched.any():
        return list(blocks)
    again = blocks_of(list(_starting_with(shown, touched)))
    return _alike_in(blocks, again, touched, _changed_entities(whole, shown))


def _types(level: Level) -> Ints:
    """For each path, how many types its nodes have."""
    frontier, (member, _) = level
    return np.bincount(frontier.path[member], minlength=len(frontier.paths))


def _starting_with(levels: Sequence[Level], first_steps: Bools) -> Iterator[Level]:
    kept = np.ones(levels[0].frontier.incoming.shape[0], bool)
    for frontier, (member, kind) in levels:
        onward = replace(frontier, incoming=frontier.incoming[kept])
        kept = first_steps[frontier.paths.first[frontier.path]]
        types = (np.cumsum(kept) - 1)[member[kept[member]]], kind[kept[member]]
        yield Level(onward.keeping(kept), types)


def _changed_entities(whole: Sequence[Level], shown: Sequence[Level]) -> int:
    """How many entities lost any link."""

    def links(level: Level) -> Ints:
        frontier, (member, _) = level
        return np.asarray(frontier.reach @ (1 + np.bincount(member, minlength=len(frontier.node))))

    lost = [links(before) != links(after) for before, after in zip(whole, shown, strict=True)]
    return int(np.any(lost, axis=0).sum())


def _alike_in(
    blocks: Sequence[Block], shown: Sequence[Block], touched: Bools, changed: int
) -> list[Block]:
    """The columns that `shown` has too, with the same values, or whose first step is not `touched`.

    `changed` entities lost a link. A count that differs stays as "has some", if that much is alike.
    """
    if not blocks:
        return []
    position, numbers = defaultdict[Hashable, dict[str, int]](dict), count()
    for key, arguments in (each for block in shown for each in _attributes(block)):
        position[key].update(zip(arguments, numbers, strict=False))
    absent = csr_array((blocks[0].cells.shape[0], 1))
    others = hstack([*map(_values, shown), absent], format="csc")
    kept: list[Block] = []
    for block in blocks:
        same = ~(asked := touched[block.paths.first[block.path]])
        doubted = block.keeping(asked)
        values = _values(doubted)
        found = ((position[key], arguments) for key, arguments in _attributes(doubted))
        other = others[:, [at.get(each, -1) for at, own in found for each in own]].tocsr()
        most = _TOLERANCE * np.minimum(doubted.support, changed)
        same[asked] = _differences(values, other) <= most
        if block.kind in (Kind.LINKS, Kind.CLASS):
            block = uncounted_columns(block, ~same)
            same[asked] = _differences(ones_like(values), ones_like(other)) <= most
        elif block.kind == Kind.GREATEST:  # it stays or goes with the least, which comes next
            greatest, its_same = block, same
            continue
        elif block.kind == Kind.LEAST:
            same &= its_same
            kept.append(greatest.keeping(same))
        kept.append(block.keeping(same))
    return kept


def _differences(values: Matrix, others: Matrix) -> Ints:
    """For each column, in how many rows."""
    return np.bincount((values - others).nonzero()[1], minlength=values.shape[1])


def _attributes(block: Block) -> Iterator[tuple[Hashable, list[str]]]:
    """What the columns of each path ask, and their arguments."""
    # Not by the whole test, whose hierarchy has only the steps that these nodes have.
    is_under = block.kind == Kind.VALUE and isinstance(block.make_test(""), Under)
    kind, starts = (block.kind, block.steps, is_under), np.flatnonzero(run_starts(block.path))
    spans = pairwise([*starts.tolist(), len(block.path)])
    for path, (start, stop) in zip(block.path[starts].tolist(), spans, strict=True):
        yield (*kind, block.paths[path], block.qualifier(path)), block.argument[start:stop]


def _values(block: Block) -> Matrix:
    """Entities by columns. A number of 0 is stored as a tiny one, to differ from no number."""
    cells = block.cells
    value = np.where(block.cell_value == 0, np.finfo(float).tiny, block.cell_value)
    entries = value[cells.indices], block.cell_column[cells.indices], cells.indptr
    values: Matrix = csr_array(entries, (cells.shape[0], len(block.path)), copy=True)
    values.sort_indices()
    return values
