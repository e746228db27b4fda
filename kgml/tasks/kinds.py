"""Whether a target has classes, a number or values, where the user does not say."""

from collections import Counter
from itertools import chain

import numpy as np

from kgml._util.arrays import Ints, factorize
from kgml.messages import KgmlError, command, option
from kgml.rdf.labels import Label
from kgml.rdf.literals import NUMBER, is_plain, measure, spell_measures
from kgml.rdf.terms import is_literal
from kgml.sources.base import Source, sampled
from kgml.sources.tables.columns import TEXT
from kgml.sources.titles import in_message
from kgml.tasks.choosing_labels import (
    CHOOSE_LABELS,
    MAX_LABELS,
    NEARLY_ALL,
    LabelSets,
    distinct_classes,
    label_sets,
    values_by,
)
from kgml.tasks.values import TEXT_AS_VALUES
from kgml.truth.taxonomy import SCHEMA_NAMESPACES

MAX_CLASSES = 50
_MAX_OWN_CODES = 5  # so few numbers are labels, even if most entities have their own
_MAX_CODES = 10  # and so are so few that entities share
_MAX_WHOLE_CODES = 20  # and so are so few whole ones
_SURVEYED = 20_000  # entities, which is as many as an endpoint gives: so all sources agree


def kind_of(
    source: Source,
    entities: list[str],
    target: str,
    others_serve: bool,
    numbers_serve: bool = False,
) -> str:
    """What the entities have by the target: "classes", a "number" or "values".

    Unless another kind serves, they are classes wherever nearly every entity would get a label.
    A target that fits no kind is refused.
    """
    entities, name = sampled(entities, _SURVEYED), in_message(source, target)
    owner, values = values_by(source, entities, target)
    found = label_sets(source, entities, owner, values)
    if is_type := target == source.profile.type_predicate:
        found = {entity: _own_classes(held) for entity, held in found.items()}
    counts = Counter(chain.from_iterable(found.values()))
    having = sum(map(bool, found.values()))
    single = sum(len(held) == 1 for held in found.values()) >= NEARLY_ALL * having
    shared = 2 * sum(count for count in counts.values() if count > 1) >= having
    is_text = (column := source.column_types.get(target)) and column.kind == TEXT
    if not is_text and _are_numbers(source, values, len(counts), shared):
        if others_serve or numbers_serve:
            return "number"
        if len(counts) > (MAX_CLASSES if shared else _MAX_CODES):
            raise KgmlError(
                f"This needs one label an entity, and {name} has many different numbers or dates. ",
                option("kind", "classes"),
                " or ",
                option("top"),
                " treats them as labels. ",
                command("learn"),
                " predicts them as they are.",
            )
    if single and is_type:
        single = _nearly_all_in_one_class(source, entities, target, having)
    if single and len(counts) <= MAX_CLASSES:
        return "classes"
    linked = 2 * sum(count for label, count in counts.items() if label.is_iri) > counts.total()
    if linked and others_serve and target not in source.column_types:
        return "values"
    if single and shared and len(counts) <= MAX_LABELS:
        return "classes"
    fact = f"has {len(counts):,} different values" if single else "gives entities several values"
    if linked:
        raise KgmlError(
            f"This needs one label an entity, and {name} {fact}. ",
            *CHOOSE_LABELS,
            " Or keep them all as values, with ",
            command("learn"),
            " or ",
            command("complete"),
            ".",
        )
    raise KgmlError(
        f"{name} {fact}, {'mostly ' * any(label.is_iri for label in counts)}literals. ",
        *CHOOSE_LABELS,
        *TEXT_AS_VALUES,
    )


def _own_classes(types: set[Label]) -> set[Label]:
    return {each for each in types if not each.startswith(SCHEMA_NAMESPACES)}


def _nearly_all_in_one_class(source: Source, entities: list[str], target: str, typed: int) -> bool:
    """As labels, types are classes that don't overlap, and so may leave some entities out."""
    found: LabelSets = label_sets(
        source, entities, *values_by(source, entities, target, implied=True)
    )
    kept = set(distinct_classes(found))
    return sum(len(held & kept) == 1 for held in found.values()) >= NEARLY_ALL * typed


def _are_numbers(source: Source, values: Ints, different: int, shared: bool) -> bool:
    """Whether most are numbers or dates, and more than a few codes."""
    if different <= (_MAX_CODES if shared else _MAX_OWN_CODES):
        return False
    nodes, position = factorize(values)
    terms = source.graph.terms_of(nodes)
    codes = not spell_measures(list(filter(is_plain, terms)))  # such as postcodes
    measures = [is_literal(t) and not (codes and is_plain(t)) and measure(t) for t in terms]
    whole = all(each[0] == NUMBER and each[1] % 1 == 0 for each in measures if each)
    if whole and shared and different <= _MAX_WHOLE_CODES:
        return False
    return bool(np.array(list(map(bool, measures)))[position].mean() > 0.5)
