"""Conditions: small immutable values that are true or false of an entity.

A feature, a branch of a tree, a line of English and every exported rule are one of these. The
docstrings here are their definition, and `kgml.truth` computes it. The world is closed:
a condition is false unless the triples make it true.
"""

from dataclasses import dataclass
from typing import assert_never

from kgml.rdf.paths import Hierarchy, Path
from kgml.rdf.terms import Term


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
    of: Is | Under


@dataclass(frozen=True, slots=True)
class Range:
    """A literal whose value on the scale is at least the threshold or, if `below`, less than it.

    The scale is NUMBER, DATE or the IRI of a unit datatype; `kgml.rdf.literals` says which
    literals have a value on it. A date's value is year * 10000 + month * 100 + day.
    """

    scale: str
    threshold: float
    below: bool = False


@dataclass(frozen=True, slots=True)
class Words:
    """A string that holds one of the forms as a whole word, in any letter case.

    `kgml.rdf.text` says what a word is. `name` is for reading, and `language` is as in Anything.
    """

    name: str
    forms: tuple[str, ...]
    language: str | None = None


Test = Anything | Resource | Is | Under | Member | Range | Words


@dataclass(frozen=True, slots=True)
class AtLeast:
    """The path leads from the entity to at least `count` distinct nodes that pass the test.

    With `others`, the entity itself is not one of them. Engines disagree on when two literals are
    the same, so a count above 1 goes only with Resource, Under or Member.
    """

    count: int
    path: Path
    test: Test
    others: bool = False


@dataclass(frozen=True, slots=True)
class AnyOf:
    members: tuple[AtLeast, ...]


Condition = AtLeast | AnyOf


def members_of(condition: Condition) -> tuple[AtLeast, ...]:
    """The conditions of which any one makes this one true."""
    match condition:
        case AtLeast():
            return (condition,)
        case AnyOf(members):
            return members
        case _:
            assert_never(condition)
