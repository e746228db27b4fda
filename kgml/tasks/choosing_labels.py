"""From the many values of a target to one label for each entity."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from kgml._util.arrays import Ints, factorize, rows_of
from kgml._util.text import counted
from kgml.messages import KgmlError, Note, Topic, option
from kgml.rdf.labels import KnownLabels, Label, label_hint, label_of, label_of_term
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.lookup import iri_among
from kgml.sources.titles import codes_titled
from kgml.truth.node_tests import readable
from kgml.truth.taxonomy import SCHEMA_NAMESPACES

MAX_LABELS = 2000  # unless a table lists them, or the user asks for more
NEARLY_ALL = 0.9  # of the entities
CHOOSE_LABELS = (
    "Choose labels with ",
    option("only"),
    " or ",
    option("top"),
    ", or learn one against the rest with ",
    option("positive"),
    ".",
)

LabelSets = dict[str, set[Label]]  # by entity


def values_by(
    source: Source, entities: list[str], target: str, implied: bool = False
) -> tuple[Ints, Ints]:
    """Each value's position among the entities, and its node. `implied` adds superclasses."""
    graph, profile = source.graph, source.profile
    owner, values = source.follow(source.locate(entities), Step(target), profile.language)
    if implied and target == profile.type_predicate:
        closure = ancestors(source, values, profile.class_hierarchy)
        classes = closure.under(values, closure.nodes)
        owner, values = owner[rows_of(classes)], closure.nodes[classes.indices]
    usable = ~source.is_unnamed(values) & readable(graph, values, profile.language)
    return owner[usable], values[usable]


def label_sets(source: Source, entities: list[str], owner: Ints, values: Ints) -> LabelSets:
    nodes, value = factorize(values)
    labels = list(map(label_of_term, source.graph.terms_of(nodes)))
    # Entities with one label share a set, since a set apiece would outweigh a table's triples.
    alone = np.bincount(owner, minlength=len(entities))[owner] == 1
    shared, sets = [{label} for label in labels], dict[str, set[Label]]()
    for position, index in zip(owner[~alone].tolist(), value[~alone].tolist(), strict=True):
        sets.setdefault(entities[position], set()).add(labels[index])
    only = np.full(len(entities), -1)
    only[owner[alone]] = value[alone]
    pairs = zip(entities, only.tolist(), strict=True)
    return {entity: shared[i] if i >= 0 else sets.get(entity, set()) for entity, i in pairs}


def one_against_rest(
    found: LabelSets, given: object, names: Names, notes: list[Note]
) -> tuple[dict[str, Label], dict[str, Label]]:
    """Each entity's label, and for those among the rest a label that they had."""
    positive = _known(given, set().union(*found.values()), names)
    rest = rest_label(positive)
    if left := sum(not held for held in found.values()):
        found = {entity: held for entity, held in found.items() if held}
        fact = f"Left out {counted(left, 'entity', 'entities')} whose value is unknown, a blank"
        notes.append(Note(f"{fact} node, or text in another language.", topic=Topic.LEFT_OUT))
    chosen = {entity: positive if positive in held else rest for entity, held in found.items()}
    return chosen, {e: min(held) for e, held in found.items() if positive not in held}


def rest_label(positive: Label) -> Label:
    return Label("other" if positive != "other" else "rest")


def one_each(
    found: LabelSets,
    only: Sequence[object],
    top: int | None,
    names: Names,
    notes: list[Note],
    *,
    whole: bool,
    nested: bool,
) -> dict[str, Label]:
    """The entities that have exactly one of the kept labels: `only`, the `top`, or else all.

    `whole` allows any number of labels, and `nested` says that the labels are classes.
    """
    counts = Counter(chain.from_iterable(found.values()))
    kept = {_known(label, counts, names) for label in only}
    if not kept:
        kept = set((distinct_classes(found) if nested else _by_frequency(counts))[:top])
    if len(kept) > MAX_LABELS and not (whole or only or top):
        raise KgmlError(f"{len(kept):,} labels are too many to learn as classes. ", *CHOOSE_LABELS)
    held = {entity: labels if labels <= kept else labels & kept for entity, labels in found.items()}
    chosen = {entity: min(labels) for entity, labels in held.items() if len(labels) == 1}
    if not chosen:
        raise KgmlError("No entity has exactly one of the labels. ", *CHOOSE_LABELS)
    if len(chosen) < len(found):
        none = sum(not labels for labels in held.values())
        left = {"none of them": none, "several": len(found) - len(chosen) - none}
        fact = (
            f"Kept {len(chosen):,} entities that have exactly one label"
            f"{' of those chosen' * (len(kept) < len(counts))}, and so"
            f" {len(set(chosen.values())):,} of {len(counts):,} labels. Left out"
            f" {' and '.join(f'{n:,} that have {what}' for what, n in left.items() if n)}."
        )
        advice = (
            option("only"),
            ", ",
            option("top"),
            " and ",
            option("positive"),
            " choose otherwise.",
        )
        notes.append(Note(fact, *advice, topic=Topic.LEFT_OUT))
    return chosen


def _by_frequency(counts: Mapping[Label, int]) -> list[Label]:
    return sorted(counts, key=lambda label: (-counts[label], label))


def label_meant(source: Source, counts: Mapping[Label, int], given: object) -> object:
    """The IRI among the labels whose rdfs:label was given. A label itself stays as it is.

    `counts` says how many entities have each label.
    """
    if given is None:
        return None
    label = label_of(given, source.names)
    if KnownLabels(counts, source.names).find(label) is not None:
        return given
    ranked = _by_frequency(counts)
    iris = [str(each) for each in ranked if each.is_iri]
    if not label.is_iri and (iri := iri_among(source, label, iris)):
        return Label(iri, is_iri=True)
    names = codes_titled(source, [*[label] * label.is_iri, *iris[:MAX_LABELS]])
    hint = label_hint(label, ranked, names)
    raise KgmlError(f"No entity has the label {label.shown(names)}.{hint}")


def _known(given: object, labels: Collection[Label], names: Names) -> Label:
    """The data's own spelling of what `label_meant` gave."""
    label = label_of(given, names)
    return KnownLabels(labels, names).find(label) or label


def distinct_classes(found: LabelSets) -> list[Label]:
    """The largest of the data's own classes that don't hold everyone or overlap a larger one."""
    ranked, members = _by_frequency(Counter(chain.from_iterable(found.values()))), defaultdict(set)
    for entity, held in found.items():
        for label in held:
            if not label.startswith(SCHEMA_NAMESPACES):
                members[label].add(entity)
    everyone = len(set().union(*members.values()))
    kept, covered = [], set[str]()
    for label in ranked:
        size = len(members[label])
        if size < everyone and 2 * len(members[label] & covered) < size:
            kept.append(label)
            covered |= members[label]
    return kept or ranked[:1]
