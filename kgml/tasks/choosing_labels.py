"""From the many values of a target to one label for each entity."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from kgml.messages import KgmlError, Note, Topic, did_you_mean, option
from kgml.rdf.labels import KnownLabels, Label, label_of
from kgml.rdf.names import Names
from kgml.rdf.vocabulary import OWL, RDF, RDFS

_FEW_LABELS = 50  # so many are always kept
_MAX_LABELS = 2000  # are kept of a target that has one value an entity
_TOP_LABELS = 10  # are kept of a long tail
_NEARLY_ALL = 0.9

LabelSets = dict[str, set[Label]]  # by entity


def one_against_rest(
    found: LabelSets, given: object, names: Names
) -> tuple[dict[str, Label], dict[str, Label]]:
    """Each entity's label, and for those among the rest a label that they had."""
    positive = _known(given, set().union(*found.values()), names)
    rest = rest_label(positive)
    chosen = {entity: positive if positive in held else rest for entity, held in found.items()}
    return chosen, {e: min(held) for e, held in found.items() if held and positive not in held}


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
    """The entities that have exactly one of the kept labels: `only`, or else the most frequent.

    `whole` keeps even a long tail, and `nested` says that the labels are classes.
    """
    counts = Counter(chain.from_iterable(found.values()))
    kept = {_known(label, counts, names) for label in only}
    if not kept:
        ranked = sorted(counts, key=lambda label: (-counts[label], label))
        most = top or (None if whole else _how_many(found, counts))
        kept = set((_distinct_classes(found, ranked) if nested else ranked)[:most])
    held = {entity: labels & kept for entity, labels in found.items()}
    chosen = {entity: min(labels) for entity, labels in held.items() if len(labels) == 1}
    if not chosen:
        raise KgmlError(
            "No entity has exactly one of the labels. Choose labels with ",
            option("only"),
            ", or learn one against the rest with ",
            option("positive"),
            ".",
        )
    if len(chosen) < len(found):
        none = sum(not labels for labels in held.values())
        fact = (
            f"Kept {len(kept)} of {len(counts):,} labels, and the {len(chosen):,} entities that"
            f" have exactly one of them. Left out {none:,} that have none of them and"
            f" {len(found) - len(chosen) - none:,} that have several."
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


def _how_many(found: LabelSets, counts: Mapping[Label, int]) -> int:
    """All labels are kept, but not where entities have several, or most have one of their own."""
    single = sum(len(held) == 1 for held in found.values()) >= _NEARLY_ALL * len(found)
    shared = 2 * sum(count for count in counts.values() if count > 1) >= len(found)
    return _MAX_LABELS if len(counts) <= _FEW_LABELS or (single and shared) else _TOP_LABELS


def _known(given: object, labels: Collection[Label], names: Names) -> Label:
    label = label_of(given, names)
    if (found := KnownLabels(labels, names).find(label)) is not None:
        return found
    hint = did_you_mean(names.shorten(label), map(names.shorten, labels))
    raise KgmlError(f"No entity has the label {given}.{hint}")


def _distinct_classes(found: LabelSets, ranked: list[Label]) -> list[Label]:
    """The largest of the data's own classes that don't hold everyone or overlap a larger one."""
    members = defaultdict(set)
    for entity, held in found.items():
        for label in held:
            if not label.startswith((OWL, RDF, RDFS)):
                members[label].add(entity)
    everyone = len(set().union(*members.values()))
    kept, covered = [], set[str]()
    for label in ranked:
        size = len(members[label])
        if size < everyone and 2 * len(members[label] & covered) < size:
            kept.append(label)
            covered |= members[label]
    return kept or ranked[:1]
