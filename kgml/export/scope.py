"""Which entities exported rules apply to."""

from collections.abc import Iterable, Sequence

from kgml.conditions import Anything, AtLeast, Under
from kgml.errors import KgmlError
from kgml.model import Model
from kgml.progress import log
from kgml.sources.base import Source
from kgml.sparql.matches import blocks_for, select, union
from kgml.sparql.terms import Spelling
from kgml.task import class_members
from kgml.vocabulary import XSD


def scope_conditions(model: Model) -> Sequence[AtLeast]:
    """Where no entities are given, rules apply to the IRIs of which any of these is true:
    membership of the task's class, or else having the first step of a tested path."""
    if model.scope:
        return [model.scope]
    steps = dict.fromkeys(condition.path[0] for condition in model.predictor.conditions)
    if not steps:
        raise KgmlError(
            "The model tests nothing and its task has no class, so nothing tells which entities"
            " it is for. Name them with --entities."
        )
    return [AtLeast(1, (step,), Anything()) for step in steps]


def scope_pattern(conditions: Iterable[AtLeast], spell: Spelling, tag: str = "1") -> str:
    blocks = blocks_for([(condition, tag) for condition in conditions], spell)
    # Virtuoso drops a filter on the UNION, and fails to compile a bare isIRI.
    return union([f"{block}\nFILTER(isIRI(COALESCE(?entity, 0)))" for block in blocks])


def scope_class(model: Model) -> str | None:
    return model.scope.test.concept if model.scope and isinstance(model.scope.test, Under) else None


def entities_in_scope(model: Model, source: Source) -> list[str]:
    """Sorted. Of more than the source's usual sample, only so many."""
    if of_class := scope_class(model):
        return class_members(source, f"<{of_class}>")
    spell, most = Spelling({"xsd": XSD}), source.profile.sample
    query = select(
        "DISTINCT ?entity", scope_pattern(scope_conditions(model), spell), f"LIMIT {most}"
    )
    rows = source.query(spell.declarations() + query).bindings
    entities = sorted(str(entity) for row in rows for entity in row.values())
    if not entities:
        raise KgmlError(
            f"Nothing in {source.name} has a predicate that the model tests."
            " Give a graph like the one that it was learned from."
        )
    if len(entities) == most:
        log.warning(f"Only the first {most:,} entities are used. Choose others with --entities.")
    return entities
