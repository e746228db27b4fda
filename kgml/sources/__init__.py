"""Where triples come from. `open_source` takes every kind."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from kgml._util.progress import stage
from kgml.files import FilePath, user_path
from kgml.messages import KgmlError, command, did_you_mean, option, warn
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names, column_iri
from kgml.rdf.paths import Step
from kgml.rdf.terms import is_absolute_iri
from kgml.rdf.wikibase import WIKIDATA, base_of
from kgml.sources.base import Profile, Source
from kgml.sources.counted import CountedSnapshot
from kgml.sources.endpoint.address import KNOWN, Address, address_of
from kgml.sources.joins import Joins, server_notes
from kgml.sources.memory import MemorySource
from kgml.sources.other_formats import refuse_other_format
from kgml.sources.queries import query_text
from kgml.sources.rdf_files.loading import load_rdf, load_rdflib, with_own_blanks
from kgml.sources.snapshots import SnapshotSource, load_snapshot, read_header
from kgml.sources.synset_links import PUBLISHED_PREFIXES, is_identifier, join_synsets
from kgml.sources.tables.columns import Conventions
from kgml.sources.tables.data_tables import ColumnTypes, DataTable, is_table, load_table
from kgml.sources.tables.dates import DATE_ORDERS
from kgml.sources.tables.numbers import MARKS
from kgml.sources.wikibase import WIKIDATA_PREFIXES, profile_of

if TYPE_CHECKING:
    import pandas as pd
    import rdflib
    from rdflib.query import Result

Place: TypeAlias = "Source | FilePath | pd.DataFrame | rdflib.Graph"
SourceLike: TypeAlias = "Place | Sequence[Place]"  # what every function takes as a source

_WORDNET = "wordnet"


def open_source(
    *sources: SourceLike,
    graph: str | None = None,
    language: str | None = None,
    prefixes: Mapping[str, str] | None = None,
    refresh: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
    entity_column: str | None = None,
    column_types: ColumnTypes | None = None,
    columns: Collection[str] = (),
) -> Source:
    """Open sources as one graph. Other functions do so too, but read the files at each call.

    Args:
        sources: RDF files, snapshots, tables, DataFrames, rdflib graphs, an endpoint's URL,
            "dbpedia", "wikidata", "wordnet", or sources that are open.
        graph: The one named graph to read.
        language: The language of the text to read; "" is all.
        prefixes: More prefixes, for names and for queries.
        refresh: Whether to ask an endpoint, or parse a file, again though it is cached.
        decimal: "." or ",": the mark before decimals, for cells such as 1.200 in table files.
        date_order: "dmy" or "mdy", for cells such as 01/02/2024.
        entity_column: The column that names the entities in tables and label files. By default it
            is `entity`, or else a first column of IRIs. With "", each row is an entity.
        column_types: A model's `column_types`, to read tables as its training table was read.
        columns: Headers or predicates, to read only those columns of a table that has them.

    Raises:
        KgmlError: If a source is missing or can't be read.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.open_source(zoo, prefixes={"z": "http://example.org/zoo#"})
        <kgml source zoo.ttl>
    """
    places: list[Any] = [
        place
        for given in sources
        for place in (given if isinstance(given, list | tuple) else [given])
    ]
    if not places:
        raise KgmlError("No source was given. Name an RDF file, a table or an endpoint.")
    if decimal not in (None, *MARKS):
        raise KgmlError(option("decimal"), f" is a point or a comma, not {decimal!r}.")
    if date_order not in (None, *DATE_ORDERS):
        raise KgmlError(option("date_order"), f" is dmy or mdy, not {date_order!r}.")
    prefixes, types = prefixes or {}, column_types or {}
    if any(isinstance(place, Source) for place in places):
        if len(places) == 1 and graph is None and not refresh:
            if places[0].tables and (decimal or date_order or entity_column is not None):
                raise KgmlError(
                    f"{places[0].name} has been read. To read a table in another way, give its"
                    " file or DataFrame."
                )
            return _typed(_adjusted(places[0], language, prefixes, entity_column), types)
        # An open source is opened again with the others, in the way that it was before.
        first = next(place for place in places if isinstance(place, Source))
        language = first.profile.language if language is None else language
        prefixes = {**first.names.prefixes, **prefixes}
        entity_column = first.names.entity_column if entity_column is None else entity_column
    if len(places) == 1 and _is_wordnet(places[0]):
        from kgml.sources.wordnet import WordNetSource

        return _adjusted(WordNetSource(refresh), language, prefixes, entity_column)
    if graph and ":" in graph:
        graph = Names().with_prefixes(prefixes).expand(graph)
    said = Conventions(decimal, date_order)
    source = _open(places, graph, prefixes, refresh, said, entity_column, types, columns)
    return _typed(_adjusted(source, language, {}), types)


def with_tables(source: Source, tables: Sequence[DataTable], *more: DataTable) -> Source:
    """The source with its tables read in another way, and with the triples of `more` too."""
    if tuple(tables) == source.tables and not more:
        return source
    changed = copy(source)
    changed.tables = tuple(tables)
    pairs = zip(source.tables, tables, strict=True)
    if not more and all(old.has_triples_of(new) for old, new in pairs):
        return changed
    changed.graph = _without_tables(source)
    added = changed.graph if source.server is None else Graph()
    for table in (*tables, *more):
        table.add_to(added)
    changed.names = source.names.with_columns([*changed.graph.predicates, *added.predicates])
    if source.server is None:
        return changed
    return open_source(changed, MemorySource("table", added, source.names, source.profile))


def _without_tables(source: Source) -> Graph:
    """A copy of the graph, with the same ids."""
    old, graph = source.graph, Graph()
    triples = old.coded()
    for table in source.tables:
        columns = [old.step_id(Step(predicate)) // 2 for predicate in table.columns]
        own = np.isin(triples[:, 1], columns) & np.isin(triples[:, 0], old.find(table.rows))
        triples = triples[~own]
    graph.intern_predicates(old.predicates)
    graph.intern(old.terms)
    triples[:, 1] += len(old.terms)
    graph.add_coded([*old.terms, *old.predicates], triples)
    return graph


def _typed(source: Source, types: ColumnTypes) -> Source:
    tables = [table.typed(types, source.names) for table in source.tables]
    for table, before in zip(tables, source.tables, strict=True):
        if table is not before:
            table.tell_doubts(before)
    return with_tables(source, tables)


def query(source: SourceLike, query: FilePath) -> "Result":
    """Run a SELECT, an ASK or a CONSTRUCT, in which the source's prefixes are known.

    Args:
        source: What `open_source` takes or returns.
        query: SPARQL, a file that holds it, or the name of a ready query.

    Returns:
        The whole answer, as rdflib gives it.

    Raises:
        KgmlError: If the query is wrong, or a server can't complete its answer.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.query(zoo, "ASK { zoo:owl zoo:coat zoo:feathers }").askAnswer
        True
    """
    text, opened = query_text(query), open_source(source)
    with stage("Running the query"):
        return opened.query(text)


def _open(
    places: Sequence[Any],
    named_graph: str | None,
    prefixes: Mapping[str, str],
    refresh: bool,
    said: Conventions,
    entity_column: str | None,
    types: ColumnTypes,
    columns: Collection[str],
) -> Source:
    addresses = [address for place in places if (address := address_of(place, named_graph))]
    if len(set(addresses)) > 1:
        raise KgmlError(
            "Only one endpoint can be read at a time. Save what you need of the other with ",
            command("query"),
            " and a CONSTRUCT, and give that file.",
        )
    triples, declared, tables = Graph(), dict[str, str](), list[DataTable]()
    files_graph = None if addresses else named_graph
    local = [place for place in places if isinstance(place, Source) or not address_of(place, None)]
    files = [_path(place, refresh) for place in local if _is_text(place) and not is_table(place)]
    snapshots = {path: header for path in files if (header := read_header(path))}
    joins = Joins(triples, 0 if addresses else len(local))
    for path, header in snapshots.items():
        with joins.adding(path.name):
            declared |= load_snapshot(path, header, triples)
    mentioned = list(triples.terms)
    for path in files:
        with joins.adding(path.name):
            declared |= {} if path in snapshots else load_rdf(path, triples, files_graph, refresh)
    for place in local:
        if isinstance(place, Source):
            with joins.adding(place.name):
                _copy_triples(place, triples)
            tables += place.tables
        elif not _is_text(place) and not is_table(place):
            with joins.adding(_title(place)):
                declared |= load_rdflib(_as_rdflib(place), triples, files_graph)
    known = addresses[0].prefixes if addresses else {}
    if WIKIDATA in map(base_of, triples.predicates):
        declared = WIKIDATA_PREFIXES | declared
    names = Names(iris=triples, entity_column=entity_column)
    names = names.with_prefixes({**declared, **dict(known), **prefixes})
    wanted = [name if is_absolute_iri(name) else column_iri(name) for name in columns]
    for place in filter(is_table, local):
        with joins.adding(_title(place)):
            tables += filter(None, [load_table(place, triples, names, said, types, wanted)])
    if any(_is_wordnet(place.name if isinstance(place, Source) else place) for place in local):
        # A server's links are not here yet, and nor are those of a table's test rows.
        cells = (cell for table in tables for own in table.columns.values() for cell in own.terms)
        unseen = bool(addresses) or any(map(is_identifier, filter(None, cells)))
        with joins.adding(_WORDNET):
            warn(*join_synsets(triples, unseen))
        names = names.with_prefixes(PUBLISHED_PREFIXES | dict(names.prefixes))
    if len({frozenset(table.columns) for table in tables}) != 1 or len(tables) < len(local):
        warn(*joins.notes())  # unless they are more rows of one table
    names = names.with_columns(triples.predicates)

    name = ", ".join(map(_title, places))
    source: Source
    if addresses:
        if snapshots:
            raise KgmlError("A snapshot stands in for an endpoint. Give one or the other.")
        from kgml.sources.endpoint.source import EndpointSource

        if triples.predicates:
            server = EndpointSource(addresses[0].title, Graph(), names, addresses[0], refresh)
            warn(*server_notes(triples, server))
        source = EndpointSource(name, triples, names, addresses[0], refresh)
    elif headers := list(snapshots.values()):
        profile, alone = headers[0].profile, len(places) == 1
        if (for_values := any(header.counts for header in headers)) and not alone:
            raise KgmlError("A snapshot for values stands alone. Pull it from all the sources.")
        kind = CountedSnapshot if for_values else SnapshotSource
        source = kind(name, triples, names, profile, headers, mentioned, alone)
    else:
        source = MemorySource(name, triples, names, Profile())
        source.profile = profile_of(source, source.profile)
    read = [*files, *(place for place in local if _is_text(place) and is_table(place))]
    read += (file for place in local if isinstance(place, Source) for file in place.files)
    source.files = tuple(user_path(path).absolute() for path in read)
    source.has_rdf_files = bool(files)
    source.tables = tuple(tables)
    source.rows = tuple(dict.fromkeys(row for table in tables for row in table.rows))
    return source


def _adjusted(
    source: Source,
    language: str | None,
    prefixes: Mapping[str, str],
    entity_column: str | None = None,
) -> Source:
    if language is None and not prefixes and entity_column is None:
        return source
    source = copy(source)
    source.names = source.names.with_prefixes(prefixes)
    if entity_column is not None:
        source.names = replace(source.names, entity_column=entity_column)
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
    refuse_other_format(path)
    return path


def _copy_triples(source: Source, into: Graph) -> None:
    if isinstance(source, SnapshotSource):
        raise KgmlError("Give a snapshot by its file's name when there are other sources too.")
    if source.server is None or source.server.has_local_triples:
        graph, coded = source.graph, source.graph.coded()
        if source.server:  # what was fetched is asked for again, since it may have changed
            coded = coded[source.server.are_local(coded)]
        coded[:, 1] += len(graph.terms)
        terms = with_own_blanks(graph, len(into.terms)) or graph.terms
        into.add_coded([*terms, *graph.predicates], coded)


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
