"""A task: entities to learn from, each with its label."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.messages import KgmlError, Note, option, some_of, warn
from kgml.rdf.labels import Label, label_sizes, labels_of
from kgml.rdf.names import Names
from kgml.sources.base import Source
from kgml.sources.lookup import class_iri, predicate_iri
from kgml.sources.presence import check_present
from kgml.tasks.entities import entity_iris
from kgml.tasks.numbers import NumberTask
from kgml.tasks.target import Classes
from kgml.tasks.values import ValuesTask


@dataclass(frozen=True, repr=False)
class Task(Tabular):
    """Entities with their labels, as `make_task` picks them. `to_frame` gives both as a table."""

    entities: tuple[str, ...]
    labels: tuple[Label, ...]  # one for each entity
    predicate: str | None = None  # that the labels came from
    of_class: str | None = None
    notes: tuple[Note, ...] = ()  # who was left out, and why
    unlabelled: tuple[str, ...] = ()  # more entities, for a learner that can use them
    origins: Mapping[str, Label] = field(default_factory=dict)  # labels that "other" replaced
    # The keywords of `make_task`, by which a snapshot and a test set choose in the same way.
    choices: Mapping[str, Any] = field(default_factory=dict, compare=False)
    found: frozenset[Label] = frozenset()  # all labels, before some were left out or merged
    names: Names = field(default_factory=Names, compare=False)  # by which the labels are shown

    def __post_init__(self) -> None:
        if len(self.entities) != len(self.labels):
            raise KgmlError(
                f"There are {len(self.entities)} entities but {len(self.labels)} labels."
                " Give one label for each entity."
            )
        object.__setattr__(self, "labels", tuple(labels_of(self.labels, Names())))

    @cached_property
    def target(self) -> Classes:
        return Classes(tuple(sorted(set(self.labels))), self.predicate)

    @property
    def original_labels(self) -> list[Label]:
        """Each entity's own label, before any were merged: what the leak guard looks for."""
        pairs = zip(self.entities, self.labels, strict=True)
        return [self.origins.get(entity, label) for entity, label in pairs]

    def without(self, entities: Collection[str]) -> "Task":
        """The task less some entities, and with each of the others once, in sorted order."""
        pairs = sorted(zip(self.entities, self.labels, strict=True))
        found = {entity: label for entity, label in pairs if entity not in entities}
        if twice := [entity for entity, label in pairs if found.get(entity, label) != label]:
            raise KgmlError(f"These entities have two labels: {some_of(twice)}. Give one for each.")
        return replace(self, entities=tuple(found), labels=tuple(found.values()))

    @property
    def summary(self) -> str:
        entities = counted(len(self.entities), "entity", "entities")
        labels = counted(len(self.target.labels), "label")
        return f"A task of {entities} and {labels}: {label_sizes(self.labels, self.names)}"

    def _columns(self) -> dict[str, Sequence[str]]:
        return {"entity": self.entities, "label": self.labels}


def task_on(source: Source, task: Task | NumberTask | ValuesTask) -> Task:
    """The task as a source reads it. One that was not made by `make_task` is checked here."""
    if isinstance(task, ValuesTask):
        raise KgmlError(
            "This needs one label an entity, and the task is of values. ", *task.way_out
        )
    if isinstance(task, NumberTask):
        raise KgmlError(
            f"This needs one label an entity, and the task is of a {task.target.noun}. ",
            option("kind", "classes"),
            " takes its values as labels.",
        )
    if not isinstance(task, Task):
        raise KgmlError(f"A task is what `kgml.make_task` returns, not a {type(task).__name__}.")
    if task.choices:
        return task
    names = source.names
    entities = tuple(entity_iris(task.entities, names))
    warn(*check_present(source, entities))
    predicate = task.predicate and predicate_iri(source, task.predicate)
    of_class = task.of_class and class_iri(source, task.of_class)
    return replace(task, entities=entities, predicate=predicate, of_class=of_class)
