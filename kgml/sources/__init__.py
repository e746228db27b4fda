"""Where triples come from. `open_source` takes every kind."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgml.errors import KgmlError
from kgml.graph.triples import Graph
from kgml.names import Names
from kgml.sources.base import Profile, Source
from kgml.sources.memory import MemorySource
from kgml.sources.rdf_files import load_rdf, load_rdflib


def open_source(
    *places: Any,
    graph: str | None = None,
    language: str | None = None,
    prefixes: Mapping[str, str] | None = None,
) -> Source:
    """Open RDF files or rdflib graphs as one graph."""
    if not places:
        raise KgmlError("No source was given. Name an RDF file, a table or an endpoint.")
    if len(places) == 1 and isinstance(places[0], Source):
        return places[0]
    triples, declared, titles = Graph(), {}, []
    for place in places:
        if isinstance(place, str | Path):
            declared |= load_rdf(Path(place), triples, graph)
            titles.append(Path(place).name)
        else:
            declared |= load_rdflib(place, triples)
            titles.append("rdflib.Graph")
    names = Names().with_prefixes(declared).with_prefixes(prefixes or {})
    profile = Profile(language=language and language.lower())
    return MemorySource(", ".join(titles), triples, names, profile)
