"""Conditions as class expressions."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np

from kgml.conditions import Anything, Condition, Is, Range, Words, members_of
from kgml.export.owl.questions import Alternative, ClassFact, Count, Literals, alternatives
from kgml.export.owl.signature import Signature
from kgml.export.turtle import blank, collection, decimal
from kgml.rdf.literals import DATE
from kgml.rdf.serializer import double, quoted
from kgml.sparql.literals import least_single


def expression(condition: Condition, signature: Signature) -> str:
    ways = (way for member in members_of(condition) for way in alternatives(member))
    return any_of([_alternative(way, signature) for way in ways])


def any_of(classes: Sequence[str]) -> str:
    listed = list(dict.fromkeys(classes))
    if len(listed) < 2:
        return listed[0] if listed else "owl:Nothing"
    return blank("a owl:Class", "owl:unionOf " + collection(f"\n        {c}" for c in listed))


def _alternative(alternative: Alternative, signature: Signature) -> str:
    (links, fact), wanted, count = alternative
    steps = [signature.link(link) for link in links]
    match fact:
        case ClassFact():
            inner = signature.kind(fact)
        case Literals():
            inner = _restriction(signature.literals(fact), _data(wanted, signature))
        case Count():
            inner = _restriction(signature.count(fact), _data(wanted, signature))
        case None if isinstance(wanted, Is):
            inner = _restriction(steps.pop(), f"owl:hasValue {signature.individual(wanted.value)}")
        case None:
            inner = "owl:Thing"
        case _:
            assert_never(fact)
    for position, step in reversed(list(enumerate(steps))):
        limit = f"owl:someValuesFrom {inner}"
        if position == 0 and count > 1:
            least = f'"{count}"^^xsd:nonNegativeInteger'
            limit = f"owl:minQualifiedCardinality {least} ; owl:onClass {inner}"
        inner = _restriction(step, limit)
    return inner


def _data(wanted: Is | Range | Words | Anything | int | None, signature: Signature) -> str:
    match wanted:
        case Is(value):
            return f"owl:hasValue {signature.text(value)}"
        case Anything() | None:
            values = "rdfs:Literal"
        case int():
            values = _bounded("integer", "minInclusive", str(wanted))
        case Range():
            values = _range(wanted)
        case Words(_, forms):
            values = blank("a rdfs:Datatype", f"owl:oneOf {collection(map(quoted, forms))}")
        case _:
            assert_never(wanted)
    return f"owl:someValuesFrom {values}"


def _range(test: Range) -> str:
    facet = "maxExclusive" if test.below else "minInclusive"
    if test.scale == DATE:
        return _bounded("integer", facet, str(int(np.ceil(test.threshold))))
    # These three datatypes have no value in common, and data may use any.
    single = str(least_single(test.threshold)).replace("inf", "INF")
    bounds = {
        "decimal": decimal(test.threshold),
        "double": double(test.threshold + 0.0),
        "float": f'"{single}"^^xsd:float',
    }
    ranges = (_bounded(datatype, facet, bound) for datatype, bound in bounds.items())
    return blank("a rdfs:Datatype", f"owl:unionOf {collection(ranges)}")


def _bounded(datatype: str, facet: str, bound: str) -> str:
    restrictions = f"owl:withRestrictions ( [ xsd:{facet} {bound} ] )"
    return blank("a rdfs:Datatype", f"owl:onDatatype xsd:{datatype}", restrictions)


def _restriction(on: str, limit: str) -> str:
    return blank("a owl:Restriction", f"owl:onProperty {on}", limit)
