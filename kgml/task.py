"""Which entities to learn from, and with which labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np

from kgml.arrays import rows_of
from kgml.conditions import AtLeast, Step, Under
from kgml.errors import KgmlError, did_you_mean
from kgml.features.truth import readable, truth_of
from kgml.files import FilePath
from kgml.progress import log
from kgml.sources import open_source
from kgml.sources.base import Source, sampled
from kgml.sources.hierarchy import climb
from kgml.sources.lists import read_labels
from kgml.sources.presence import check_present
from kgml.terms import from_rdflib, is_blank, local_name, text_of

ALL_LABELS_UP_TO = 50  # a target with more values than this has a long tail,
TOP_LABELS = 10  # of which this many are kept

LabelSets = dict[str, set[str]]


@dataclass(frozen=True)
class Task:
    entities: tuple[str, ...]
    labels: tuple[str, ...]  # one for each entity
    target: str | None = None  # the predicate that the labels came from
    of_class: str | None = None
    notes: tuple[str, ...] = ()  # who was left out, and why
    unlabelled: tuple[str, ...] = ()  # more entities, for a learner that can use them
    # The keywords of `make_task`, so that a snapshot can record what they read.
    choices: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.entities) != len(self.labels):
            raise KgmlError(
                f"There are {len(self.entities)} entities but {len(self.labels)} labels."
                " Give one label for each entity."
            )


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
    if labels is not None and not isinstance(labels, Mapping):
        labels = read_labels(labels, names)
    elif labels is not None:
        labels = {
            names.expand(str(e)): names.expand_label(str(label)) for e, label in labels.items()
        }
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
        found = _from_query(source, query)
    elif target:
        found = _from_target(source, of_class, target, sample, notes)
    else:
        raise KgmlError("Say what to learn: give --target, --labels or --instances.")
    if labels is not None or query is not None:
        found = _narrow(source, found, of_class, sample, notes)
        notes += check_present(source, sorted(found))

    counts = Counter(chain.from_iterable(found.values()))
    if positive is not None:
        positive = _known_label(source, positive, counts)
        rest = "other" if positive != "other" else "rest"
        chosen = {e: positive if positive in held else rest for e, held in found.items()}
    else:
        kept = [_known_label(source, label, counts) for label in only]
        if not kept:
            whole = labels is not None or len(counts) <= ALL_LABELS_UP_TO
            nested = target == source.profile.type_predicate and labels is None and query is None
            kept = _most_frequent(found, counts, top or (None if whole else TOP_LABELS), nested)
        chosen = _exactly_one(found, set(kept), len(counts), notes)
    entities = tuple(sorted(chosen))
    own = tuple(map(chosen.__getitem__, entities))
    for note in notes:
        log.warning(note)
    return Task(entities, own, target, of_class, tuple(notes), choices=choices | picks)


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
    def near(iri: str, known: Iterable[str]) -> str:
        names = {name: source.names.shorten(name) for name in sorted(known)}
        ending = local_name(iri).casefold()
        if same := [
            short for name, short in names.items() if local_name(name).casefold() == ending
        ]:
            return f" Did you mean {' or '.join(same[:3])}?"
        return did_you_mean(source.names.shorten(iri), names.values())

    entities, total = source.select(of_class, having, sample or source.profile.sample)
    shorten, advice = source.names.shorten, " `kgml describe` lists what the source holds."
    if not entities:
        if having and not source.has_predicate(having):
            hint = near(having, source.known_predicates())
            raise KgmlError(f"No triple has the target {shorten(having)}.{hint}{advice}")
        if of_class and not (having and source.select(of_class, None, 1).total):
            hint = near(of_class, set(source.known_classes()) - {of_class})
            raise KgmlError(f"The class {shorten(of_class)} has no members.{hint}{advice}")
        who = f"member of {shorten(of_class)}" if of_class else "IRI"
        raise KgmlError(f"No {who} has {shorten(having or '')}.{advice}")
    _note_sample(len(entities), total, notes)
    return entities


def _note_sample(size: int, total: int, notes: list[str]) -> None:
    if size < total:
        notes.append(f"Took a sample of {size:,} of {total:,} entities; --sample sets its size.")


def _from_query(source: Source, query: str) -> LabelSets:
    from rdflib import URIRef, Variable

    result = source.query(query)
    entity, label = Variable("entity"), Variable("label")
    if not {entity, label} <= set(result.vars or ()):
        raise KgmlError("The query of instances must be a SELECT of ?entity and ?label.")
    found: LabelSets = defaultdict(set)
    for row in result.bindings:
        if isinstance(row.get(entity), URIRef) and row.get(label) is not None:
            term = from_rdflib(row[label])
            found[str(row[entity])].update([] if is_blank(term) else [text_of(term)])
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
        found[entities[position]].add(text_of(term))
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


def _known_label(source: Source, label: str, counts: Mapping[str, int]) -> str:
    expanded = source.names.expand_label(label)
    for spelling in (expanded, label):
        if spelling in counts:
            return spelling
    hint = did_you_mean(source.names.shorten(expanded), map(source.names.shorten, counts))
    raise KgmlError(f"No entity has the label {label}.{hint}")


def _most_frequent(
    found: LabelSets, counts: Mapping[str, int], top: int | None, nested: bool
) -> list[str]:
    ranked = sorted(counts, key=lambda label: (-counts[label], label))
    if not nested:
        return ranked[:top]
    # Classes lie inside one another. Take the largest that don't mostly overlap a larger one.
    members = defaultdict(set)
    for entity, held in found.items():
        for label in held:
            members[label].add(entity)
    kept, covered = [], set[str]()
    for label in ranked:
        if counts[label] < len(found) and 2 * len(members[label] & covered) < counts[label]:
            kept.append(label)
            covered |= members[label]
    return kept[:top] or ranked[:1]


def _exactly_one(found: LabelSets, kept: set[str], known: int, notes: list[str]) -> dict[str, str]:
    held = {entity: labels & kept for entity, labels in found.items()}
    chosen = {entity: min(labels) for entity, labels in held.items() if len(labels) == 1}
    if len(chosen) < len(found):
        none = sum(not labels for labels in held.values())
        notes.append(
            f"Kept {len(kept)} of {known:,} labels, and the {len(chosen):,} entities that have"
            f" exactly one of them. Left out {none:,} that have none of them and"
            f" {len(found) - len(chosen) - none:,} that have several."
            " --label, --top and --positive choose otherwise."
        )
    if not chosen:
        raise KgmlError(
            "No entity has exactly one of the labels. Choose labels with --label,"
            " or learn one against the rest with --positive."
        )
    return chosen
