"""Reading RDF files and rdflib graphs into a Graph."""

import bz2
import gzip
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha1
from itertools import chain, count
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyoxigraph as ox

from kgml.errors import KgmlError
from kgml.graph.triples import Graph
from kgml.terms import Term, from_rdflib, literal

if TYPE_CHECKING:
    import rdflib

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_FORMATS = {
    ".ttl": ox.RdfFormat.TURTLE,
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".rdf": ox.RdfFormat.RDF_XML,
    ".owl": ox.RdfFormat.RDF_XML,
    ".xml": ox.RdfFormat.RDF_XML,
    ".n3": ox.RdfFormat.TURTLE,
    ".jsonld": ox.RdfFormat.JSON_LD,
    ".trig": ox.RdfFormat.TRIG,
    ".nq": ox.RdfFormat.N_QUADS,
}


def load_rdf(path: Path, into: Graph, named_graph: str | None = None) -> dict[str, str]:
    """Add a file's triples to the graph, and return the prefixes that it declares."""
    opener = _OPENERS.get(path.suffix.lower())
    syntax = _FORMATS[(path.with_suffix("") if opener else path).suffix.lower()]
    try:
        with (opener or open)(path, "rb") as file:
            base = path.resolve().as_uri()
            quads = ox.parse(file, syntax, base_iri=base, lenient=True, rename_blank_nodes=True)
            add_quads(quads, into)
    except (OSError, SyntaxError) as error:
        raise KgmlError(f"Can't read {path}: {error}") from error
    return quads.prefixes


def load_rdflib(graph: "rdflib.Graph", into: Graph) -> dict[str, str]:
    triples = graph.triples((None, None, None))
    into.add((from_rdflib(s), from_rdflib(p), from_rdflib(o)) for s, p, o in triples)
    return {prefix: str(namespace) for prefix, namespace in graph.namespaces()}


def add_quads(quads: Iterable[ox.Quad], into: Graph) -> None:
    # This is the hot loop of loading, and all of it runs in C.
    ids: defaultdict[Any, int] = defaultdict(count().__next__)
    terms = chain.from_iterable(map(attrgetter("subject", "predicate", "object"), quads))
    coded = np.fromiter(map(ids.__getitem__, terms), np.int32).reshape(-1, 3)
    named = ox.NamedNode
    into.add_coded([t.value if type(t) is named else from_oxigraph(t) for t in ids], coded)


def from_oxigraph(term: ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple) -> Term:
    if isinstance(term, ox.Literal):
        return literal(term.value, term.datatype.value, term.language)
    if isinstance(term, ox.Triple):  # a quoted triple is a node with no name
        return "_:t" + sha1(str(term).encode(), usedforsecurity=False).hexdigest()
    return term.value if isinstance(term, ox.NamedNode) else f"_:{term.value}"
