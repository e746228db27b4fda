"""What the entities at the end of a chain of questions have in common.

A tree never asks for the last label of a chain: it is whatever is left. A rule for that label would
have to deny every other one, unless the table has a test that is true of just those entities.
"""

from collections import Counter

import numpy as np

from kgml._util.arrays import Bools, Ints, Matrix
from kgml.conditions import AnyOf, members_of
from kgml.features.table import Cut, Table
from kgml.models.trees import Tree

_MAX_MARKERS = 5  # of one leaf


def markers_of(tree: Tree, table: Table, truth: Matrix) -> dict[int, AnyOf]:
    """By leaf, values or classes of one attribute that together are true of exactly its entities,
    among those that pass the same tests. No label is read, so none can be fitted by chance.

    Only for a label's one leaf, where that is reached by failing the last two tests.
    """
    rules, leaf_of, markers = tree.rules(), tree.leaf_of(truth), {}
    leaves = Counter(tree.label_at(rule.leaf) for rule in rules)
    position = {condition: i for i, condition in enumerate(tree.conditions)}
    for leaf, premises in rules:
        if leaves[tree.label_at(leaf)] > 1 or [p.holds for p in premises[-2:]] != [False, False]:
            continue
        alike = np.ones(len(table), bool)
        for passed in (condition for condition, holds in premises if holds):
            alike &= truth[:, [position[each] for each in members_of(passed)]].sum(axis=1) > 0
        asked = table.columns.cut_of(members_of(premises[-1].condition)[0]).column
        if found := _covering(table, leaf_of == leaf, alike & (leaf_of != leaf), asked):
            markers[leaf] = AnyOf(tuple(table.columns.condition(Cut(each, 1.0)) for each in found))
    return markers


def _covering(table: Table, inside: Bools, outside: Bools, asked: int) -> list[int]:
    """Columns of the same kind as the one `asked`, of which each row inside has one, and no row
    outside has any. Those of its own attribute are tried first."""
    columns = table.columns
    if columns.is_number[asked] or columns.is_vote[asked]:
        return []

    def support(rows: Bools) -> Ints:
        cells = table.cells[np.flatnonzero(rows)].indices
        return np.bincount(columns.cell_column[cells], minlength=len(columns))

    within, size = support(inside), inside.sum()
    own = (within > 0) & (support(outside) == 0)
    own &= (columns.kind == columns.kind[asked]) & (columns.steps == columns.steps[asked])
    own &= ~columns.by_any_predicate
    whole, beside = own & (within == size), own & (columns.attribute == columns.attribute[asked])
    if (whole & beside).any():
        return [int((whole & beside).argmax())]
    values = np.flatnonzero(beside).tolist()
    if 0 < len(values) <= _MAX_MARKERS:
        passing = table.passing([Cut(column, 1.0) for column in values])
        if (np.diff(passing.indptr)[inside] > 0).all():
            return list(values)
    return [int(whole.argmax())] if whole.any() else []
