"""Class expressions in Turtle."""

from collections.abc import Callable
from typing import assert_never

from kgml.export.owl.expressions import (
    And,
    Bounded,
    Expression,
    Named,
    Not,
    OneOf,
    Or,
    Property,
    Some,
)
from kgml.export.owl.numbers import DECIMAL, INTEGER, number_literal
from kgml.export.turtle import blank, collection
from kgml.rdf.serializer import quoted
from kgml.rdf.terms import BOOLEAN, STRING, TAGGED, Term, is_literal, split_literal

Spell = Callable[[Term], str]
_WIDTH = 88


def in_turtle(expression: Expression, spell: Spell, is_data: bool = False) -> str:
    kind = "a rdfs:Datatype" if is_data else "a owl:Class"
    match expression:
        case Named(iri):
            return spell(iri)
        case OneOf(values):
            return blank(kind, f"owl:oneOf {collection(map(spell, values))}")
        case Bounded(datatype, bound, below):
            facet = "xsd:maxExclusive" if below else "xsd:minInclusive"
            limit = blank(f"{facet} {spell(number_literal(bound, datatype))}")
            return _node(
                kind, f"owl:onDatatype {spell(datatype)}", f"owl:withRestrictions ( {limit} )"
            )
        case Some(on, OneOf([value]), 1):
            return restriction(on, f"owl:hasValue {spell(value)}", spell)
        case Some(on, filler, least):
            inner = in_turtle(filler, spell, on.is_data)
            count = f'owl:minQualifiedCardinality "{least}"^^xsd:nonNegativeInteger'
            limit = (
                f"owl:someValuesFrom {inner}" if least == 1 else f"{count} ; owl:onClass {inner}"
            )
            return restriction(on, limit, spell)
        case Not(operand):
            return _node(kind, f"owl:complementOf {in_turtle(operand, spell)}")
        case And(operands) | Or(operands):
            is_and = isinstance(expression, And)
            if not operands:
                return "rdfs:Literal" if is_data else "owl:Thing" if is_and else "owl:Nothing"
            listed = "\n".join(in_turtle(operand, spell, is_data) for operand in operands)
            join = "owl:intersectionOf" if is_and else "owl:unionOf"
            return blank(kind, f"{join} (\n{indented(listed)} )")
        case _:
            assert_never(expression)


def restriction(on: Property, limit: str, spell: Spell) -> str:
    return _node(f"a owl:Restriction ; owl:onProperty {property_in_turtle(on, spell)}", limit)


def property_in_turtle(on: Property, spell: Spell) -> str:
    return blank(f"owl:inverseOf {spell(on.iri)}") if on.inverse else spell(on.iri)


def indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def _node(first: str, *more: str) -> str:
    if len(line := blank(first, *more)) <= _WIDTH and "\n" not in line:
        return line
    return blank(first, *(f"\n{indented(each)}" for each in more)).replace("; \n", ";\n")


def spelled(term: Term, spell: Spell) -> str:
    """As `spell` has it, but with short forms for the numbers and booleans that are made here."""
    if not is_literal(term):
        return spell(term)
    text, datatype, _ = split_literal(term)
    if datatype in (INTEGER, DECIMAL, BOOLEAN):
        return text
    return spell(term) if datatype in (STRING, TAGGED) else f"{quoted(text)}^^{spell(datatype)}"
