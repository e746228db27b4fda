"""Growing a tree, the most useful split first."""

from collections.abc import Callable
from heapq import heappop, heappush

import numpy as np

from kgml.conditions import AnyOf, Condition
from kgml.features.histogram import Histogram
from kgml.features.table import Columns, Cut
from kgml.learners.trees.splits import Split
from kgml.models.trees import Branch, Node


def grow(
    root: Histogram,
    best_split: Callable[[Histogram, int], Split | None],
    min_support: int,
    max_depth: int | None = None,
    max_leaves: int | None = None,
) -> tuple[Node, ...]:
    """Nodes in the order in which they were made, each with the sums of its rows' statistics.

    `best_split` is given a node, and the number of conditions on the way to it. Columns that fewer
    than `min_support` of a node's rows have are dropped.
    """
    nodes: list[Node] = []
    waiting: list[tuple[float, int, int, int, Split, Histogram]] = []

    def add(parent: Histogram, rows: np.ndarray | None, depth: int, asked: int) -> int:
        statistics = parent.statistics if rows is None else parent.statistics.take(rows)
        nodes.append(Node(tuple(statistics.total.tolist())))
        if not statistics.are_constant and depth != max_depth and leaves != max_leaves:
            here = parent if rows is None else parent.take(rows, min_support)
            if split := best_split(here, asked):
                heappush(waiting, (-split.gain, len(nodes) - 1, depth, asked, split, here))
        return len(nodes) - 1

    leaves = 1
    add(root, None, 0, 0)
    while waiting:
        _, index, depth, asked, split, here = heappop(waiting)
        if max_leaves is not None and leaves + len(split.tests) > max_leaves:
            continue
        leaves += len(split.tests)
        asked += sum(map(len, split.tests))
        tests = [*(_condition(root.columns, cuts) for cuts in split.tests), None]
        branches = tuple(
            Branch(test, add(here, np.flatnonzero(split.branch == position), depth + 1, asked))
            for position, test in enumerate(tests)
        )
        nodes[index] = Node(nodes[index].counts, branches)
    return tuple(nodes)


def _condition(columns: Columns, cuts: list[Cut]) -> Condition:
    # Of two cuts in one column, the looser covers the other.
    loosest = {cut.column: cut for cut in sorted(cuts, reverse=True)}
    members = [columns.condition(cut) for cut in cuts if loosest[cut.column] == cut]
    return members[0] if len(members) == 1 else AnyOf(tuple(members))
