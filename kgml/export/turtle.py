"""Turtle, written by hand so that it reads well and is the same every time."""

import math
from collections.abc import Iterable

import numpy as np

from kgml.models.learned import Learned
from kgml.rdf.serializer import Serializer, is_writable, quoted
from kgml.rdf.terms import Term, is_literal, split_literal
from kgml.rdf.vocabulary import KGML, PREFIXES, XSD

SPELLED_OUT = (XSD + "anyURI", KGML + "Term")


class Document:
    """Statements about one model, whose own terms have the empty prefix."""

    def __init__(self, model: Learned, namespace: str, *vocabularies: str) -> None:
        own = {name: PREFIXES[name] for name in ("kgml", "rdfs", "xsd", *vocabularies)}
        self.spell = Serializer(own | {"": namespace}, model.names.prefixes)
        self._parts: list[str] = []

    def say(self, subject: str, *properties: str) -> None:
        """Each property is a predicate and its objects. Empty ones are left out."""
        self._parts.append(f"{subject} " + " ;\n    ".join(filter(None, properties)) + " .\n")

    def heading(self, title: str) -> None:
        self._parts.append(f"# {title}\n")

    def term(self, term: Term) -> str:
        """An invalid IRI becomes an xsd:anyURI, since a strict parser would refuse the file. A
        literal that would be taken for such a term is spelled out too."""
        mistakable = is_literal(term) and split_literal(term).datatype in SPELLED_OUT
        if is_writable(term) and not mistakable:
            return self.spell(term)
        return f"{quoted(term)}^^{'kgml:Term' if is_literal(term) else 'xsd:anyURI'}"

    def text(self) -> str:
        return "\n".join([self.spell.declarations("@prefix {}: <{}> .\n"), *self._parts])


def blank(*properties: str) -> str:
    return f"[ {' ; '.join(filter(None, properties))} ]"


def collection(members: Iterable[str]) -> str:
    return " ".join(["(", *members, ")"])


def each(predicate: str, objects: Iterable[str], between: str = ", ") -> str:
    listed = between.join(objects)
    return listed and f"{predicate} {listed}"


def lines(predicate: str, objects: Iterable[str]) -> str:
    return each(predicate, objects, ",\n        ")


def decimal(number: float) -> str:
    """Not a double, which some tools cut to seven digits when they write the file again."""
    if math.isfinite(number):
        return np.format_float_positional(float(number), trim="0")
    spelled = "NaN" if math.isnan(number) else "INF" if number > 0 else "-INF"
    return f'"{spelled}"^^xsd:double'
