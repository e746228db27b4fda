"""Suspected leaks: conditions that all but give the label away, and may yet be the true answer."""

from collections import defaultdict
from itertools import chain

import numpy as np

from kgml._util.arrays import Ints, distinct, factorize, run_starts
from kgml.conditions import Atom
from kgml.conditions.reads import iris_of, reads_of
from kgml.conditions.wording import describe
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.features.table import Kind, Table
from kgml.messages import Note, Topic, option
from kgml.rdf.paths import Step
from kgml.rdf.terms import is_literal
from kgml.sources.base import Source
from kgml.sources.titles import titled

_MISTAKES = 0.06  # as a share of the smaller side
_FEWEST = 5  # entities on a side
_PURE = 0.95  # of the other entities that have a value, those with one label
_COVERED = 0.8  # of a label's entities, those that have such a value
_MAX_NOTES = 10
_MAX_LABELS = 50  # the commonest; a leak shows in those too


def suspected_leaks(table: Table, labels: Ints, source: Source) -> list[Note]:
    """A note for each predicate that tells two labels from all the others, by one condition each
    or by many of its values together."""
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
    spread = _spread(node, passing[: len(commonest)])
    spread = {key: each for key, each in spread.items() if key not in suspects}
    names = titled(source, iris_of(*told.values(), *chain(*spread.values())))
    notes = [
        _note(
            f"One condition all but gives the label away: {describe(condition, names)}.",
            _culprit(condition, key, source),
        )
        for key, condition in told.items()
    ]
    for predicate, conditions in spread.items():
        examples = "; ".join(describe(condition, names) for condition in conditions)
        fact = f"Many values together all but give the label away: {examples}; and so on."
        notes.append(_note(fact, source.names.shorten(predicate)))
    return notes[:_MAX_NOTES]


def _spread(node: Histogram, passing: Ints) -> dict[str, list[Atom]]:
    """By predicate, the commonest of its values that each mark a few of a label's entities.

    An entity is judged by the others that have its values, or any rare value would seem to tell.
    """
    columns, labels, entities = node.columns, node.statistics.added, len(node)
    top, most, size = passing.argmax(axis=0), passing.max(axis=0), node.sizes
    values = np.isin(columns.kind, [Kind.VALUE, Kind.CLASS]) & ~columns.by_any_predicate
    values &= ~columns.is_pair
    marks = values[node.column] & node.is_last & (size > 2) & (most >= _PURE * (size - 1))
    mark = np.full(len(columns), -1)
    mark[node.column[marks]] = np.flatnonzero(marks)
    row, cell = node.having(mark[node.column] >= 0)
    cell = mark[node.column[cell]]
    pure = most[cell] - (labels[row] == top[cell]) >= _PURE * (size[cell] - 1)
    row, cell = row[pure], cell[pure]
    keys, group = factorize(columns.attribute[node.column[cell]] * len(passing) + top[cell])
    marked, marked_row = np.divmod(distinct(group * entities + row), entities)
    attribute, label = np.divmod(keys, len(passing))
    right = np.bincount(marked, labels[marked_row] == label[marked], len(keys))
    wrong, members = np.bincount(marked, minlength=len(keys)) - right, node.total[label]
    smaller = np.minimum(members, entities - members)
    telling = (
        (right >= _COVERED * members) & (wrong <= _MISTAKES * smaller) & (smaller >= 2 * _FEWEST)
    )
    # Where one value does nearly all, it is a trait of the label.
    greatest = np.zeros(len(keys), int)
    np.maximum.at(greatest, group, most[cell])
    telling &= greatest < _COVERED * right
    found: dict[str, list[Atom]] = {}
    needed = 1 if len(node.total) == 2 else 2
    for index in np.flatnonzero(np.bincount(attribute[telling]) >= needed).tolist():
        cells = distinct(cell[(telling & (attribute == index))[group]])
        commonest = cells[np.argsort(-size[cells], stable=True)[:2]].tolist()
        conditions = [columns.condition(node.cut(each)) for each in commonest]
        if isinstance(step := conditions[0].path[0], Step):
            found.setdefault(step.predicate, conditions)
    return found


def _culprit(condition: Atom, predicate: str | None, source: Source) -> str | None:
    """What to exclude. Of an entity's types it is the one class, as the others may be needed."""
    term = next(reads_of(condition)).term
    if predicate == source.profile.type_predicate and term and not is_literal(term):
        return source.names.shorten(term)
    return predicate and source.names.shorten(predicate)


def _note(fact: str, culprit: str | None) -> Note:
    advice = ("If it is a leak, ", option("exclude", culprit), " leaves it out.") if culprit else ()
    return Note(fact, *advice, topic=Topic.LEAK)
