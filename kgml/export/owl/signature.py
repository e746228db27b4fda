"""The classes, properties and individuals of an ontology, each declared once.

A graph's own term is used wherever OWL 2 DL allows it. The rest are derived terms, which are
labelled, described and marked kgml:derived.
"""

import re
from urllib.parse import quote

from kgml._util.text import visible
from kgml.conditions import AtLeast
from kgml.conditions.wording import describe_count, describe_path
from kgml.export.owl.questions import (
    TEXT,
    WORDS,
    ClassFact,
    Count,
    Link,
    Literals,
    Others,
    Question,
    class_hierarchy,
)
from kgml.export.turtle import Document, blank
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.serializer import is_writable, quoted
from kgml.rdf.terms import BOOLEAN, STRING, Term, split_literal
from kgml.rdf.vocabulary import OWL, RDF, RDFS, XSD

_RESERVED = (RDF, RDFS, OWL, XSD)
_USUAL_TAG = re.compile("(?!zxx)[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2})?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def annotation(predicate: str, text: str) -> str:
    return f"{predicate} {quoted(visible(text))}"


class Signature:
    def __init__(self, document: Document, names: Names, questions: list[Question]) -> None:
        self.individuals: dict[Term, str] = {}
        self.hierarchy = class_hierarchy(questions)
        self._document, self._names = document, names
        self._declared: dict[tuple[str, object], str] = {}
        self._derived = 0
        # A predicate's IRI can stand for only one property, and links have the first claim.
        links = (link for question in questions for link in question.links)
        self._taken = {link.predicate for link in links if isinstance(link, Step)}

    def individual(self, term: Term) -> str:
        if term not in self.individuals:
            self.individuals[term] = self._own(term)
        return self.individuals[term]

    def named_class(self, term: Term) -> str:
        return self._declare("Class", term, self._own(term), self._names.labels.get(term))

    def is_named(self, kind: ClassFact) -> bool:
        return kind.typed and kind.under.hierarchy == self.hierarchy

    def kind(self, kind: ClassFact) -> str:
        if self.is_named(kind):
            return self.named_class(kind.under.concept)
        concept = self._names.show(kind.under.concept)
        ways = " or ".join(describe_path((step,), self._names) for step in kind.under.hierarchy)
        label = f"{'member of' if kind.typed else 'is'} {concept}"
        return self._derive("Class", kind, label + (ways and f", or what lies below by {ways}"))

    def link(self, link: Link) -> str:
        """An object property, or the inverse of one."""
        return (
            blank(f"owl:inverseOf {self.property(link)}")
            if is_inverse(link)
            else self.property(link)
        )

    def property(self, link: Link) -> str:
        """The object property that goes forwards."""
        if isinstance(link, Others):
            label = f"{describe_path(link.path, self._names)}, but not itself"
            return self._derive("ObjectProperty", link, label)
        if isinstance(link, Step) and _is_usable(link.predicate):
            name = self._document.spell(link.predicate)
            return self._declare(
                "ObjectProperty", name, name, self._names.labels.get(link.predicate)
            )
        words = self._words_for(link)
        return self._derive("ObjectProperty", words, words)

    def literals(self, literals: Literals) -> str:
        if name := self._declared.get(("DatatypeProperty", literals)):
            return name
        step, reading = literals.step, literals.reading
        own = (
            isinstance(step, Step)
            and not step.inverse
            and _is_usable(step.predicate)
            and step.predicate
        )
        if own and own not in self._taken and reading in (TEXT, NUMBER) and not literals.language:
            self._taken.add(own)
            name = self._document.spell(own)
            return self._declare("DatatypeProperty", literals, name, self._names.labels.get(own))
        as_what = {TEXT: "literals", WORDS: "words", NUMBER: "number", DATE: "date as YYYYMMDD"}
        label = as_what.get(reading) or f"number of {self._names.show(reading)}"
        label += f" in {literals.language}" if literals.language else ""
        return self._derive("DatatypeProperty", literals, f"{self._words_for(step)} ({label})")

    def count(self, count: Count) -> str:
        words = describe_count(AtLeast(2, count.path, count.test, count.others), self._names)
        return self._derive("DatatypeProperty", count, words)

    def text(self, literal: Term) -> str:
        """A literal that reasoners and XML take, and that is equal only to its like."""
        text, datatype, tag = split_literal(literal)
        boolean = datatype == BOOLEAN and text in ("true", "false")
        string = datatype == STRING or _USUAL_TAG.fullmatch(tag or "")
        if boolean or (string and not _NOT_IN_XML.search(text)):
            return self._document.spell(literal)
        return f'"{quote(literal)}"@zxx'  # the tag for what is no language

    def _own(self, term: Term) -> str:
        if _is_usable(term):
            return self._document.spell(term)
        return f"<urn:kgml:term:{quote(term, safe=':/')}>"

    def _words_for(self, step: Step | AnyStep) -> str:
        if isinstance(step, Step):
            return self._names.show(step.predicate)
        but = ", ".join(map(self._names.shorten, step.excluded))
        return "any predicate" + (but and f" but {but}")

    def _derive(self, kind: str, key: object, label: str) -> str:
        if (kind, key) not in self._declared:
            self._derived += 1
            name = self._declared[kind, key] = f":derived{self._derived}"
            self._document.say(
                name, f"a owl:{kind}", annotation("rdfs:label", label), "kgml:derived true"
            )
        return self._declared[kind, key]

    def _declare(self, kind: str, key: object, name: str, label: str | None) -> str:
        if (kind, key) not in self._declared:
            self._declared[kind, key] = name
            self._document.say(
                name, f"a owl:{kind}", annotation("rdfs:label", label) if label else ""
            )
        return name


def is_inverse(link: Link) -> bool:
    return not isinstance(link, Others) and link.inverse


def _is_usable(term: Term) -> bool:
    return is_writable(term) and not term.startswith(_RESERVED)
