"""Running exported rules in outside engines."""

import pyoxigraph as ox
import rdflib

from kgml.rdf.serializer import escaped, is_writable
from kgml.rdf.terms import is_blank
from tests.graphs import unchecked


def ntriples(triples):
    def spell(term):
        if is_blank(term) or is_writable(term):
            return term if is_blank(term) else escaped(term)
        return "<" + "".join(f"\\u{ord(c):04X}" if c in ' "<>' else c for c in term) + ">"

    return "".join(" ".join(map(spell, triple)) + " .\n" for triple in triples)


def on_oxigraph(triples, query):
    """The sorted pairs of entity and label that a CONSTRUCT gives."""
    store = ox.Store()
    store.load(ntriples(triples), ox.RdfFormat.N_TRIPLES, lenient=True)
    return sorted((triple.subject.value, triple.object.value) for triple in store.query(query))


def on_rdflib(triples, query):
    graph = rdflib.Graph().parse(data=ntriples(triples), format="turtle")
    return sorted((str(entity), str(label)) for entity, _, label in graph.query(query))


def by_kgml(model, source, entities):
    labels = unchecked(model, source, entities).labels
    return sorted(zip(entities, labels, strict=True))
