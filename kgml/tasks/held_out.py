"""A test set, with its labels chosen and spelled as those of the training task."""

from dataclasses import replace
from os import PathLike

from kgml.messages import Note, Topic, warn
from kgml.rdf.labels import KnownLabels, label_of
from kgml.rdf.names import Names
from kgml.sources.base import Source
from kgml.sources.matching import held_out_table
from kgml.tasks.choosing_labels import rest_label
from kgml.tasks.making import Labels, given_labels, make_task
from kgml.tasks.task import Task, task_on


def held_out_task(source: Source, task: Task, test: "Task | Labels") -> tuple[Source, Task]:
    """The test set as a task, and a source that describes its entities too."""
    if isinstance(test, Task):
        return source, _relabelled(task_on(source, test), task, source.names)
    headers = set(getattr(test, "columns", ()))  # a DataFrame with others brings its own rows
    if not isinstance(test, str | PathLike) and headers <= {"entity", "label"}:
        labels = given_labels(test, source)
    else:
        source, labels = held_out_table(source, test, task.predicate)
    given = make_task(source, labels=labels, target=task.predicate, of_class=task.of_class)
    made = _relabelled(task_on(source, given), task, source.names)
    if not (task.choices.get("only") or task.choices.get("top")):
        return source, made
    kept = set(task.target.labels)
    others = {e for e, label in zip(made.entities, made.labels, strict=True) if label not in kept}
    if others:
        fact = f"Left out {len(others):,} test entities whose label is not one of those kept."
        made = replace(made, notes=(*made.notes, Note(fact, topic=Topic.LEFT_OUT)))
        warn(made.notes[-1])
    return source, made.without(others)


def _relabelled(test: Task, task: Task, names: Names) -> Task:
    known = KnownLabels([*task.target.labels, *task.found], names)
    labels = {label: known.find(label) or label for label in test.target.labels}
    if (positive := task.choices.get("positive")) is not None:
        rest = rest_label(label_of(positive, names))
        labels = {own: x if x in task.target.labels else rest for own, x in labels.items()}
    return replace(test, labels=tuple(map(labels.__getitem__, test.labels)))
