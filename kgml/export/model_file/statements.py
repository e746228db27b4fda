"""The triples of a model file, with look-ups that insist on what the format requires."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

import pyoxigraph as ox

from kgml.export.turtle import SPELLED_OUT
from kgml.rdf.terms import Term, literal
from kgml.rdf.vocabulary import KGML, PREFIXES, RDF

RdfNode = Any  # a term of pyoxigraph


class BrokenError(Exception):
    """Says what is wrong, as a clause."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BrokenError(otherwise)


class Statements:
    """Properties are named as `rdfs:label`, or with no prefix if they are kgml's."""

    def __init__(self, triples: Iterable[ox.Quad]) -> None:
        self._about: dict[RdfNode, dict[str, list[RdfNode]]] = defaultdict(dict)
        self._members: dict[str, dict[RdfNode, None]] = defaultdict(dict)
        names: dict[RdfNode, str] = {}
        parts = map(attrgetter("subject", "predicate", "object"), triples)
        for subject, said in groupby(parts, itemgetter(0)):
            properties = self._about[subject]
            for _, predicate, value in said:
                name = names.get(predicate) or names.setdefault(predicate, _short(predicate.value))
                if name in properties:
                    properties[name].append(value)
                else:
                    properties[name] = [value]
        for subject, properties in self._about.items():
            for kind in self.kinds(subject) if "rdf:type" in properties else ():
                self._members[kind][subject] = None

    def of_kind(self, *kinds: str) -> list[RdfNode]:
        return [subject for kind in kinds for subject in self._members[kind]]

    def kinds(self, subject: RdfNode) -> set[str]:
        """Its classes in kgml's vocabulary."""
        iris = (kind.value for kind in self.all(subject, "rdf:type") if type(kind) is ox.NamedNode)
        return {iri.removeprefix(KGML) for iri in iris if iri.startswith(KGML)}

    def properties(self, subject: RdfNode) -> dict[str, list[RdfNode]]:
        return self._about.get(subject, {})

    def all(self, subject: RdfNode, name: str) -> list[RdfNode]:
        found = self.properties(subject).get(name, [])
        return found if len(found) < 2 else list(dict.fromkeys(found))

    def maybe(self, subject: RdfNode, name: str) -> RdfNode | None:
        found = self.all(subject, name)
        if len(found) > 1:
            raise BrokenError(f"{_shown(subject)} has more than one {name}")
        return found[0] if found else None

    def one(self, subject: RdfNode, name: str) -> RdfNode:
        found = self._about[subject].get(name, ())
        if len(found) == 1:
            return found[0]
        if (only := self.maybe(subject, name)) is None:
            raise BrokenError(f"{_shown(subject)} has no {name}")
        return only

    def text(self, subject: RdfNode, name: str) -> str:
        return text_in(self.one(subject, name))

    def term(self, subject: RdfNode, name: str) -> Term:
        return term_in(self.one(subject, name))

    def whole(self, subject: RdfNode, name: str) -> int:
        return whole_in(self.one(subject, name))

    def number(self, subject: RdfNode, name: str) -> float:
        return number_in(self.one(subject, name))

    def flag(self, subject: RdfNode, name: str) -> bool:
        found = self.maybe(subject, name)
        text = "false" if found is None else text_in(found)
        require(text in ("true", "false", "1", "0"), f"{name} is neither true nor false")
        return text in ("true", "1")

    def listed(self, subject: RdfNode, name: str) -> list[RdfNode]:
        return self.members(self.one(subject, name), name)

    def members(self, rest: RdfNode, name: str) -> list[RdfNode]:
        """Those of an RDF list."""
        members: list[RdfNode] = []
        while rest != _NIL:
            require(len(members) < len(self._about), f"the list of {name} has no end")
            members.append(self.one(rest, "rdf:first"))
            rest = self.one(rest, "rdf:rest")
        return members

    def in_order(self, subjects: list[RdfNode], name: str) -> list[RdfNode]:
        """Sorted by a property that must number them from 0."""
        by_number = {self.whole(subject, name): subject for subject in subjects}
        for number in range(len(subjects)):
            if number not in by_number:
                raise BrokenError(f"the part with {name} {number} is missing")
        return [by_number[number] for number in range(len(subjects))]


def is_text(node: RdfNode) -> bool:
    return type(node) is ox.Literal


def text_in(node: RdfNode) -> str:
    if type(node) is not ox.Literal:
        raise BrokenError(f"{_shown(node)} stands where a literal belongs")
    return node.value


def term_in(node: RdfNode) -> Term:
    if type(node) is ox.NamedNode:
        return node.value
    text, datatype = text_in(node), node.datatype.value
    return text if datatype in SPELLED_OUT else literal(text, datatype, node.language)


def number_in(node: RdfNode) -> float:
    try:
        number = float(text_in(node))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise BrokenError(f"{node} is not a number")
    return number


def whole_in(node: RdfNode) -> int:
    number = number_in(node)
    if number % 1 or not 0 <= number < 2**53:
        raise BrokenError(f"{node.value} is not a count")
    return int(number)


def _short(iri: str) -> str:
    for prefix in ("rdf", "rdfs", "mls", "prov", "sh"):
        if iri.startswith(PREFIXES[prefix]):
            return f"{prefix}:{iri.removeprefix(PREFIXES[prefix])}"
    return iri.removeprefix(KGML)


def _shown(node: RdfNode) -> str:
    return f":{node.value.rpartition('#')[2]}" if type(node) is ox.NamedNode else "a part"


_NIL = ox.NamedNode(RDF + "nil")
