"""RDF/XML from kgml's own Turtle, the same every time."""

import re
from collections import defaultdict
from typing import Any

import pyoxigraph as ox

from kgml.messages import KgmlError
from kgml.rdf.vocabulary import OWL, TYPE

# XML can name only a property whose IRI ends like this.
XML_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*$")


def require_syntax(syntax: str) -> None:
    if syntax not in ("turtle", "xml"):
        raise KgmlError(f"OWL is written as turtle or xml, not as {syntax}.")


def to_xml(turtle: str) -> str:
    parsed = ox.parse(turtle, ox.RdfFormat.TURTLE)
    # The parser names blank nodes at random.
    blanks: dict[Any, ox.BlankNode] = defaultdict(lambda: ox.BlankNode(f"b{len(blanks)}"))
    about: dict[Any, list[ox.Triple]] = defaultdict(list)

    def numbered(node: Any) -> Any:
        return blanks[node] if isinstance(node, ox.BlankNode) else node

    for quad in parsed:
        subject = numbered(quad.subject)
        about[subject].append(ox.Triple(subject, quad.predicate, numbered(quad.object)))
    triples = (triple for said in about.values() for triple in sorted(said, key=_is_foreign_type))
    # XML reserves the prefixes that start with "xml".
    prefixes = {p: iri for p, iri in parsed.prefixes.items() if not p.lower().startswith("xml")}
    written = ox.serialize(triples, format=ox.RdfFormat.RDF_XML, prefixes=prefixes)
    assert written is not None
    return written.decode().replace("\r", "&#13;") + "\n"  # a reader takes a bare \r for \n


def _is_foreign_type(triple: ox.Triple) -> bool:
    """A type that comes first names the subject's element, and not every class is an XML name."""
    of = triple.object
    named = isinstance(of, ox.NamedNode) and not of.value.startswith(OWL)
    return named and triple.predicate.value == TYPE
