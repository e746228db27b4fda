"""Conditions: small immutable values that are true or false of an entity.

A feature, a branch of a tree, a line of English and every exported rule are one of these. The
docstrings here are their definition, and `kgml.truth` computes it. The world is closed:
a condition is false unless the triples make it true.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import assert_never

from kgml.conditions.candidates import OfCandidate
from kgml.messages import KgmlError
from kgml.rdf.paths import Hierarchy, Path, Step
from kgml.rdf.terms import Term

ANY_NUMBER = float("-inf")  # as a threshold, every value on the scale reaches it


@dataclass(frozen=True, slots=True)
class Anything:
    """Any node. With a language, literals tagged with another one don't count.

    A tag is in a language as by SPARQL's LANGMATCHES: "en" covers "en-us".
    """

    language: str | None = None


@dataclass(frozen=True, slots=True)
class Resource:
    """An IRI or a blank node."""


@dataclass(frozen=True, slots=True)
class Is:
    """This very IRI or literal, with its datatype and language tag."""

    value: Term


@dataclass(frozen=True, slots=True)
class Under:
    """The concept, or a node from which the hierarchy leads up to it."""

    concept: str
    hierarchy: Hierarchy = ()


@dataclass(frozen=True, slots=True)
class Member:
    """A node that has the predicate `via` to a node that passes `of`.

    With rdf:type, a member of a class. With the target predicate, a neighbour with a label.
    """

    via: str
    of: "Is | Under | Range"


@dataclass(frozen=True, slots=True)
class Range:
    """A literal whose value on the scale is at least the threshold or, if `below`, less than it.

    The scale is NUMBER, DATE or the IRI of a unit datatype; `kgml.rdf.literals` says which
    literals have a value on it. A date's value is year * 10000 + month * 100 + day.
    """

    scale: str
    threshold: float
    below: bool = False

    @property
    def is_any(self) -> bool:
        return self.threshold == ANY_NUMBER and not self.below


@dataclass(frozen=True, slots=True)
class Words:
    """A string that holds one of the forms as a whole word, in any letter case.

    `kgml.rdf.text` says what a word is. `name` is for reading, and `language` is as in Anything.
    """

    name: str
    forms: tuple[str, ...]
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Having:
    """An IRI or a blank node of which all the facts are true.

    A fact has a count of 1, and one or two named steps. In a model there are two or more facts,
    and their tests are Is, Under or Range.
    """

    facts: tuple["AtLeast", ...]


Test = Anything | Resource | Is | Under | Member | Range | Words | Having


@dataclass(frozen=True, slots=True)
class AtLeast:
    """The path leads from the entity to at least `count` distinct nodes that pass the test.

    With `others`, the entity itself is not one of them. Engines disagree on when two literals are
    the same, so a count above 1 goes only with Resource, Under, Member or Having.
    """

    count: int
    path: Path
    test: Test
    others: bool = False


@dataclass(frozen=True, slots=True)
class Vote:
    """Of the voters, at least `share` have the predicate `via` to a node that passes `of`.

    The voters are the distinct IRIs and blank nodes that the path reaches and that have `via` at
    all. With no voter it is false. The path has one or two named steps, and `share` is above 0.
    With `others`, the entity itself is no voter. `language` is as in Anything: a source that is
    read in one language may lack the literals in others, so they must not make a voter. A
    literal that `of` names is in the language. A Range for half of the voters tests their median.
    """

    path: Path
    via: str
    of: Is | Under | Range
    share: Fraction
    others: bool = False
    language: str | None = None

    @property
    def voter(self) -> Having:
        """The test of a node that votes."""
        return Having((AtLeast(1, (Step(self.via),), Anything(self.language)),))

    @property
    def in_favour(self) -> Member:
        """The test of a voter that counts towards the share."""
        return Member(self.via, self.of)


OfEntity = AtLeast | Vote
Atom = OfEntity | OfCandidate


@dataclass(frozen=True, slots=True)
class AnyOf:
    members: tuple[Atom, ...]


Condition = Atom | AnyOf


def members_of(condition: Condition) -> tuple[Atom, ...]:
    """The conditions of which any one makes this one true."""
    match condition:
        case AtLeast() | Vote() | OfCandidate():
            return (condition,)
        case AnyOf(members):
            return members
        case _:
            assert_never(condition)


def of_entity(atom: Atom) -> OfEntity:
    """The condition, for code that knows of no candidate value."""
    if isinstance(atom, OfCandidate):
        raise KgmlError("A condition on a candidate value can't be asked of an entity alone.")
    return atom


def counted_tests(atom: Atom) -> tuple[Test, ...]:
    """The tests whose passing nodes it counts: for a vote, those in favour and then the voters."""
    match atom:
        case AtLeast():
            return (atom.test,)
        case Vote():
            return atom.in_favour, atom.voter
        case OfCandidate():
            return (Resource(),)
        case _:
            assert_never(atom)


def first_step(fact: AtLeast) -> tuple[Step, Test]:
    """A fact in a Having, as its first step and what a node there must pass."""
    step, rest = fact.path[0], fact.path[1:]
    assert isinstance(step, Step)
    return step, Having((AtLeast(1, rest, fact.test),)) if rest else fact.test
