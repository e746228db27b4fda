"""RDF terms as plain strings, which hash and compare fastest.

An IRI is itself, a blank node is `_:label`, and a literal is `"text"`, `"text"@language` or
`"text"^^datatype`, with nothing escaped.
"""

import re
from functools import partial
from hashlib import sha1
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

import pyoxigraph as ox

from kgml.rdf.vocabulary import RDF, XSD

if TYPE_CHECKING:
    from rdflib.term import Identifier, Node

Term = str

STRING = XSD + "string"
TAGGED = RDF + "langString"
BOOLEAN = XSD + "boolean"
_TRUTH = {"1": "true", "0": "false"}
_ABSOLUTE_IRI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://|urn:|mailto:|tag:|file:)\S+")


class LiteralParts(NamedTuple):
    text: str
    datatype: str
    language: str | None


_parts = partial(tuple.__new__, LiteralParts)  # twice as fast as its own constructor


def literal(text: str, datatype: str | None = None, language: str | None = None) -> Term:
    """A literal, spelled one way whichever engine it came from."""
    if language:
        return f'"{text}"@{language.lower()}'
    if datatype is None or datatype == STRING:
        return f'"{text}"'
    if datatype == BOOLEAN:
        text = _TRUTH.get(text, text)
    return f'"{text}"^^{datatype}'


def split_literal(term: Term) -> LiteralParts:
    text, _, tail = term[1:].rpartition('"')
    if tail.startswith("@"):
        return _parts((text, TAGGED, tail[1:]))
    return _parts((text, tail[2:] or STRING, None))


def is_literal(term: Term) -> bool:
    return term.startswith('"')


def is_blank(term: Term) -> bool:
    return term.startswith("_:")


def is_absolute_iri(text: str) -> bool:
    return _ABSOLUTE_IRI.fullmatch(text) is not None


def text_of(term: Term) -> str:
    """A literal's text, or an IRI as it is."""
    return split_literal(term).text if is_literal(term) else term


def namespace_of(iri: str) -> str:
    return iri[: (max(iri.rfind("#"), iri.rfind("/")) + 1) or iri.rfind(":") + 1]


def local_name(iri: str) -> str:
    return unquote(iri.removeprefix(namespace_of(iri)))


def to_rdflib(term: Term) -> "Identifier":
    from rdflib import BNode, Literal, URIRef

    if not is_literal(term):
        return BNode(term[2:]) if is_blank(term) else URIRef(term)
    text, datatype, language = split_literal(term)
    explicit = None if datatype in (STRING, TAGGED) else datatype
    return Literal(text, lang=language, datatype=explicit, normalize=False)


def from_rdflib(node: "Node") -> Term:
    from rdflib import BNode, Literal

    if isinstance(node, Literal):
        return literal(str(node), node.datatype and str(node.datatype), node.language)
    return f"_:{node}" if isinstance(node, BNode) else str(node)


def from_oxigraph(term: ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple) -> Term:
    if isinstance(term, ox.Literal):
        language = term.language  # "" where xml:lang="" unsets one
        return literal(term.value, term.datatype.value if language is None else None, language)
    if isinstance(term, ox.Triple):  # a quoted triple is a node with no name
        return "_:t" + sha1(str(term).encode(), usedforsecurity=False).hexdigest()
    return term.value if isinstance(term, ox.NamedNode) else f"_:{term.value}"
