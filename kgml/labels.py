"""From the many values of a target to one label for each entity."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from kgml.conditions import NUMBER
from kgml.errors import KgmlError, did_you_mean
from kgml.graph.literals import measure
from kgml.names import Names
from kgml.terms import Term, is_literal, text_of
from kgml.vocabulary import OWL, RDF, RDFS

ALL_LABELS_UP_TO = 50  # a target with more values than this has a long tail,
TOP_LABELS = 10  # of which this many are kept

LabelSets = dict[str, set[str]]  # by entity


def label_of(term: Term) -> str:
    """A value as a label. The numbers 1, 01 and 1.0 are one, as they are to a store."""
    scale, value = (is_literal(term) and measure(term)) or ("", 0.0)
    if scale == NUMBER and abs(value) < 2**53:
        return repr(value + 0.0).removesuffix(".0")
    return text_of(term)


def one_against_rest(
    found: LabelSets, positive: str, names: Names
) -> tuple[dict[str, str], dict[str, str]]:
    """Each entity's label, and for those among the rest a label that they had."""
    positive = _known(positive, Counter(chain.from_iterable(found.values())), names)
    rest = "other" if positive != "other" else "rest"
    chosen = {entity: positive if positive in held else rest for entity, held in found.items()}
    return chosen, {e: min(held) for e, held in found.items() if held and positive not in held}


def one_each(
    found: LabelSets,
    only: Sequence[str],
    top: int | None,
    names: Names,
    notes: list[str],
    *,
    whole: bool,
    nested: bool,
) -> dict[str, str]:
    """The entities that have exactly one of the kept labels: `only`, or else the most frequent.

    `whole` keeps even a long tail, and `nested` says that the labels are classes.
    """
    counts = Counter(chain.from_iterable(found.values()))
    kept = {_known(label, counts, names) for label in only}
    if not kept:
        ranked = sorted(counts, key=lambda label: (-counts[label], label))
        most = top or (None if whole or len(counts) <= ALL_LABELS_UP_TO else TOP_LABELS)
        kept = set((_distinct_classes(found, ranked) if nested else ranked)[:most])
    held = {entity: labels & kept for entity, labels in found.items()}
    chosen = {entity: min(labels) for entity, labels in held.items() if len(labels) == 1}
    if not chosen:
        raise KgmlError(
            "No entity has exactly one of the labels. Choose labels with --label,"
            " or learn one against the rest with --positive."
        )
    if len(chosen) < len(found):
        none = sum(not labels for labels in held.values())
        notes.append(
            f"Kept {len(kept)} of {len(counts):,} labels, and the {len(chosen):,} entities that"
            f" have exactly one of them. Left out {none:,} that have none of them and"
            f" {len(found) - len(chosen) - none:,} that have several."
            " --label, --top and --positive choose otherwise."
        )
    return chosen


def _known(label: str, counts: Mapping[str, int], names: Names) -> str:
    expanded = names.expand_label(label)
    for spelling in (expanded, label, label.removesuffix(".0")):
        if spelling in counts:
            return spelling
    hint = did_you_mean(names.shorten(expanded), map(names.shorten, counts))
    raise KgmlError(f"No entity has the label {label}.{hint}")


def _distinct_classes(found: LabelSets, ranked: list[str]) -> list[str]:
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
