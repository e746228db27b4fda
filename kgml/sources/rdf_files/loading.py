"""Reading RDF files and rdflib graphs into a Graph."""

import re
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urljoin

import numpy as np
import pyoxigraph as ox

from kgml._util.arrays import Ints, factorize
from kgml.files import FilePath, unpacked, user_path
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.graph import Graph
from kgml.rdf.terms import Term, from_oxigraph, from_rdflib, namespace_of
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources.rdf_files.kept import Loaded, kept
from kgml.sources.rdf_files.syntax import Parsed, parse

if TYPE_CHECKING:
    import rdflib

_SCHEME = re.compile("[A-Za-z][A-Za-z0-9+.-]*:")
_BLANK = "_:f"  # how a file's blank nodes start


def load_rdf(
    path: FilePath, into: Graph, named_graph: str | None = None, refresh: bool = False
) -> dict[str, str]:
    """Add a file's triples to the graph, and return the prefixes that it declares.

    Of a file that has named graphs, all are read, or only `named_graph` if that is given.
    With `refresh`, it is parsed even if its graph is in the cache.
    """
    base = user_path(unpacked(path)).resolve().as_uri()
    load = partial(_loaded, path, base, named_graph)
    graph, prefixes, left_out = kept(path, base, named_graph, refresh, load)
    warn(*(Note(f"{path}: {fact}.", topic=Topic.LEFT_OUT) for fact in left_out))
    if not graph.terms:
        raise KgmlError(f"{path} holds no triples. Check the program or download that made it.")
    into.add_graph(graph, with_own_blanks(graph, len(into.terms)))
    return _schema_prefix(into) | prefixes


def _loaded(path: FilePath, base: str, named_graph: str | None) -> Loaded:
    parsed, left_out = parse(path, base, bool(named_graph)), list[str]()
    rows, prefixes = _asserted(path, parsed, named_graph, left_out), parsed.prefixes
    terms = _spelled(parsed.nodes, base)
    del parsed  # before the graph takes its own memory
    graph = Graph()
    graph.add_coded(terms, rows, distinct=True)
    return Loaded(graph, prefixes, left_out)


def with_own_blanks(graph: Graph, before: int) -> list[Term] | None:
    """Its terms, if they must change so that it shares no blank node with the terms `before` it."""
    if not before:
        return None
    terms = list(graph.terms)
    for node in np.flatnonzero(graph.is_blank).tolist():
        terms[node] = terms[node].replace(_BLANK, f"{_BLANK}{before}f", 1)
    return terms


def _schema_prefix(graph: Graph) -> dict[str, str]:
    """schema.org is published under both http and https."""
    secure = PREFIXES["schema"].replace("http:", "https:")
    used = {namespace_of(iri) for iri in graph.predicates} & {secure, PREFIXES["schema"]}
    return {"schema": secure} if used == {secure} else {}


def load_rdflib(
    graph: "rdflib.Graph", into: Graph, named_graph: str | None = None
) -> dict[str, str]:
    """As `load_rdf`, for a graph or a dataset."""
    import rdflib

    triples: Iterable[tuple[Any, ...]] = graph.triples((None, None, None))
    if isinstance(graph, rdflib.ConjunctiveGraph):
        quads = [(s, p, o, str(getattr(g, "identifier", g))) for s, p, o, g in graph.quads()]
        triples = [quad for quad in quads if named_graph in (None, quad[3])]
        if named_graph and not triples:
            raise _no_such_graph("The dataset", named_graph, {quad[3] for quad in quads})
    into.add((from_rdflib(t[0]), from_rdflib(t[1]), from_rdflib(t[2])) for t in triples)
    # rdflib binds geo: and schema: unasked, and not as DBpedia does.
    stock = set(rdflib.Graph().namespaces())
    return {
        prefix: str(iri)
        for prefix, iri in graph.namespaces()
        if (prefix, iri) not in stock
        or PREFIXES.get(prefix, str(iri)) == str(iri)
        or any(term.startswith(iri) for term in into.terms)
    }


def _spelled(nodes: list[Any], base: str) -> list[Term]:
    """Blank nodes are numbered, so that every run names them alike."""
    named, blank = ox.NamedNode, _BLANK + "0n"

    def other(index: int, node: Any) -> Term:
        if (kind := type(node)) is str:
            return cast(Term, node)
        if kind is named:  # the parser leaves relative IRIs in N-Triples as they are
            iri: str = node.value
            return iri if _SCHEME.match(iri) else urljoin(base, iri)
        return from_oxigraph(node) if kind is ox.Literal or kind is ox.Triple else f"{blank}{index}"

    return [
        iri if type(node) is named and (iri := node.value)[:5] == "http:" else other(index, node)
        for index, node in enumerate(nodes)
    ]


def _asserted(path: FilePath, parsed: Parsed, named_graph: str | None, left_out: list[str]) -> Ints:
    """The triples that the file states, in the graph that was asked for. Adds to `left_out`."""
    nodes, rows = parsed.nodes, parsed.rows
    if parsed.syntax == ox.RdfFormat.JSON_LD:
        used = factorize(rows[:, 1])[0].tolist()
        if unmapped := [i for i in used if not _SCHEME.match(nodes[i].value)]:
            keys = some_of(sorted(nodes[i].value for i in unmapped), 10)
            left_out.append(f"keys that no @context maps to an IRI are left out: {keys}")
            rows = rows[~np.isin(rows[:, 1], unmapped)]
    if rows.shape[1] == 3:
        return rows
    graphs = {i: nodes[i] for i in factorize(rows[:, 3])[0].tolist()}
    named = {node.value: i for i, node in graphs.items() if isinstance(node, ox.NamedNode)}
    if parsed.syntax == ox.RdfFormat.N3:
        quoted = np.isin(rows[:, 3], [i for i in graphs if isinstance(graphs[i], ox.BlankNode)])
        if quoted.any():
            left_out.append(f"{quoted.sum():,} triples in {{ formulas }} are not facts: left out")
        rows = rows[~quoted]
    elif named_graph and named:
        if named_graph not in named:
            raise _no_such_graph(str(path), named_graph, named)
        rows = rows[rows[:, 3] == named[named_graph]]
    return rows[:, :3]


def _no_such_graph(place: str, name: str, known: Iterable[str]) -> KgmlError:
    return KgmlError(
        f"{place} has no graph {name}. Give ",
        option("graph"),
        f" one of {some_of(sorted(known), 10)}, or leave it out to read them all.",
    )
