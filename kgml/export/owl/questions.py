"""A condition, taken apart into what it asks of the graph and what it then compares.

The closure is given only the first part, so it can't know a threshold or an outcome.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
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
    of_entity,
)
from kgml.rdf.literals import NUMBER, NUMBER_PATTERNS, is_plain
from kgml.rdf.paths import AnyStep, Hierarchy, Path, Step
from kgml.rdf.terms import TAGGED, Term, is_literal, split_literal
from kgml.rdf.vocabulary import TYPE, XSD
from kgml.sources.base import Profile
from kgml.truth.ranges import NUMERAL, RESOURCE, Ranges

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
    """The literals that a step reaches: as values, as spelled, as words, or on a scale."""

    step: Step | AnyStep
    reading: str  # VALUES, SPELLING, WORDS, or a scale
    language: str | None = None


VALUES, SPELLING, WORDS = "values", "spelling", "words"


@dataclass(frozen=True)
class Count:
    """How many nodes that pass the test a path reaches."""

    path: Path
    test: Test
    others: bool


@dataclass(frozen=True)
class Share:
    """The share of a vote's voters that are in favour."""

    vote: Vote  # with a share of 1, whatever the condition's


class Question(NamedTuple):
    """Follow the links from the entity, and learn a fact about each node reached."""

    links: tuple[Link, ...]
    fact: ClassFact | Literals | Count | Share | None = None


class Alternative(NamedTuple):
    question: Question
    wanted: Is | Range | Words | Anything | int | Fraction | None = None  # a Count or Share too
    least: int = 1  # nodes at the end of the first link
    datatypes: frozenset[str] = frozenset()  # of the numbers compared, if they are known
    facts: tuple[tuple["Alternative", ...], ...] = ()  # of the node reached: one of each must hold

    def questions(self) -> Iterator[Question]:
        """Its own and those of its facts, all from the entity."""
        yield self.question
        for way in chain.from_iterable(self.facts):
            yield Question(self.question.links + way.question.links, way.question.fact)


def alternatives(condition: Atom, ranges: Ranges) -> list[Alternative]:
    """The condition is true if any of these is."""
    if isinstance(condition := of_entity(condition), Vote):
        share = Share(replace(condition, share=Fraction(1)))
        return [Alternative(Question((), share), condition.share)]
    path, test, count = condition.path, condition.test, condition.count
    if count > 1 and (len(path) > 1 or condition.others or count > MAX_COUNTED):
        return [Alternative(Question((), Count(path, test, condition.others)), count)]
    links: tuple[Link, ...] = (Others(path),) if condition.others else path
    if count == 1 and links[-1] == Step(TYPE) and (kind := _class_in(test)):
        return [Alternative(Question(links[:-1], kind))]
    return [each._replace(least=count) for each in _alternatives(path, links, test, ranges)]


def _alternatives(
    path: Path, links: tuple[Link, ...], test: Test, ranges: Ranges
) -> list[Alternative]:
    def literals(reading: str, language: str | None = None) -> Question:
        return Question(path[:-1], Literals(path[-1], reading, language))

    match test:
        case Anything(language):
            kinds = {RESOURCE} if path[-1].inverse else ranges.get(path, {RESOURCE, TAGGED})
            values = literals(VALUES, language if TAGGED in kinds else None)
            return [
                *([Alternative(Question(links))] if RESOURCE in kinds else []),
                *([Alternative(values, test)] if kinds - {RESOURCE} else []),
            ]
        case Resource():
            return [Alternative(Question(links))]
        case Is(value):
            return [
                Alternative(
                    literals(_reading(value)) if is_literal(value) else Question(links), test
                )
            ]
        case Under():
            return [Alternative(Question(links, ClassFact(test, typed=False)))]
        case Member(via, Range(scale) as number):
            question = Question(links, Literals(Step(via), VALUES if scale == NUMBER else scale))
            datatypes = ranges.get((*path, Step(via)), frozenset())
            return [Alternative(question, number, datatypes=datatypes)]
        case Member(via, of):
            if via == TYPE and (kind := _class_in(of)):
                return [Alternative(Question(links, kind))]
            if isinstance(of, Is) and is_literal(of.value):
                return [Alternative(Question(links, Literals(Step(via), _reading(of.value))), of)]
            return _alternatives(path, (*links, Step(via)), of, ranges)
        case Range(scale) if scale == NUMBER and NUMERAL in ranges.get(path, ()):
            # To a reasoner "99" is no number, so the closure states it by a derived property.
            return [Alternative(literals(NUMBER), test, datatypes=frozenset([XSD + "double"]))]
        case Range(scale):
            question = literals(VALUES if scale == NUMBER else scale)
            return [Alternative(question, test, datatypes=ranges.get(path, frozenset()))]
        case Words(_, _, language):
            return [Alternative(literals(WORDS, language), test)]
        case Having(facts):
            onward = {f.path: ranges[path + f.path] for f in facts if path + f.path in ranges}
            ways = tuple(tuple(alternatives(fact, onward)) for fact in facts)
            return [Alternative(Question(links), facts=ways)]
        case _:
            assert_never(test)


def class_hierarchy(questions: list[Question]) -> Hierarchy:
    """The hierarchy under which OWL's own classes are read. A class can have only one meaning."""
    standard = set(Profile().class_hierarchy)
    kinds = (fact for _, fact in questions if isinstance(fact, ClassFact) and fact.typed)
    usable = [kind.under.hierarchy for kind in kinds if standard.issuperset(kind.under.hierarchy)]
    return max(usable, key=len, default=())


def _reading(literal: Term) -> str:
    """As values, 5 and 05 are one, and `Is` tells them apart."""
    is_number = split_literal(literal).datatype in NUMBER_PATTERNS and not is_plain(literal)
    return SPELLING if is_number else VALUES


def _class_in(test: Test) -> ClassFact | None:
    if isinstance(test, Is) and not is_literal(test.value):
        return ClassFact(Under(test.value), typed=True)
    return ClassFact(test, typed=True) if isinstance(test, Under) else None
