"""Which entities to learn from, and with which labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np

from kgml.arrays import rows_of
from kgml.conditions import AtLeast, Step, Under
from kgml.errors import KgmlError, some_of
from kgml.features.extract import Features, extract_features
from kgml.features.settings import FeatureSettings
from kgml.features.truth import readable, truth_of
from kgml.files import FilePath
from kgml.labels import LabelSets, label_of, one_against_rest, one_each
from kgml.names import Names
from kgml.progress import log
from kgml.sources import open_source
from kgml.sources.base import Source, sampled
from kgml.sources.hierarchy import climb
from kgml.sources.lists import read_labels
from kgml.sources.presence import check_present
from kgml.terms import from_rdflib, is_blank


@dataclass(frozen=True)
class Task:
    entities: tuple[str, ...]
    labels: tuple[str, ...]  # one for each entity
    target: str | None = None  # the predicate that the labels came from
    of_class: str | None = None
    notes: tuple[str, ...] = ()  # who was left out, and why
    unlabelled: tuple[str, ...] = ()  # more entities, for a learner that can use them
    origins: Mapping[str, str] = field(default_factory=dict)  # labels that "other" replaced
    # The keywords of `make_task`, so that a snapshot can record what they read.
    choices: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.entities) != len(self.labels):
            raise KgmlError(
                f"There are {len(self.entities)} entities but {len(self.labels)} labels."
                " Give one label for each entity."
            )

    @property
    def guarded(self) -> list[str]:
        """The labels that the leak guard looks for: each entity's own, before any were merged."""
        return [
            self.origins.get(e, label) for e, label in zip(self.entities, self.labels, strict=True)
        ]

    def features(
        self, source: Source, settings: FeatureSettings | None, unlabelled: tuple[str, ...] = ()
    ) -> Features:
        """The features of its entities, and then of the unlabelled ones that are given."""
        known = [*self.guarded, *[None] * len(unlabelled)]
        return extract_features(source, self.entities + unlabelled, known, self.target, settings)


def make_task(
    source: Source,
    *,
    of_class: str | None = None,
    target: str | None = None,
    query: str | None = None,
    labels: FilePath | Mapping[str, str] | None = None,
    only: Sequence[str] = (),
    top: int | None = None,
    positive: str | None = None,
    sample: int | None = None,
) -> Task:
    """Pick entities, sorted by IRI, and one label for each.

    They come from `labels` (a table or a mapping), from `query` (a SELECT of ?entity ?label), or
    from the `target` predicate, on members of `of_class` if that is given. The labels kept are
    those in `only`, or the `top` most frequent; `positive` sets one against all the others.
    """
    names, notes = source.names, list[str]()
    if labels is not None:
        labels = (
            read_labels(labels, names)
            if isinstance(labels, str | PathLike)
            else _spelled(labels, names)
        )
    choices = {"of_class": of_class, "target": target, "query": query, "labels": labels}
    picks = {"only": only, "top": top, "positive": positive, "sample": sample}
    target = target and names.expand(target)
    of_class = of_class and names.expand(of_class)
    if min(top or 2, sample or 2) < 2 or 0 in (top, sample):
        raise KgmlError("A task needs at least two labels and a sample of at least two entities.")
    if labels is not None and query is not None:
        raise KgmlError("Give the labels either as a table or by a query, not both.")
    if labels is not None:
        found = {entity: {label} for entity, label in labels.items()}
    elif query is not None:
        found = _from_query(source, query, notes)
    elif target:
        found = _from_target(source, of_class, target, sample, notes)
    else:
        raise KgmlError("Say what to learn: give --target, --labels or --instances.")
    if labels is not None or query is not None:
        found = _narrow(source, found, of_class, sample, notes)
        notes += check_present(source, sorted(found))

    origins: dict[str, str] = {}
    if positive is not None:
        if only or top:
            raise KgmlError("--positive takes every label, so leave out --label and --top.")
        chosen, origins = one_against_rest(found, str(positive), names)
    else:
        nested = target == source.profile.type_predicate and labels is None and query is None
        wanted = [only] if isinstance(only, str) else list(map(str, only))
        chosen = one_each(found, wanted, top, names, notes, whole=labels is not None, nested=nested)
    entities = tuple(sorted(chosen))
    own = tuple(map(chosen.__getitem__, entities))
    for note in notes:
        log.warning(note)
    return Task(
        entities, own, target, of_class, tuple(notes), origins=origins, choices=choices | picks
    )


def instances(source: object, **choices: Any) -> tuple[list[str], list[str]]:
    """Entities and their labels, for an estimator. Takes the keywords of `make_task`."""
    task = make_task(open_source(source), **choices)
    return list(task.entities), list(task.labels)


