"""Where triples come from. `open_source` takes every kind."""

import os
import sys
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgml.errors import KgmlError, did_you_mean
from kgml.files import user_path
from kgml.graph.triples import Graph
from kgml.names import Names
from kgml.sources.base import Profile, Source
from kgml.sources.endpoint.address import KNOWN, Address, address_of
from kgml.sources.memory import MemorySource
from kgml.sources.rdf_files import load_rdf, load_rdflib
from kgml.sources.snapshots import SnapshotSource, read_header
from kgml.sources.tables import is_table, load_table

_WORDNET = "wordnet"


def open_source(
    *places: Any,
    graph: str | None = None,
    language: str | None = None,
    prefixes: Mapping[str, str] | None = None,
    refresh: bool = False,
) -> Source:
    """Open places as one graph.

    A place is an RDF file, a snapshot, a table, a DataFrame, an rdflib.Graph, an endpoint's URL,
    "dbpedia", "wikidata", "wordnet" or a Source. `graph` picks one named graph, and `language` the
    language of text ("" for all). With `refresh`, nothing that was cached before is used.
    """
    places = tuple(
        p for given in places for p in (given if type(given) in (list, tuple) else [given])
    )
    if not places:
        raise KgmlError("No source was given. Name an RDF file, a table or an endpoint.")
    prefixes = prefixes or {}
    if any(isinstance(place, Source) for place in places):
        if len(places) == 1 and graph is None and not refresh:
            return _adjusted(places[0], language, prefixes)
        # An open source is opened again with the others, in the way that it was before.
        first = next(place for place in places if isinstance(place, Source))
        language = first.profile.language if language is None else language
        prefixes = {**first.names.prefixes, **prefixes}
    if len(places) == 1 and _is_wordnet(places[0]):
        from kgml.sources.wordnet import WordNetSource

        return _adjusted(WordNetSource(refresh), language, prefixes)
    if graph and ":" in graph:
        graph = Names().with_prefixes(prefixes).expand(graph)
    source = _open(places, graph, prefixes, refresh)
    return _adjusted(source, language, {})


def _open(
    places: Sequence[Any], named_graph: str | None, prefixes: Mapping[str, str], refresh: bool
) -> Source:
    addresses = [address for place in places if (address := address_of(place, named_graph))]
    if len(set(addresses)) > 1:
        raise KgmlError(
            "Only one endpoint can be read at a time. Save what you need of the other with"
            " `kgml query` and a CONSTRUCT, and give that file."
        )
    triples, declared, rows = Graph(), dict[str, str](), list[str]()
    files_graph = None if addresses else named_graph
    local = [place for place in places if isinstance(place, Source) or not address_of(place, None)]
    tables = [place for place in local if is_table(place)]
    files = [_path(place, refresh) for place in local if _is_text(place) and not is_table(place)]
    snapshots = {path: header for path in files if (header := read_header(path))}
    for path, header in snapshots.items():
        declared |= load_rdf(path, triples) | header.prefixes
    mentioned = list(triples.terms)
    for path in files:
        declared |= {} if path in snapshots else load_rdf(path, triples, files_graph)
    for place in local:
        if isinstance(place, Source):
            _copy_triples(place, triples)
            rows += place.rows
        elif not _is_text(place) and not is_table(place):
            declared |= load_rdflib(_as_rdflib(place), triples, files_graph)
    known = addresses[0].prefixes if addresses else {}
    names = Names().with_prefixes({**declared, **dict(known), **prefixes})
    for place in tables:
        rows += load_table(place, triples, names)
    names = names.with_columns(triples.predicates)

    name = ", ".join(map(_title, places))
    source: Source
    if addresses:
        if snapshots:
            raise KgmlError("A snapshot stands in for an endpoint. Give one or the other.")
        from kgml.sources.endpoint.source import EndpointSource

        source = EndpointSource(name, triples, names, addresses[0], refresh)
    elif headers := list(snapshots.values()):
        profile, alone = headers[0].profile, len(places) == 1
        source = SnapshotSource(name, triples, names, profile, headers, mentioned, alone)
    else:
        source = MemorySource(name, triples, names, Profile())
    source.rows = tuple(dict.fromkeys(rows))
    return source


def _adjusted(source: Source, language: str | None, prefixes: Mapping[str, str]) -> Source:
    if language is None and not prefixes:
        return source
    source = copy(source)
    source.names = source.names.with_prefixes(prefixes)
    if language is not None:
        source.profile = replace(source.profile, language=language.strip().lower() or None)
    return source


def _is_text(place: object) -> bool:
    return isinstance(place, str | os.PathLike)


def _is_wordnet(place: object) -> bool:
    return isinstance(place, str) and place.lower() == _WORDNET


def _path(place: str | os.PathLike[str], refresh: bool) -> Path:
    if _is_wordnet(place):
        from kgml.sources.wordnet import wordnet_file

        return wordnet_file(refresh)
    path = user_path(place)
    if (
        not path.exists()
        and not path.suffix
        and (hint := did_you_mean(str(path), [*KNOWN, _WORDNET]))
    ):
        raise KgmlError(f"There is no file or source called {path}.{hint}")
    return path


def _copy_triples(source: Source, into: Graph) -> None:
    if isinstance(source, SnapshotSource):
        raise KgmlError("Give a snapshot by its file's name when there are other sources too.")
    if isinstance(source, MemorySource) or getattr(source, "has_local_triples", False):
        graph, coded = source.graph, source.graph.coded()
        coded[:, 1] += len(graph.terms)
        into.add_coded([*graph.terms, *graph.predicates], coded)


def _as_rdflib(place: Any) -> Any:
    if "rdflib" in sys.modules and isinstance(place, sys.modules["rdflib"].Graph):
        return place
    raise KgmlError(
        f"A source can't be of type {type(place).__name__}. Give a file's name, an endpoint's URL,"
        " an rdflib.Graph or a DataFrame."
    )


def _title(place: Any) -> str:
    if isinstance(place, Source):
        return place.name
    address: Address | None = address_of(place, None)
    if address:
        return address.title
    if _is_text(place):
        return Path(place).name
    return "DataFrame" if is_table(place) else "rdflib.Graph"
