"""A test set of numbers, on the training task's scale."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from kgml.files import suffix_of
from kgml.messages import KgmlError, option
from kgml.rdf.terms import is_blank
from kgml.sources import open_source
from kgml.sources.base import Source
from kgml.sources.matching import held_out_table
from kgml.sources.presence import check_present
from kgml.sources.tables.data_tables import is_table
from kgml.tasks.making import given_labels
from kgml.tasks.numbers import NumberTask, Stated, number_task, number_term, scale_name
from kgml.tasks.task import Task
from kgml.tasks.values import ValuesTask


def held_out_numbers(source: Source, task: NumberTask, test: Any) -> tuple[Source, NumberTask]:
    """The test set as a task, and a source that describes its entities too."""
    target, names = task.target, source.names
    if isinstance(test, NumberTask | Task | ValuesTask):
        if isinstance(test, NumberTask) and test.target.scale == target.scale:
            return source, test
        raise KgmlError(f"The test task must be {scale_name(target.scale, names)}, as in training.")
    is_file, headers = isinstance(test, str | PathLike), set(getattr(test, "columns", ()))
    stated: Stated
    if (is_file and (is_table(test) or not suffix_of(test))) or headers - {"entity", "label"}:
        source, labels = held_out_table(source, test, task.predicate)
        stated = [(entity, number_term(text, target)) for entity, text in labels.items()]
    elif isinstance(test, Mapping) or hasattr(test, "to_numpy"):
        stated = [(e, number_term(text, target)) for e, text in given_labels(test, source).items()]
    else:
        triples = open_source(test).graph
        stated = [(s, o) for s, p, o in triples if p == task.predicate and not is_blank(s)]
        if not stated:
            raise KgmlError(option("test"), " holds no triple of the task's target.")
    notes = check_present(source, sorted({entity for entity, _ in stated}))
    return source, number_task(stated, task.predicate, names, task.of_class, notes, like=target)
