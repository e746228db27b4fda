"""Class expressions and data ranges, as a syntax tree. A name is a plain IRI.

Build `And`, `Or` and `Not` with the functions of `logic`, which simplify.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeAlias, assert_never

from kgml.rdf.terms import Term


class Property(NamedTuple):
    iri: str
    inverse: bool = False
    is_data: bool = False  # whether its values are literals


@dataclass(frozen=True, slots=True)
class Named:
    iri: str


@dataclass(frozen=True, slots=True)
class OneOf:
    values: tuple[Term, ...]  # individuals, or else literals


@dataclass(frozen=True, slots=True)
class Bounded:
    """The numbers of a datatype that are at least the bound or, if `below`, less than it."""

    datatype: str
    bound: Decimal
    below: bool = False


@dataclass(frozen=True, slots=True)
class Some:
    """Has at least `least` values of the property in the filler."""

    property: Property
    filler: "Expression"
    least: int = 1


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Expression"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Expression", ...]


Expression: TypeAlias = Named | OneOf | Bounded | Some | Not | And | Or

THING, NOTHING = And(()), Or(())  # as a data range, THING is any literal


def parts_of(expression: Expression) -> Iterator[Expression]:
    """The expression, and all that it holds."""
    pending = [expression]
    while pending:
        yield (part := pending.pop())
        match part:
            case And(operands) | Or(operands):
                pending += reversed(operands)
            case Some(_, inner) | Not(inner):
                pending.append(inner)
            case Named() | OneOf() | Bounded():
                pass
            case _:
                assert_never(part)


def terms_of(expression: Expression) -> Iterator[Term]:
    """The classes, properties, individuals and literals that it names."""
    for part in parts_of(expression):
        if isinstance(part, Named):
            yield part.iri
        elif isinstance(part, Some):
            yield part.property.iri
        elif isinstance(part, OneOf):
            yield from part.values