def class_members(source: Source, of_class: str, sample: int | None = None) -> list[str]:
    """The members of a class and its subclasses, sorted."""
    notes: list[str] = []
    entities = _select(source, source.names.expand(of_class), None, sample, notes)
    for note in notes:
        log.warning(note)
    return entities


def class_scope(source: Source, of_class: str) -> AtLeast:
    """Membership of a class, as a condition."""
    profile = source.profile
    steps = tuple(step for step in profile.class_hierarchy if source.has_predicate(step.predicate))
    return AtLeast(1, (Step(profile.type_predicate),), Under(of_class, steps))


def _select(
    source: Source, of_class: str | None, having: str | None, sample: int | None, notes: list[str]
) -> list[str]:
    entities, total, blank = source.select(of_class, having, sample or source.profile.sample)
    shorten, advice = source.names.shorten, " `kgml describe` lists what the source holds."
    if not entities:
        if having and not source.has_predicate(having):
            hint = source.names.suggestion(having, source.known_predicates())
            raise KgmlError(f"No triple has the target {shorten(having)}.{hint}{advice}")
        if of_class and not (having and source.select(of_class, None, 1).total):
            hint = source.names.suggestion(of_class, source.known_classes())
            raise KgmlError(f"The class {shorten(of_class)} has no members.{hint}{advice}")
        who = f"member of {shorten(of_class)}" if of_class else "IRI"
        raise KgmlError(f"No {who} has {shorten(having or '')}.{advice}")
    _note_blank(blank, notes)
    _note_sample(len(entities), total, notes)
    return entities


def _note_blank(count: int, notes: list[str]) -> None:
    if count:
        notes.append(f"Left out {count:,} blank nodes, since an entity needs an IRI.")


def _note_sample(size: int, total: int, notes: list[str]) -> None:
    if size < total:
        notes.append(f"Took a sample of {size:,} of {total:,} entities; --sample sets its size.")


def _spelled(labels: Mapping[Any, Any], names: Names) -> dict[str, str]:
    pairs = list(labels.items())
    if missing := [str(e) for e, label in pairs if label is None or str(label) in ("nan", "<NA>")]:
        raise KgmlError(f"These entities have no label: {some_of(missing)}. Leave them out.")
    return {names.expand(str(entity)): names.expand_label(str(label)) for entity, label in pairs}


def _from_query(source: Source, query: str, notes: list[str]) -> LabelSets:
    from rdflib import BNode, URIRef, Variable

    result = source.query(query)
    entity, label = Variable("entity"), Variable("label")
    if not {entity, label} <= set(result.vars or ()):
        raise KgmlError("The query of instances must be a SELECT of ?entity and ?label.")
    found: LabelSets = defaultdict(set)
    for row in result.bindings:
        if isinstance(row.get(entity), URIRef) and row.get(label) is not None:
            term = from_rdflib(row[label])
            found[str(row[entity])].update([] if is_blank(term) else [label_of(term)])
    _note_blank(
        len({row.get(entity) for row in result.bindings if isinstance(row.get(entity), BNode)}),
        notes,
    )
    if not found:
        raise KgmlError("The query gave no row with an IRI as ?entity and a ?label.")
    return found


def _from_target(
    source: Source, of_class: str | None, target: str, sample: int | None, notes: list[str]
) -> LabelSets:
    graph, profile = source.graph, source.profile
    entities = _select(source, of_class, target, sample, notes)
    owner, values = source.follow(source.locate(entities), Step(target), profile.language)
    if target == profile.type_predicate:
        ascent = climb(source, values, profile.class_hierarchy)
        classes = ascent.under(values, ascent.nodes)
        owner, values = owner[rows_of(classes)], ascent.nodes[classes.indices]
    usable = np.flatnonzero(~graph.is_blank[values] & readable(graph, values, profile.language))
    found: LabelSets = {entity: set() for entity in entities}
    for position, term in zip(owner[usable].tolist(), graph.terms_of(values[usable]), strict=True):
        found[entities[position]].add(label_of(term))
    return found


def _narrow(
    source: Source, found: LabelSets, of_class: str | None, sample: int | None, notes: list[str]
) -> LabelSets:
    if of_class:
        listed = sorted(found)
        inside = truth_of([class_scope(source, of_class)], source, listed).sum(axis=1) > 0
        name = source.names.shorten(of_class)
        if not inside.any():
            raise KgmlError(f"None of the labelled entities is a {name}. Check --class.")
        if not inside.all():
            notes.append(f"Left out {(~inside).sum():,} entities that are not a {name}.")
        found = {entity: found[entity] for entity in compress(listed, inside)}
    entities = sampled(found, sample or len(found))
    _note_sample(len(entities), len(found), notes)
    return {entity: found[entity] for entity in entities}
