"""Which entities exported rules apply to."""

from collections.abc import Iterable, Sequence

from kgml.conditions import Anything, AtLeast, Atom
from kgml.messages import KgmlError, Note, Topic, option, warn
from kgml.models.learned import Estimator, Learned, learned
from kgml.rdf.serializer import Serializer
from kgml.rdf.vocabulary import XSD
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sparql.matches import blocks_for, select, union
from kgml.tasks.entities import Entities, select_entities


def scope_conditions(model: Learned) -> Sequence[AtLeast]:
    """Where no entities are given, rules apply to the IRIs of which any of these is true:
    membership of the task's class, or else having the first step of a tested path."""
    if model.scope:
        return [model.scope]
    steps = dict.fromkeys(condition.path[0] for condition in model.predictor.conditions)
    if not steps:
        raise KgmlError(
            "The model tests nothing and its task has no class, so nothing tells which entities"
            " it is for. Name them with ",
            option("entities"),
            ".",
        )
    return [AtLeast(1, (step,), Anything()) for step in steps]


def scope_pattern(conditions: Iterable[Atom], spell: Serializer, tag: str = "1") -> str:
    blocks = blocks_for([(condition, tag) for condition in conditions], spell)
    # Virtuoso drops a filter on the UNION, and fails to compile a bare isIRI.
    return union([f"{block}\nFILTER(isIRI(COALESCE(?entity, 0)))" for block in blocks])


def entities_in_scope(model: Learned | Estimator, source: SourceLike) -> list[str]:
    """Sorted. Of more than the source's usual sample, only so many."""
    model, source = learned(model), open_source(source)
    if model.of_class:
        return select_entities(source, of_class=f"<{model.of_class}>")
    spell, most = Serializer({"xsd": XSD}), source.profile.sample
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
        fact = f"Only the first {most:,} entities are used."
        warn(Note(fact, "Choose others with ", option("entities"), ".", topic=Topic.LEFT_OUT))
    return entities


def entities_for(
    model: Learned,
    source: Source,
    entities: Entities | None,
    of_class: str | None,
    sample: int | None,
) -> list[str]:
    """Those that are given or in the class, or else a table's rows, or else the model's class."""
    own = None if source.rows or not model.of_class else f"<{model.of_class}>"
    return select_entities(source, entities, of_class=of_class or own, sample=sample)
