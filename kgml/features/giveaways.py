"""Conditions that all but give the label away. Each is either the true answer or a leak."""

import shlex
from collections import defaultdict

import numpy as np

from kgml.arrays import Ints, changes
from kgml.conditions import AtLeast, Step, iris_of
from kgml.features.histogram import Histogram
from kgml.features.table import Table
from kgml.names import Names
from kgml.wording import describe

_MISTAKES = 0.06  # as a share of the smaller side
_FEWEST = 5  # entities on a side
_MOST_NOTES = 10


def giveaways(table: Table, labels: Ints, names: Names) -> list[str]:
    """A note for each predicate that tells two labels from all the others, a condition each."""
    if len(labels) < 4 * _FEWEST:
        return []
    node = Histogram.of(table, labels, int(labels.max()) + 1)
    passing = node.passing()
    size = passing.sum(axis=0)
    found: dict[str | None, dict[int, AtLeast]] = defaultdict(dict)
    for label, members in enumerate(node.total.tolist()):
        smaller = min(members, len(labels) - members)
        wrong = size + members - 2 * passing[label]
        wrong = np.minimum(wrong, len(labels) - wrong)
        cells = np.flatnonzero(node.usable & (wrong <= _MISTAKES * smaller) & (smaller >= _FEWEST))
        cells = cells[np.lexsort((wrong[cells], table.columns.attribute[node.column[cells]]))]
        cells = cells[changes(table.columns.attribute[node.column[cells]])]
        for cell in cells[np.argsort(wrong[cells], stable=True)][:100].tolist():
            condition = table.columns.condition(node.cut(cell))
            step = condition.path[0]
            predicate = step.predicate if isinstance(step, Step) else None
            found[predicate].setdefault(label, condition)
    suspects = {key: [*each.values()] for key, each in found.items() if len(each) > 1}
    if len(suspects) > 1:
        suspects.pop(None, None)  # a link by any predicate only repeats a named one
    return [_note(key, each[0], names) for key, each in list(suspects.items())[:_MOST_NOTES]]


def _note(predicate: str | None, condition: AtLeast, names: Names) -> str:
    said = describe(condition, names.covering(iris_of(condition)))
    note = f"One condition all but gives the label away: {said}."
    if predicate:
        note += (
            f" If it is a leak, --exclude {shlex.quote(names.shorten(predicate))} leaves it out."
        )
    return note
