"""A condition, taken apart into what it asks of the graph and what it then compares.

The closure is given only the first part, so it can't know a threshold or an outcome.
"""

from dataclasses import dataclass
from typing import NamedTuple, assert_never

from kgml.conditions import (
    Anything,
    Atom,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
)
from kgml.messages import KgmlError
from kgml.rdf.paths import AnyStep, Hierarchy, Path, Step
from kgml.rdf.terms import is_literal
from kgml.rdf.vocabulary import TYPE
from kgml.sources.base import Profile

MAX_COUNTED = 3  # to prove more values than this, a reasoner tries their combinations


@dataclass(frozen=True)
class Others:
    """Along a whole path, to any IRI or blank node but the entity itself."""

    path: Path


Link = Step | AnyStep | Others


@dataclass(frozen=True)
class ClassFact:
    """Whether a node is in a class: by rdf:type if `typed`, else by lying under the concept."""

    under: Under
    typed: bool


@dataclass(frozen=True)
class Literals:
    """The literals that a step reaches: as they are, as words, or as values on a scale."""

    step: Step | AnyStep
    reading: str  # TEXT, WORDS or a scale
    language: str | None = None


TEXT, WORDS = "text", "words"


@dataclass(frozen=True)
class Count:
    """How many nodes that pass the test a path reaches."""

    path: Path
    test: Test
    others: bool


class Question(NamedTuple):
    """Follow the links from the entity, and learn a fact about each node reached."""

    links: tuple[Link, ...]
    fact: ClassFact | Literals | Count | None = None


class Alternative(NamedTuple):
    question: Question
    wanted: Is | Range | Words | Anything | int | None = None  # an int is the least Count
    least: int = 1  # nodes at the end of the first link


def alternatives(condition: Atom) -> list[Alternative]:
    """The condition is true if any of these is."""
    if isinstance(condition, Vote):
        raise KgmlError("A vote can't be written in OWL yet.")
    path, test, count = condition.path, condition.test, condition.count
    if count > 1 and (len(path) > 1 or condition.others or count > MAX_COUNTED):
        return [Alternative(Question((), Count(path, test, condition.others)), count)]
    links: tuple[Link, ...] = (Others(path),) if condition.others else path
    if count == 1 and links[-1] == Step(TYPE) and (kind := _class_in(test)):
        return [Alternative(Question(links[:-1], kind))]
    return [each._replace(least=count) for each in _alternatives(path, links, test)]


def _alternatives(path: Path, links: tuple[Link, ...], test: Test) -> list[Alternative]:
    def literals(reading: str, language: str | None = None) -> Question:
        return Question(path[:-1], Literals(path[-1], reading, language))

    match test:
        case Anything(language):
            found = [Alternative(Question(links))]
            return (
                found if path[-1].inverse else [*found, Alternative(literals(TEXT, language), test)]
            )
        case Resource():
            return [Alternative(Question(links))]
        case Is(value):
            return [Alternative(literals(TEXT) if is_literal(value) else Question(links), test)]
        case Under():
            return [Alternative(Question(links, ClassFact(test, typed=False)))]
        case Member(via, of):
            if via == TYPE and (kind := _class_in(of)):
                return [Alternative(Question(links, kind))]
            if isinstance(of, Is) and is_literal(of.value):
                return [Alternative(Question(links, Literals(Step(via), TEXT)), of)]
            return _alternatives(path, (*links, Step(via)), of)
        case Range(scale):
            return [Alternative(literals(scale), test)]
        case Words(_, _, language):
            return [Alternative(literals(WORDS, language), test)]
        case Having():
            raise KgmlError("Two facts about one node can't be written in OWL yet.")
        case _:
            assert_never(test)


def class_hierarchy(questions: list[Question]) -> Hierarchy:
    """The hierarchy under which OWL's own classes are read. A class can have only one meaning."""
    standard = set(Profile().class_hierarchy)
    kinds = (fact for _, fact in questions if isinstance(fact, ClassFact) and fact.typed)
    usable = [kind.under.hierarchy for kind in kinds if standard.issuperset(kind.under.hierarchy)]
    return max(usable, key=len, default=())


def _class_in(test: Test) -> ClassFact | None:
    if isinstance(test, Is) and not is_literal(test.value):
        return ClassFact(Under(test.value), typed=True)
    return ClassFact(test, typed=True) if isinstance(test, Under) else None
