"""Making a task from a target predicate, a query or a table of labels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np

from kgml._util.arrays import factorize, rows_of
from kgml._util.checks import require_integer
from kgml.files import FilePath
from kgml.messages import KgmlError, Note, Topic, command, option, some_of, warn
from kgml.rdf.labels import Label, label_of_term, labels_of
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.terms import from_rdflib, is_blank
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source, sampled
from kgml.sources.hierarchy import ancestors
from kgml.sources.presence import check_present
from kgml.sources.queries import query_text
from kgml.sources.tables.lists import one_label_each, read_labels
from kgml.tasks.choosing_labels import LabelSets, one_against_rest, one_each
from kgml.tasks.entities import (
    Entities,
    blank_notes,
    class_scope,
    entities_having,
    entity_iris,
    sample_notes,
)
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask, implies_values, refuse_for_values, values_task
from kgml.truth import truth_of
from kgml.truth.node_tests import readable

if TYPE_CHECKING:
    import pandas as pd

# A table with the columns `entity` and `label`, or the labels by entity.
Labels: TypeAlias = "FilePath | pd.DataFrame | pd.Series[Any] | Mapping[Any, Any]"


class _Choices(TypedDict, total=False):
    of_class: str | None
    target: str | None
    query: FilePath | None
    labels: "Labels | None"
    only: Sequence[object]
    top: int | None
    positive: object
    sample: int | None
    unlabelled: Entities | None


@overload
def make_task(
    source: SourceLike, *, kind: Literal["classes"] = ..., **choices: Unpack[_Choices]
) -> Task: ...
@overload
def make_task(
    source: SourceLike, *, kind: Literal["values"], **choices: Unpack[_Choices]
) -> ValuesTask: ...
@overload
def make_task(
    source: SourceLike, *, kind: str | None, **choices: Unpack[_Choices]
) -> Task | ValuesTask: ...
def make_task(
    source: SourceLike,
    *,
    of_class: str | None = None,
    target: str | None = None,
    query: FilePath | None = None,
    labels: "Labels | None" = None,
    only: Sequence[object] = (),
    top: int | None = None,
    positive: object = None,
    sample: int | None = None,
    unlabelled: Entities | None = None,
    kind: str | None = None,
) -> Task | ValuesTask:
    """Pick entities, sorted by IRI, and one label for each, or else the values to learn.

    Args:
        source: What `open_source` takes or returns.
        of_class: Take only the members of this class and its subclasses.
        target: The predicate or column that holds the labels. Beside `query` or `labels`, it says
            where those came from, so that no feature reads it.
        query: A SELECT of ?entity and ?label: its text, its file, or a ready query's name.
        labels: A table with the columns `entity` and `label`, or a mapping or Series of them.
        only: The labels to keep. Entities that have exactly one of them stay.
        top: Keep so many of the most frequent labels.
        positive: Learn this label against all the others.
        sample: The most entities to take. They are the same ones every time.
        unlabelled: More entities, or a file of them, from which naive Bayes also learns.
        kind: "classes" gives each entity one label. "values" gives it any number of IRIs by the
            `target`, and is implied by `^P`, which asks for subjects, and `*`, for every predicate.

    Raises:
        KgmlError: If no entity has a label, or the source lacks most of the entities.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.make_task(zoo, target="zoo:kind", positive="bird").summary
        'A task of 24 entities and 2 labels: other 16, bird 8'
    """
    require_labels(target, labels, query)
    only = list(only) if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    if positive is not None and (len(only) or top):
        raise KgmlError(
            option("positive"),
            " takes every label, so leave out ",
            option("only"),
            " and ",
            option("top"),
            ".",
        )
    if len(only) and top:
        raise KgmlError(
            "Choose labels with ", option("only"), " or with ", option("top"), ", not both."
        )
    for what, number in ("The number of labels", top), ("The size of the sample", sample):
        if number is not None:
            require_integer(what, number, least=2)
    if kind not in (None, "classes", "values"):
        raise KgmlError(option("kind"), f" is classes or values, not {kind!r}.")
    if kind == "classes" and implies_values(target):
        raise KgmlError(
            f"The target {target} has values, not classes. Leave out ", option("kind"), "."
        )
    if kind == "values" or implies_values(target):
        for_classes = {"query": query, "labels": labels, "only": only or None, "top": top}
        refuse_for_values(**for_classes, positive=positive, unlabelled=unlabelled)
        return values_task(open_source(source), target or "", of_class, sample)
    text, source = None if query is None else query_text(query), open_source(source)
    names = source.names
    given = None if labels is None else given_labels(labels, names)
    choices = {"of_class": of_class, "target": target, "query": text, "labels": given}
    picks = {"only": only, "top": top, "positive": positive, "sample": sample}
    target = target and names.expand(target)
    of_class = of_class and names.expand(of_class)

    if given is not None:
        found, notes = _narrowed(
            source, {e: {label} for e, label in given.items()}, of_class, sample
        )
    elif text is not None:
        found, blanks = _from_query(source, text)
        found, notes = _narrowed(source, found, of_class, sample)
        notes[:0] = blank_notes(blanks)
    else:
        entities, notes = entities_having(source, of_class, target, sample)
        found = _values_of(source, entities, target or "")

    origins: dict[str, Label] = {}
    if positive is not None:
        chosen, origins = one_against_rest(found, positive, names)
    else:
        nested = target == source.profile.type_predicate and given is None and text is None
        chosen = one_each(found, only, top, names, notes, whole=given is not None, nested=nested)
    others = sorted({*entity_iris(() if unlabelled is None else unlabelled, names)} - chosen.keys())
    notes += check_present(source, others) if others else []
    warn(*notes)
    entities = sorted(chosen)
    own = tuple(map(chosen.__getitem__, entities))
    return Task(
        tuple(entities),
        own,
        target,
        of_class,
        tuple(notes),
        tuple(others),
        origins,
        choices | picks,
        frozenset().union(*found.values()),
    )


def instances(source: SourceLike, **choices: Any) -> tuple[list[str], list[str]]:
    """Entities and their labels, as the `X` and `y` of an estimator.

    Args:
        source: What `open_source` takes or returns.
        choices: The keywords of `make_task`.

    Raises:
        KgmlError: As `make_task` does.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> entities, labels = kgml.instances(zoo, target="zoo:kind")
        >>> entities[0], labels[0]
        ('http://example.org/zoo#bat', 'mammal')
    """
    task = task_on(source := open_source(source), make_task(source, **choices))
    return list(task.entities), list(task.labels)


def given_labels(labels: Labels, names: Names) -> dict[str, Label]:
    """By entity, from a table of labels or a mapping."""
    if isinstance(labels, str | PathLike):
        return read_labels(labels, names)
    if not hasattr(labels, "items"):
        raise KgmlError("Give the labels by entity, as `dict(zip(entities, labels))` does.")
    if not hasattr(labels, "columns"):
        pairs = list(labels.items())
    elif {"entity", "label"} <= set(labels.columns):
        pairs = list(zip(labels["entity"], labels["label"], strict=True))
    else:
        raise KgmlError("A DataFrame of labels needs the columns `entity` and `label`.")
    if missing := [str(e) for e, label in pairs if _is_missing(label)]:
        raise KgmlError(f"These entities have no label: {some_of(missing)}. Leave them out.")
    entities = entity_iris([entity for entity, _ in pairs], names)
    spelled = labels_of((label for _, label in pairs), names)
    return one_label_each("The table of labels", entities, list(spelled), names)


def _is_missing(label: object) -> bool:
    return not isinstance(label, str) and str(label) in ("None", "nan", "<NA>", "NaT")


def _from_query(source: Source, query: str) -> tuple[LabelSets, int]:
    """Also how many blank nodes were left out."""
    from rdflib import BNode, URIRef, Variable

    result = source.query(query)
    entity, label = Variable("entity"), Variable("label")
    if not {entity, label} <= set(result.vars or ()):
        raise KgmlError("The query of instances must be a SELECT of ?entity and ?label.")
    found: LabelSets = defaultdict(set)
    for row in result.bindings:
        if isinstance(row.get(entity), URIRef) and row.get(label) is not None:
            term = from_rdflib(row[label])
            found[str(row[entity])].update([] if is_blank(term) else [label_of_term(term)])
    if not found:
        raise KgmlError("The query gave no row with an IRI as ?entity and a ?label.")
    return found, len(
        {row[entity] for row in result.bindings if isinstance(row.get(entity), BNode)}
    )


def _values_of(source: Source, entities: list[str], target: str) -> LabelSets:
    graph, profile = source.graph, source.profile
    owner, values = source.follow(source.locate(entities), Step(target), profile.language)
    if target == profile.type_predicate:
        closure = ancestors(source, values, profile.class_hierarchy)
        classes = closure.under(values, closure.nodes)
        owner, values = owner[rows_of(classes)], closure.nodes[classes.indices]
    usable = np.flatnonzero(~graph.is_blank[values] & readable(graph, values, profile.language))
    distinct_values, value = factorize(values[usable])
    labels = list(map(label_of_term, graph.terms_of(distinct_values)))
    found: LabelSets = {entity: set() for entity in entities}
    for position, index in zip(owner[usable].tolist(), value.tolist(), strict=True):
        found[entities[position]].add(labels[index])
    return found


def _narrowed(
    source: Source, found: LabelSets, of_class: str | None, sample: int | None
) -> tuple[LabelSets, list[Note]]:
    """Listed entities, less those outside the class or the sample."""
    listed, notes = sorted(found), []
    if of_class:
        inside = truth_of([class_scope(source, of_class)], source, listed).sum(axis=1) > 0
        name = source.names.shorten(of_class)
        if not inside.any():
            raise KgmlError(
                f"None of the labelled entities is a {name}. Check ", option("of_class"), "."
            )
        if not inside.all():
            fact = f"Left out {(~inside).sum():,} entities that are not a {name}."
            notes.append(Note(fact, topic=Topic.LEFT_OUT))
        listed = list(compress(listed, inside))
    entities = sampled(listed, sample or len(listed))
    notes += [*sample_notes(len(entities), len(listed)), *check_present(source, entities)]
    return {entity: found[entity] for entity in entities}, notes


def require_labels(target: str | None, labels: object, query: object) -> None:
    """Refuse a task that has no labels, or two lists of them."""
    if labels is None and query is None and not target:
        raise KgmlError(
            "Say what to learn: give ",
            option("target"),
            ", ",
            option("labels"),
            " or ",
            option("query"),
            ". ",
            command("describe"),
            " lists the predicates that a source holds.",
        )
    if labels is not None and query is not None:
        raise KgmlError("Give the labels either as a table or by a query, not both.")
