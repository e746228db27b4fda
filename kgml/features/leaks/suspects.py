"""Suspected leaks: conditions that all but give the label away, and may yet be the true answer."""

from collections import defaultdict

import numpy as np

from kgml._util.arrays import Ints, run_starts
from kgml.conditions import Atom
from kgml.conditions.reads import iris_of
from kgml.conditions.wording import describe
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.features.table import Table
from kgml.messages import Note, Part, Topic, option
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.sources.base import Source
from kgml.sources.titles import titled

_MISTAKES = 0.06  # as a share of the smaller side
_FEWEST = 5  # entities on a side
_MAX_NOTES = 10
_MAX_LABELS = 50  # the commonest; a leak shows in those too


def suspected_leaks(table: Table, labels: Ints, source: Source) -> list[Note]:
    """A note for each predicate that tells two labels from all the others, a condition each."""
    if len(labels) < 4 * _FEWEST:
        return []
    commonest = np.sort(np.argsort(-np.bincount(labels), stable=True)[:_MAX_LABELS])
    node = Histogram.of(
        table, Statistics.of_labels(labels, int(labels.max()) + 1).pooled(commonest)
    )
    passing = node.passing()
    size = passing.sum(axis=0)
    found: dict[str | None, dict[int, Atom]] = defaultdict(dict)
    for label, members in enumerate(node.total[: len(commonest)].tolist()):
        smaller = min(members, len(labels) - members)
        wrong = size + members - 2 * passing[label]
        wrong = np.minimum(wrong, len(labels) - wrong)
        cells = np.flatnonzero(node.usable & (wrong <= _MISTAKES * smaller) & (smaller >= _FEWEST))
        cells = cells[np.lexsort((wrong[cells], table.columns.attribute[node.column[cells]]))]
        cells = cells[run_starts(table.columns.attribute[node.column[cells]])]
        for cell in cells[np.argsort(wrong[cells], stable=True)][:100].tolist():
            condition = table.columns.condition(node.cut(cell))
            step = condition.path[0]
            predicate = step.predicate if isinstance(step, Step) else None
            found[predicate].setdefault(label, condition)
    suspects = {key: [*each.values()] for key, each in found.items() if len(each) > 1}
    if len(suspects) > 1:
        suspects.pop(None, None)  # a link by any predicate only repeats a named one
    told = {key: each[0] for key, each in list(suspects.items())[:_MAX_NOTES]}
    names = titled(source, iris_of(*told.values()))
    return [_note(key, condition, names, source.names) for key, condition in told.items()]


def _note(predicate: str | None, condition: Atom, shown: Names, names: Names) -> Note:
    said = describe(condition, shown)
    advice: tuple[Part, ...] = ()
    if predicate:
        advice = "If it is a leak, ", option("exclude", names.shorten(predicate)), " leaves it out."
    return Note(f"One condition all but gives the label away: {said}.", *advice, topic=Topic.LEAK)
