"""Making a task from a target predicate, a query or a table of labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack, overload

from kgml._util.checks import require_integer
from kgml.files import FilePath
from kgml.messages import KgmlError, Note, Topic, command, option, some_of, warn
from kgml.rdf.labels import Label, label_of_term, labels_of
from kgml.rdf.names import NEEDS_AN_IRI, Names
from kgml.rdf.terms import from_rdflib
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source, sampled
from kgml.sources.lookup import class_iri, predicate_iri
from kgml.sources.presence import check_present
from kgml.sources.queries import query_text
from kgml.sources.runs import preparing
from kgml.sources.tables.lists import one_label_each, read_labels
from kgml.sources.titles import codes_titled, in_message, with_codes
from kgml.tasks.choosing_labels import (
    LabelSets,
    label_meant,
    label_sets,
    one_against_rest,
    one_each,
    values_by,
)
from kgml.tasks.entities import (
    Entities,
    blank_notes,
    class_scope,
    entities_having,
    entity_iris,
    sample_notes,
)
from kgml.tasks.kinds import kind_of
from kgml.tasks.numbers import (
    NumberTask,
    Stated,
    number_task,
    number_term,
    refuse_for_numbers,
    stated_values,
)
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask, implies_values, refuse_for_values, values_task
from kgml.truth import truth_of

if TYPE_CHECKING:
    import pandas as pd

# A table with the columns `entity` and `label`, or the labels by entity.
Labels: TypeAlias = "FilePath | pd.DataFrame | pd.Series[Any] | Mapping[Any, Any]"

AnyTask: TypeAlias = Task | NumberTask | ValuesTask


class _Scope(TypedDict, total=False):
    of_class: str | None
    target: str | None
    sample: int | None


class Choices(_Scope, total=False):
    """The keywords of `make_task`, but for `kind`."""

    query: FilePath | None
    labels: "Labels | None"
    only: Sequence[object]
    top: int | None
    positive: object
    unlabelled: Entities | None


class _Picks(_Scope, total=False):
    only: Sequence[object]
    top: int | None
    positive: object
    unlabelled: Entities | None


@overload
def make_task(
    source: SourceLike, *, kind: Literal["classes"], **choices: Unpack[Choices]
) -> Task: ...
@overload
def make_task(
    source: SourceLike, *, kind: Literal["values"], **choices: Unpack[_Scope]
) -> ValuesTask: ...
@overload
def make_task(
    source: SourceLike, *, kind: Literal["number"], **choices: Unpack[Choices]
) -> NumberTask: ...
@overload
def make_task(source: SourceLike, *, labels: Labels, **choices: Unpack[_Picks]) -> Task: ...
@overload
def make_task(source: SourceLike, *, query: FilePath, **choices: Unpack[_Picks]) -> Task: ...
@overload
def make_task(source: SourceLike, *, only: Sequence[object], **choices: Unpack[_Scope]) -> Task: ...
@overload
def make_task(source: SourceLike, *, top: int, **choices: Unpack[_Scope]) -> Task: ...
@overload
def make_task(source: SourceLike, *, positive: str | float, **choices: Unpack[_Scope]) -> Task: ...
@overload
def make_task(
    source: SourceLike, *, kind: str | None = ..., **choices: Unpack[Choices]
) -> AnyTask: ...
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
) -> AnyTask:
    """Pick entities, sorted by IRI, and one label or number for each, or else the values to learn.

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
        kind: "classes" gives each entity one label, "number" one number or date, and "values" any
            IRIs by the `target`. By default it is classes if labels are given or chosen, a number
            if the target has more than a few, and classes if nearly every entity has one value of
            at most 50. `^P`, for subjects, and `*`, for every predicate, are values.

    Raises:
        KgmlError: If no entity has a label, if the source lacks most of the entities, or if the
            target fits no kind, as free text does.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.make_task(zoo, target="zoo:kind", positive="bird").summary
        'A task of 24 entities and 2 labels: other 16, bird 8'
    """
    choices = Choices(of_class=of_class, target=target, query=query, labels=labels, sample=sample)
    choices |= Choices(only=only, top=top, positive=positive, unlabelled=unlabelled)
    with preparing(source):
        return _task(source, choices, kind, values_serve=True)


def task_of_labels(source: SourceLike, choices: Choices, kind: str | None = None) -> Task:
    """For a job that needs one label an entity. It asks for a choice, and drops no rare label."""
    if unknown := sorted(choices.keys() - Choices.__optional_keys__):
        raise TypeError(f"There is no keyword {some_of(unknown)}. See `kgml.make_task`.")
    with preparing(source):
        source = open_source(source)
        return task_on(source, _task(source, choices, kind, values_serve=False))


def task_of_rows(source: Source, choices: Choices, kind: str | None) -> Task | NumberTask:
    """As `task_of_labels`, for a job that takes one number an entity too."""
    with preparing(source):
        task = _task(source, choices, kind, values_serve=False, numbers_serve=True)
        return task if isinstance(task, NumberTask) else task_on(source, task)


def instances(
    source: SourceLike, *, kind: Literal["classes"] | None = None, **choices: Unpack[Choices]
) -> tuple[list[str], list[str]]:
    """Entities and their labels, as the `X` and `y` of an estimator.

    Args:
        source: What `open_source` takes or returns.
        kind: "classes" takes any target's values as labels, and the entities that have just one.
        choices: The keywords of `make_task`.

    Raises:
        KgmlError: As `make_task` does, or if entities have several values and none of `only`,
            `top` and `positive` chooses among them.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> entities, labels = kgml.instances(zoo, target="zoo:kind")
        >>> entities[0], labels[0]
        ('http://example.org/zoo#bat', 'mammal')
    """
    task = task_of_labels(source, choices, kind)
    return list(task.entities), list(task.labels)


def _task(
    source: SourceLike,
    choices: Choices,
    kind: str | None,
    values_serve: bool,
    numbers_serve: bool = False,
) -> AnyTask:
    only = choices.get("only", ())
    only = list(only) if isinstance(only, Iterable) and not isinstance(only, str) else [only]
    choices = choices | {"only": only}
    _check(choices, kind)
    target, of_class, sample = choices.get("target"), choices.get("of_class"), choices.get("sample")
    query, labels = choices.get("query"), choices.get("labels")
    for_classes = {name: choices.get(name) for name in ("query", "labels", "top", "positive")}
    for_classes["only"] = only or None
    if kind == "values" or implies_values(target):
        refuse_for_values(**for_classes, unlabelled=choices.get("unlabelled"))
        return values_task(open_source(source), target or "", of_class, sample)
    text, source = None if query is None else query_text(query), open_source(source)
    try:
        predicate = target and predicate_iri(source, target)
    except KgmlError:
        if labels is None:
            raise
        predicate = target and source.names.expand(target)  # which may be the labels' own header
    scope = of_class and class_iri(source, of_class)
    choices |= {"target": predicate, "of_class": scope}
    if kind == "number":
        refuse_for_numbers(**{name: for_classes[name] for name in ("only", "top", "positive")})
        refuse_for_numbers(unlabelled=choices.get("unlabelled"))
        return _number_task(source, choices | {"query": text})
    given = None if labels is None else given_labels(labels, source, target)

    if given is not None:
        found, notes = _narrowed(source, {e: {label} for e, label in given.items()}, scope, sample)
    elif text is not None:
        found, blanks = _from_query(source, text)
        found, notes = _narrowed(source, found, scope, sample)
        notes[:0] = blank_notes(blanks)
    else:
        assert target and predicate
        entities, notes = entities_having(source, scope, predicate, sample)
        values_serve &= choices.get("unlabelled") is None
        open_choice = kind is None and all(each is None for each in for_classes.values())
        if open_choice:
            kind = kind_of(source, entities, predicate, values_serve, numbers_serve)
        if kind == "values":
            return values_task(source, predicate, scope, sample)
        if kind == "number":
            return _number_task(source, choices)
        found = label_sets(source, entities, *values_by(source, entities, predicate, implied=True))
    return _labelled(source, found, choices | {"query": text, "labels": given}, notes)


def _number_task(source: Source, choices: Choices) -> NumberTask:
    """The target and the class are full IRIs by now."""
    predicate, scope, sample = choices.get("target"), choices.get("of_class"), choices.get("sample")
    labels, query = choices.get("labels"), choices.get("query")
    if labels is None and not query:
        assert predicate
        entities, notes = entities_having(source, scope, predicate, sample)
        stated = stated_values(source, entities, predicate)
    else:
        stated = (
            _query_rows(source, str(query))[0]
            if labels is None
            else given_numbers(labels, source, predicate)
        )
        kept, notes = _narrowed(source, {entity: set() for entity, _ in stated}, scope, sample)
        stated = [pair for pair in stated if pair[0] in kept]
    names = codes_titled(source, [predicate or "", *(term for _, term in stated[:20])])
    task = number_task(stated, predicate, names, scope, notes)
    return replace(task, choices={**choices, "kind": "number"})


def given_numbers(labels: Labels, source: Source, target: str | None = None) -> Stated:
    """As `given_labels`, with each as a literal."""
    return [(e, number_term(text)) for e, text in given_labels(labels, source, target).items()]


def _check(choices: Choices, kind: str | None) -> None:
    target, only, top = choices.get("target"), choices.get("only"), choices.get("top")
    require_labels(target, choices.get("labels"), choices.get("query"), kind)
    if choices.get("positive") is not None and (only or top):
        raise KgmlError(
            option("positive"),
            " takes every label, so leave out ",
            option("only"),
            " and ",
            option("top"),
            ".",
        )
    if only and top:
        raise KgmlError(
            "Choose labels with ", option("only"), " or with ", option("top"), ", not both."
        )
    numbers = {"The number of labels": top, "The size of the sample": choices.get("sample")}
    for what, number in numbers.items():
        if number is not None:
            require_integer(what, number, least=2)
    if kind not in (None, "classes", "number", "values"):
        raise KgmlError(option("kind"), f" is classes, number or values, not {kind!r}.")
    if kind in ("classes", "number") and implies_values(target):
        what = "a number" if kind == "number" else kind
        raise KgmlError(
            f"The target {target} has values, not {what}. Leave out ", option("kind"), "."
        )


def _labelled(source: Source, found: LabelSets, choices: Choices, notes: list[Note]) -> Task:
    """The entities that are left with one label each."""
    names, listed = source.names, choices.get("labels") is not None
    target, of_class = choices.get("target"), choices.get("of_class")
    counts = Counter(chain.from_iterable(found.values()))
    meant = partial(label_meant, source, counts)
    choices["only"] = list(map(meant, choices.get("only", ())))
    choices["positive"] = meant(choices.get("positive"))
    origins: dict[str, Label] = {}
    if (positive := choices.get("positive")) is not None:
        chosen, origins = one_against_rest(found, positive, names, notes)
    else:
        nested = target == source.profile.type_predicate and not (listed or choices.get("query"))
        only, top = choices.get("only", ()), choices.get("top")
        chosen = one_each(found, only, top, names, notes, whole=listed, nested=nested)
    unlabelled = choices.pop("unlabelled", None)
    others = sorted({*entity_iris(() if unlabelled is None else unlabelled, names)} - chosen.keys())
    notes += check_present(source, others) if others else []
    warn(*notes)
    entities, iris = sorted(chosen), {label for label in chosen.values() if label.is_iri}
    return Task(
        tuple(entities),
        tuple(map(chosen.__getitem__, entities)),
        target,
        of_class,
        tuple(notes),
        tuple(others),
        origins,
        {**choices, "kind": "classes"},
        frozenset(counts),
        with_codes(Names(names.prefixes), source, iris),
    )


def given_labels(labels: Labels, source: Source, target: str | None = None) -> dict[str, Label]:
    """By entity, from a table of labels or a mapping."""
    names, titled = source.names, partial(codes_titled, source)
    if isinstance(labels, str | PathLike):
        return read_labels(labels, names, target, titled)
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
    return one_label_each("The table of labels", entities, list(spelled), titled)


def _is_missing(label: object) -> bool:
    return not isinstance(label, str) and str(label) in ("None", "nan", "<NA>", "NaT")


def _from_query(source: Source, query: str) -> tuple[LabelSets, int]:
    """Also how many blank nodes were left out."""
    rows, blanks = _query_rows(source, query)
    found: LabelSets = defaultdict(set)
    unnamed = ("_:", *filter(None, [source.profile.unknown]))
    for entity, term in rows:
        found[entity].update([] if term.startswith(unnamed) else [label_of_term(term)])
    return found, blanks


def _query_rows(source: Source, query: str) -> tuple[Stated, int]:
    from rdflib import BNode, URIRef, Variable

    result = source.query(query)
    entity, label = Variable("entity"), Variable("label")
    if not {entity, label} <= set(result.vars or ()):
        raise KgmlError("The query of instances must be a SELECT of ?entity and ?label.")
    found = [
        (str(row[entity]), from_rdflib(row[label]))
        for row in result.bindings
        if isinstance(row.get(entity), URIRef) and row.get(label) is not None
    ]
    blanks = len({row[entity] for row in result.bindings if isinstance(row.get(entity), BNode)})
    if not found:
        why = f" It gave {blanks:,} blank nodes. {NEEDS_AN_IRI}" if blanks else ""
        raise KgmlError(f"The query gave no row with an IRI as ?entity and a ?label.{why}")
    return found, blanks


def _narrowed(
    source: Source, found: LabelSets, of_class: str | None, sample: int | None
) -> tuple[LabelSets, list[Note]]:
    """Listed entities, less those outside the class or the sample."""
    listed, notes = sorted(found), []
    if of_class:
        inside = truth_of([class_scope(source, of_class)], source, listed).sum(axis=1) > 0
        name = in_message(source, of_class)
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


def require_labels(target: str | None, labels: object, query: object, kind: str | None) -> None:
    """Refuse a task that has nothing to learn, or two lists of labels."""
    if kind == "values" and not target:
        raise KgmlError(
            "Say whose values to learn: give a predicate as ",
            option("target"),
            ", or * for all. ",
            command("describe"),
            " lists the predicates that a source holds.",
        )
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
