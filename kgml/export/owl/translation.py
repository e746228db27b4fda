"""Conditions as class expressions."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import assert_never

from kgml.conditions import Anything, Condition, Is, Range, Words, members_of
from kgml.export.owl.expressions import THING, Bounded, Expression, Named, OneOf, Some
from kgml.export.owl.logic import all_of, any_of
from kgml.export.owl.numbers import DECIMAL, DOUBLE, FLOAT, INTEGER, as_decimal, exact, number_types
from kgml.export.owl.questions import Alternative, ClassFact, Count, Literals, Share, alternatives
from kgml.export.owl.signature import Signature, readable_literal
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.terms import literal
from kgml.sparql.literals import least_single
from kgml.truth.ranges import Ranges


def expression(condition: Condition, ranges: Ranges, signature: Signature) -> Expression:
    ways = (way for member in members_of(condition) for way in alternatives(member, ranges))
    return any_of(_alternative(way, signature) for way in ways)


def _alternative(alternative: Alternative, signature: Signature) -> Expression:
    (links, fact), wanted = alternative.question, alternative.wanted
    steps = [signature.link(link) for link in links]
    inner: Expression
    match fact:
        case ClassFact():
            inner = Named(signature.kind(fact))
        case Literals():
            inner = Some(signature.literals(fact), _data(alternative))
        case Count():
            inner = Some(signature.count(fact), _data(alternative))
        case Share():
            inner = Some(signature.share(fact), _data(alternative))
        case None if isinstance(wanted, Is):
            inner = OneOf((signature.individual(wanted.value),))
        case None:
            inner = all_of(
                any_of(_alternative(way, signature) for way in ways) for ways in alternative.facts
            )
        case _:
            assert_never(fact)
    for position, step in reversed(list(enumerate(steps))):
        inner = Some(step, inner, alternative.least if position == 0 else 1)
    return inner


def _data(alternative: Alternative) -> Expression:
    match wanted := alternative.wanted:
        case Is(value):
            return OneOf((readable_literal(value),))
        case Anything() | None:
            return THING
        case int():
            return Bounded(INTEGER, Decimal(wanted))
        case Fraction():
            return Bounded(DECIMAL, as_decimal(wanted))
        case Range(scale) if wanted.is_any:
            signs = (
                alternative._replace(wanted=Range(scale, 0.0, below)) for below in (False, True)
            )
            return any_of(map(_data, signs)) if scale == NUMBER else THING
        case Range(scale):
            datatypes = (
                number_types(alternative.datatypes)
                if scale == NUMBER
                else [INTEGER if scale == DATE else DOUBLE]
            )
            return any_of(_bounded(wanted, datatype) for datatype in datatypes)
        case Words(_, forms):
            return OneOf(tuple(map(literal, forms)))
        case _:
            assert_never(wanted)


def _bounded(test: Range, datatype: str) -> Bounded:
    bound = exact(test.threshold)
    if datatype == INTEGER:
        bound = Decimal(math.ceil(bound))
    elif datatype == FLOAT:
        bound = Decimal(str(least_single(test.threshold)))
    return Bounded(datatype, bound, test.below)
