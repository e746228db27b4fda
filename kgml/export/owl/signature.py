"""The classes, properties and individuals of an ontology, each declared once.

A graph's own term is used wherever OWL 2 DL allows it. The rest are derived terms, which are
labelled and marked kgml:derived.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote

from kgml._util.text import visible
from kgml.conditions import AtLeast
from kgml.conditions.wording import describe_count, describe_path, describe_share
from kgml.export.owl.expressions import Property
from kgml.export.owl.questions import (
    SPELLING,
    VALUES,
    WORDS,
    ClassFact,
    Count,
    Link,
    Literals,
    Others,
    Question,
    Share,
    class_hierarchy,
)
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.serializer import is_writable
from kgml.rdf.terms import BOOLEAN, STRING, Term, literal, split_literal
from kgml.rdf.vocabulary import KGML, OWL, RDF, RDFS, XSD

LABEL, COMMENT = RDFS + "label", RDFS + "comment"
_RESERVED = (RDF, RDFS, OWL, XSD, KGML)
_USUAL_TAG = re.compile("(?!zxx)[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2})?")
_PLAIN_INTEGER = re.compile("0|-?[1-9][0-9]*")  # no two of these are one number
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")

Annotations = tuple[tuple[str, Term], ...]  # properties, each with its value


class Declaration(NamedTuple):
    kind: str  # a class of OWL's vocabulary, such as ObjectProperty
    iri: str
    annotations: Annotations = ()


def remark(on: str, text: str) -> tuple[str, Term]:
    return on, literal(visible(text))


class Signature:
    def __init__(
        self, namespace: str, names: Names, questions: list[Question], defined: Collection[str]
    ) -> None:
        """`defined` has the names that the user gave to labels' classes."""
        self.hierarchy = class_hierarchy(questions)
        self.stand_ins: dict[str, None] = {}  # defined classes that the graph has too
        self._namespace, self._names, self._defined = namespace, names, set(defined)
        self._declared: dict[tuple[str, object], Declaration] = {}
        self._stems: Counter[str] = Counter()
        # A predicate's IRI can stand for only one property, and links have the first claim.
        links = (link for question in questions for link in question.links)
        self._taken = {link.predicate for link in links if isinstance(link, Step)}
        self._facts = {question.fact for question in questions}  # values go before spellings

    @property
    def declarations(self) -> list[Declaration]:
        return sorted(self._declared.values())

    @property
    def individuals(self) -> list[str]:
        return [each.iri for each in self.declarations if each.kind == "NamedIndividual"]

    def individual(self, term: Term) -> str:
        return self._declare("NamedIndividual", term, term)

    def listed(self) -> str:
        """The class of the entities that the user listed."""
        labelled = (remark(LABEL, "entities to classify"),)
        declaration = Declaration("Class", self._namespace + "Listed", labelled)
        return self._declared.setdefault(("Class", None), declaration).iri

    def named_class(self, term: Term) -> str:
        if term not in self._defined:
            return self._declare("Class", term, term)
        # What the graph says of the class must not decide, or contradict, what the model says.
        self.stand_ins[term] = None
        return self._derive("Class", term, f"stated {self._names.show(term)}")

    def is_named(self, kind: ClassFact) -> bool:
        return kind.typed and kind.under.hierarchy == self.hierarchy

    def kind(self, kind: ClassFact) -> str:
        if self.is_named(kind):
            return self.named_class(kind.under.concept)
        concept = self._names.show(kind.under.concept)
        ways = " or ".join(describe_path((step,), self._names) for step in kind.under.hierarchy)
        short = f"{'member of' if kind.typed else 'under'} {concept}"
        return self._derive("Class", kind, short, ways and f", by {ways}")

    def link(self, link: Link) -> Property:
        if isinstance(link, Others):
            label = f"other {describe_path(link.path, self._names)}"
            return Property(self._derive("ObjectProperty", link, label, ", than itself"))
        if isinstance(link, Step) and is_usable(link.predicate):
            iri = self._declare("ObjectProperty", link.predicate, link.predicate)
        else:
            words = self._words_for(link)
            iri = self._derive("ObjectProperty", words, *words)
        return Property(iri, link.inverse)

    def literals(self, literals: Literals) -> Property:
        if known := self._declared.get(("DatatypeProperty", literals)):
            return Property(known.iri, is_data=True)
        step, reading = literals.step, literals.reading
        own = step.predicate if isinstance(step, Step) and not step.inverse else ""
        is_plain = literals == Literals(step, VALUES) or (
            reading == SPELLING and Literals(step, VALUES) not in self._facts
        )
        if is_usable(own) and own not in self._taken and is_plain:
            return Property(self._declare("DatatypeProperty", literals, own), is_data=True)
        as_what = {VALUES: "literal", SPELLING: "as spelled", WORDS: "word", DATE: "as YYYYMMDD"}
        as_what[NUMBER] = "as a number"
        words = as_what.get(reading) or f"in {self._names.show(reading)}"
        words += f" in {literals.language}" if literals.language else ""
        name, but = self._words_for(step)
        iri = self._derive("DatatypeProperty", literals, f"{name} {words}", but)
        return Property(iri, is_data=True)

    def count(self, count: Count) -> Property:
        words = describe_count(AtLeast(2, count.path, count.test, count.others), self._names)
        return Property(self._derive("DatatypeProperty", count, words), is_data=True)

    def share(self, share: Share) -> Property:
        words = describe_share(share.vote, self._names)
        return Property(self._derive("DatatypeProperty", share, words), is_data=True)

    def _words_for(self, step: Step | AnyStep) -> tuple[str, str]:
        if isinstance(step, Step):
            return self._names.show(step.predicate), ""
        but = ", ".join(map(self._names.shorten, step.excluded))
        return "any predicate", but and f", but {but}"

    def _derive(self, kind: str, key: object, words: str, detail: str = "") -> str:
        """A term that is named for the words, such as number_of_hasChild."""
        if (kind, key) not in self._declared:
            bare = re.sub(r"\w+://\S*[/#]|\([\w-]+:\S+\)|[\w-]+:", "", words).replace(
                "^", "inverse "
            )
            unaccented = re.sub("[\u0300-\u036f]", "", normalize("NFKD", bare))
            found = re.findall("[A-Za-z0-9]+", unaccented)
            stem = "_".join(found if len(found) > 1 else ["derived", *found])
            self._stems[stem] += 1
            name = stem if self._stems[stem] == 1 else f"{stem}-{self._stems[stem]}"
            said = remark(LABEL, words + detail), (KGML + "derived", literal("true", BOOLEAN))
            self._declared[kind, key] = Declaration(kind, self._namespace + name, said)
        return self._declared[kind, key].iri

    def _declare(self, kind: str, key: object, term: Term) -> str:
        if (kind, key) not in self._declared:
            iri = term if is_usable(term) else f"urn:kgml:term:{quote(term, safe=':/')}"
            label = self._names.titles.get(term)
            said = (remark(LABEL, label),) if label else ()
            self._declared[kind, key] = Declaration(kind, iri, said)
        return self._declared[kind, key].iri


def readable_literal(term: Term) -> Term:
    """A literal that reasoners and XML take, and that is equal only to its like."""
    text, datatype, tag = split_literal(term)
    boolean = datatype == BOOLEAN and text in ("true", "false")
    string = datatype == STRING or _USUAL_TAG.fullmatch(tag or "")
    code = datatype == XSD + "integer" and _PLAIN_INTEGER.fullmatch(text)
    if boolean or code or (string and not _NOT_IN_XML.search(text)):
        return term
    return literal(quote(term), language="zxx")  # the tag for what is no language


def is_usable(iri: str) -> bool:
    return is_writable(iri) and not iri.startswith(_RESERVED)
