"""RDF/XML from kgml's own Turtle. Libraries name blank nodes at random, and this doesn't."""

import re
from collections import defaultdict
from itertools import count
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import pyoxigraph as ox

from kgml.rdf.terms import STRING
from kgml.rdf.vocabulary import RDF

# XML can name only a property whose IRI ends like this.
XML_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*$")


def to_xml(turtle: str) -> str:
    triples = ox.parse(turtle, ox.RdfFormat.TURTLE)
    blanks: dict[str, int] = defaultdict(count().__next__)
    about: dict[str, list[str]] = defaultdict(list)
    prefixes = {RDF: "rdf"}

    def pointer(node: Any, attribute: str) -> str:
        if isinstance(node, ox.BlankNode):
            return f'rdf:nodeID="b{blanks[node.value]}"'
        return f"rdf:{attribute}={quoteattr(node.value)}"

    for triple in triples:
        start, value = XML_NAME.split(triple.predicate.value)[0], triple.object
        if start not in prefixes:
            known = (
                name for name, iri in sorted(triples.prefixes.items()) if iri == start and name
            )
            prefixes[start] = next(known, f"_{len(prefixes)}")
        tag = f"{prefixes[start]}:{triple.predicate.value.removeprefix(start)}"
        if isinstance(value, ox.Literal):
            datatype = (
                "" if value.datatype.value == STRING else f" {pointer(value.datatype, 'datatype')}"
            )
            kind = f' xml:lang="{value.language}"' if value.language else datatype
            element = f"<{tag}{kind}>{escape(value.value)}</{tag}>"
        else:
            element = f"<{tag} {pointer(value, 'resource')}/>"
        about[pointer(triple.subject, "about")].append(f"    {element}\n")
    declared = "".join(f"\n    xmlns:{name}={quoteattr(iri)}" for iri, name in prefixes.items())
    described = (
        f"  <rdf:Description {s}>\n{''.join(said)}  </rdf:Description>\n"
        for s, said in about.items()
    )
    head = '<?xml version="1.0" encoding="utf-8"?>'
    return f"{head}\n<rdf:RDF{declared}>\n{''.join(described)}</rdf:RDF>\n"
