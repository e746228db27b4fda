"""Numbers in OWL, where decimals, doubles and floats have no value in common."""

import math
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction

from kgml.rdf.literals import NUMBER_PATTERNS
from kgml.rdf.terms import STRING, Term, literal
from kgml.rdf.vocabulary import XSD

INTEGER, DECIMAL, DOUBLE, FLOAT = (XSD + name for name in ("integer", "decimal", "double", "float"))


def number_type(datatype: str) -> str:
    """For one of XSD's numbers. Such as xsd:int are all integers."""
    return datatype if datatype in (DECIMAL, DOUBLE, FLOAT) else INTEGER


def number_types(datatypes: Collection[str]) -> list[str]:
    """The fewest that hold the numbers of these datatypes or, if there are none, any number."""
    found = {number_type(each) for each in NUMBER_PATTERNS.keys() & datatypes if each != STRING}
    return sorted(found - {INTEGER} if DECIMAL in found else found) or [DECIMAL, DOUBLE, FLOAT]


def exact(number: float) -> Decimal:
    """Its shortest decimal. These are in the same order as the floats that kgml compares."""
    return Decimal(repr(float(number) + 0.0))


def as_decimal(share: Fraction) -> Decimal:
    """Cut to twelve places, which keeps apart any two whose denominators are below a million."""
    return Decimal(math.floor(share * 10**12)).scaleb(-12).normalize()


def number_literal(number: Decimal, datatype: str) -> Term:
    if datatype == INTEGER:
        return literal(str(int(number)), INTEGER)
    if datatype == DECIMAL:
        text = f"{number:f}"
        return literal(text if "." in text else f"{text}.0", DECIMAL)
    return literal(repr(float(number)).replace("inf", "INF"), datatype)
