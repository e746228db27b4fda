"""The one walk over a condition: what it reads of the graph, and which terms it names.

Code that only needs to know this asks `reads_of`, and so need not learn of a new kind of test.
"""

from collections.abc import Iterator
from typing import NamedTuple, assert_never

from kgml.conditions import (
    Anything,
    Condition,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Words,
    counted_tests,
    members_of,
)
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import AnyStep, Hierarchy, Path, Step
from kgml.rdf.terms import Term, is_literal, split_literal


class Read(NamedTuple):
    """A path that a condition follows from the entity, and what it looks at on the last node."""

    path: Path
    term: Term | None = None  # the value or concept that it looks for
    hierarchy: Hierarchy = ()  # that it climbs from there
    scale: str | None = None  # on which it compares a number or a date
    any_text: bool = False  # whether text that it does not name can make it true,
    language: str | None = None  # and then in which language; None is all


def reads_of(*conditions: Condition) -> Iterator[Read]:
    for condition in conditions:
        for member in members_of(condition):
            for test in counted_tests(member):
                yield from reads_of_test(member.path, test)


def reads_of_test(path: Path, test: Test) -> Iterator[Read]:
    """For a test on the nodes at the end of the path."""
    match test:
        case Anything(language) | Words(_, _, language):
            yield Read(path, any_text=True, language=language)
        case Resource():
            yield Read(path)
        case Is(value):
            yield Read(path, value)
        case Under(concept, hierarchy):
            yield Read(path, concept, hierarchy)
        case Member(via, of):
            yield from reads_of_test((*path, Step(via)), of)
        case Range(scale):
            yield Read(path, scale=scale)
        case Having(facts):
            for fact in facts:
                yield from reads_of_test((*path, *fact.path), fact.test)
        case _:
            assert_never(test)


def iris_of(*conditions: Condition) -> Iterator[str]:
    """The predicates, values, classes and units that a reader of the conditions sees."""
    for read in reads_of(*conditions):
        yield from (step.predicate for step in read.path if isinstance(step, Step))
        if read.term is not None and not is_literal(read.term):
            yield read.term
        if read.scale is not None and read.scale not in (NUMBER, DATE):
            yield read.scale


def steps_of(*conditions: Condition) -> set[Step | AnyStep]:
    """Every step that testing the conditions may take, those of hierarchies included."""
    return {step for read in reads_of(*conditions) for step in (*read.path, *read.hierarchy)}


def languages_of(*conditions: Condition) -> set[str | None]:
    """The languages whose text can change an answer. None stands for all."""
    languages = set()
    for read in reads_of(*conditions):
        if read.any_text:
            languages.add(read.language)
        elif read.term and is_literal(read.term) and (tag := split_literal(read.term).language):
            languages.add(tag)
    return languages
