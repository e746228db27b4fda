"""Growing a tree."""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml.conditions import AnyOf, Condition
from kgml.features.histogram import Histogram
from kgml.features.table import Columns, Cut
from kgml.learners.trees.splits import Split
from kgml.models.trees import Branch, Node


class _Whole(NamedTuple):
    """Where a node has only a shortlist of columns: its rows, in a node above that has them all."""

    above: Histogram
    rows: Ints


def grow(
    root: Histogram,
    best_split: Callable[[Histogram, int], Split | None],
    min_support: int,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    shortlist: Callable[[Histogram], Histogram] | None = None,
) -> tuple[Node, ...]:
    """Nodes in the order in which they were made, each with the sums of its rows' statistics.

    With `max_leaves`, the most useful split is made first. Without, the order changes nothing, and
    the deepest is, so that few nodes wait in memory.

    `best_split` is given a node, and the number of conditions on the way to it. Columns that fewer
    than `min_support` of a node's rows have are dropped. A `shortlist` of columns is drawn up again
    when half of the rows are gone, or when it gives no split.
    """
    nodes: list[Node] = []
    waiting: list[tuple[float, int, int, int, Split, Histogram, _Whole | None]] = []

    def judge(here: Histogram, asked: int) -> tuple[Split | None, Histogram, _Whole | None]:
        few = shortlist(here) if shortlist else here
        whole = None if few is here else _Whole(here, np.arange(len(here)))
        return best_split(few, asked), few, whole

    def add(
        parent: Histogram, whole: _Whole | None, rows: Ints | None, depth: int, asked: int
    ) -> int:
        statistics = parent.statistics if rows is None else parent.statistics.take(rows)
        nodes.append(Node(tuple(statistics.total.tolist())))
        if statistics.are_constant or depth == max_depth or leaves == max_leaves:
            return len(nodes) - 1
        split = None
        if whole is None or rows is None:
            split, here, whole = judge(
                parent if rows is None else parent.take(rows, min_support), asked
            )
        else:
            whole = _Whole(whole.above, whole.rows[rows])
            if 2 * len(rows) > len(whole.above):
                split = best_split(here := parent.take(rows, min_support), asked)
            if not split:
                split, here, whole = judge(whole.above.take(whole.rows, min_support), asked)
        if split:
            turn = -depth if max_leaves is None else -split.gain
            heappush(waiting, (turn, len(nodes) - 1, depth, asked, split, here, whole))
        return len(nodes) - 1

    leaves = 1
    add(root, None, None, 0, 0)
    while waiting:
        _, index, depth, asked, split, here, whole = heappop(waiting)
        if max_leaves is not None and leaves + len(split.tests) > max_leaves:
            continue
        leaves += len(split.tests)
        asked += sum(map(len, split.tests))
        tests = [*(_condition(root.columns, cuts) for cuts in split.tests), None]
        branches = tuple(
            Branch(
                test, add(here, whole, (split.branch == position).nonzero()[0], depth + 1, asked)
            )
            for position, test in enumerate(tests)
        )
        nodes[index] = Node(nodes[index].counts, branches)
    return tuple(nodes)


def _condition(columns: Columns, cuts: list[Cut]) -> Condition:
    # Of two cuts in one column, the looser covers the other.
    loosest = {cut.column: cut for cut in sorted(cuts, reverse=True)}
    members = [columns.condition(cut) for cut in cuts if loosest[cut.column] == cut]
    return members[0] if len(members) == 1 else AnyOf(tuple(members))
