"""Which entities to work on. An entity is its full IRI, however the user named it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias

from kgml._util.checks import one_column, require_integer
from kgml.conditions import AtLeast, Under
from kgml.files import FilePath, user_path
from kgml.messages import KgmlError, Note, Topic, command, option, some_of, warn
from kgml.rdf.names import NEEDS_AN_IRI, Names
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import TYPE
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Selection, Source, sampled
from kgml.sources.lookup import class_iri
from kgml.sources.runs import preparing
from kgml.sources.tables.lists import read_entities
from kgml.sources.titles import in_message, suggestion


class HasEntities(Protocol):
    """Such as a task."""

    @property
    def entities(self) -> Sequence[str]: ...


Entities: TypeAlias = FilePath | Iterable[Any] | HasEntities  # a file lists them


def entity_iris(given: Entities, names: Names) -> list[str]:
    """In the order given."""
    if isinstance(given, str) and ":" in given and not user_path(given).exists():
        raise KgmlError(f"There is no file {given}. To name one entity, give a list of one.")
    if isinstance(given, str | PathLike):
        return read_entities(given, names)
    listed = list(map(str, one_column(getattr(given, "entities", given), "entities").tolist()))
    # A table may name its rows by plain words, but only with the table at hand can that be told.
    if names.iris is None and (bare := [name for name in listed if ":" not in name]):
        raise KgmlError(f"An entity is an IRI or a prefixed name, and not {some_of(bare)}.")
    return list(map(names.expand, listed))


def select_entities(
    source: SourceLike,
    entities: Entities | None = None,
    *,
    of_class: str | None = None,
    sample: int | None = None,
) -> list[str]:
    """The IRIs of the given entities, or else of a class's members, or else of a table's rows.

    Args:
        source: What `open_source` takes or returns.
        entities: IRIs or prefixed names, or a file that lists them.
        of_class: A class, whose subclasses' members count too.
        sample: The most entities to take. They are the same ones every time.

    Raises:
        KgmlError: If nothing says which entities are meant, or the class has no members.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.select_entities(zoo, of_class="zoo:Visitor")
        ['http://example.org/zoo#heron', 'http://example.org/zoo#stoat']
    """
    with preparing(source):
        return _selected(open_source(source), entities, of_class, sample)


def _selected(
    source: Source, entities: Entities | None, of_class: str | None, sample: int | None
) -> list[str]:
    if entities is not None:
        return at_most(entity_iris(entities, source.names), sample)
    if of_class:
        members, notes = entities_having(source, class_iri(source, of_class), None, sample)
        warn(*notes)
        return members
    if not source.rows:
        raise KgmlError(
            "Say which entities are meant: give ",
            option("entities"),
            " or ",
            option("of_class"),
            ".",
        )
    return at_most(list(source.rows), sample)


def at_most(entities: list[str], sample: int | None) -> list[str]:
    if sample is None:
        return entities
    require_integer("The size of the sample", sample, least=1)
    return sampled(set(entities), sample)


def class_scope(source: Source, of_class: str) -> AtLeast:
    """Membership of a class, as a condition."""
    profile = source.profile
    steps = tuple(step for step in profile.class_hierarchy if source.has_predicate(step.predicate))
    return AtLeast(1, (Step(profile.type_predicate),), Under(of_class, steps))


def entities_having(
    source: Source, of_class: str | None, having: str | None, sample: int | None
) -> tuple[list[str], list[Note]]:
    """The members of a class that have a predicate, sorted, and notes on those left out."""
    selection = source.select(of_class, having, sample or source.profile.sample)
    entities, blank = selection.entities, selection.blank
    if not entities and selection.pool:
        raise KgmlError(
            f"None of the first {selection.pool:,} members that {source.name} lists has the target,"
            " and there are too many to go through. Choose the entities with ",
            option("query"),
            ".",
        )
    if not entities and selection.classes:
        raise KgmlError(
            f"{in_message(source, of_class or '')} has too many subclasses to go through, and no"
            f" entity was found in the nearest {selection.classes:,}. Give a narrower ",
            option("of_class"),
            ", or choose the entities with ",
            option("query"),
            ".",
        )
    if blank and not entities:
        who = f"members of {in_message(source, of_class)}" if of_class else "nodes"
        who += f" that have {in_message(source, having)}" if having else ""
        raise KgmlError(f"All {blank:,} {who} are blank nodes. {NEEDS_AN_IRI}")
    if not entities:
        cause = _why_none(source, of_class, having)
        raise KgmlError(f"{cause} ", command("describe"), " lists what the source holds.")
    return entities, [*blank_notes(blank), *selection_notes(selection)]


def blank_notes(count: int) -> list[Note]:
    fact = f"Left out {count:,} blank nodes, since an entity needs an IRI."
    return [Note(fact, topic=Topic.LEFT_OUT)] if count else []


def selection_notes(selection: Selection) -> list[Note]:
    notes = [] if selection.pool else sample_notes(len(selection.entities), selection.total)
    if selection.pool:
        fact = (
            f"Took a sample of {len(selection.entities):,} entities. There are too many to go"
            " through, so they are those with the lowest MD5 among the first"
            f" {selection.pool:,} that the server lists. The same store gives them again, but they"
            " may not be typical."
        )
        notes.append(Note(fact, option("query"), " can choose others.", topic=Topic.LEFT_OUT))
    if selection.classes:
        fact = (
            "The class has too many subclasses to go through, so only the members of the nearest"
            f" {selection.classes:,} classes took part."
        )
        notes.append(Note(fact, option("query"), " can choose others.", topic=Topic.LEFT_OUT))
    return notes


def sample_notes(size: int, total: int) -> list[Note]:
    fact = f"Took a sample of {size:,} of {total:,} entities."
    note = Note(fact, option("sample"), " sets its size.", topic=Topic.LEFT_OUT)
    return [note] if size < total else []


def _why_none(source: Source, of_class: str | None, having: str | None) -> str:
    if having and not source.has_predicate(having):
        hint = suggestion(source, having, source.known_predicates())
        return f"No triple has the target {in_message(source, having)}.{hint}"
    if of_class and not (having and any(source.select(of_class, None, 1)[1:])):
        hint = suggestion(source, of_class, source.known_classes())
        typed = source.profile.type_predicate
        by = f" by {in_message(source, typed)}" * (typed != TYPE)
        return f"The class {in_message(source, of_class)} has no members{by}.{hint}"
    who = f"member of {in_message(source, of_class)}" if of_class else "IRI"
    return f"No {who} has {in_message(source, having or '')}."


def require_one_choice(entities: Entities | None, of_class: str | None) -> None:
    if entities is not None and of_class:
        raise KgmlError("Give ", option("entities"), " or ", option("of_class"), ", not both.")
