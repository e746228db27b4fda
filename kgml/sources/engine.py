"""SPARQL on triples in memory, by the embedded Oxigraph engine."""

import re
from collections.abc import Mapping

import pyoxigraph as ox
from rdflib.query import Result

from kgml.errors import KgmlError
from kgml.graph.triples import Graph
from kgml.sources.query_parts import has_keyword
from kgml.sources.rdf_files import from_oxigraph
from kgml.sources.results import ask_result, construct_result, select_result
from kgml.terms import Term, is_blank, is_literal, split_literal, to_rdflib

_UNSAFE_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_UNSAFE_IN_TEXT = re.compile(r'[\x00-\x1f"\\]')


class Engine:
    def __init__(self, graph: Graph) -> None:
        self._store = ox.Store()
        # Through text, because pyoxigraph takes an invalid IRI only from its lenient parser.
        self._store.load(to_ntriples(graph), ox.RdfFormat.N_TRIPLES, lenient=True)

    def query(self, text: str, prefixes: Mapping[str, str]) -> Result:
        if has_keyword(text, "SERVICE"):  # the engine would send the graph's terms to any host
            raise KgmlError(
                "A query on local triples can't use SERVICE. Give the endpoint as the source."
            )
        try:
            return _to_result(self._store.query(text, prefixes=dict(prefixes)))
        except (SyntaxError, OSError, RuntimeError, ValueError) as error:
            raise KgmlError(f"The query can't be run: {error}") from error


def to_ntriples(graph: Graph) -> bytes:
    nodes = list(map(_spell, graph.terms))
    predicates = list(map(_spell, graph.predicates))
    triples = zip(*graph.coded().T.tolist(), strict=True)
    return "".join([f"{nodes[s]} {predicates[p]} {nodes[o]} .\n" for s, p, o in triples]).encode()


def _spell(term: Term) -> str:
    if is_blank(term):
        return "_:b" + term[2:].encode().hex()
    if not is_literal(term):
        return f"<{_UNSAFE_IN_IRI.sub(_escape, term)}>"
    text, datatype, language = split_literal(term)
    tail = f"@{language}" if language else f"^^{_spell(datatype)}"
    return f'"{_UNSAFE_IN_TEXT.sub(_escape, text)}"{tail}'


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04X}"


def _to_result(answer: ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples) -> Result:
    if isinstance(answer, ox.QueryBoolean):
        return ask_result(bool(answer))
    if isinstance(answer, ox.QueryTriples):
        return construct_result([to_rdflib(from_oxigraph(t)) for t in triple] for triple in answer)
    rows = ([None if term is None else from_oxigraph(term) for term in row] for row in answer)
    return select_result([variable.value for variable in answer.variables], rows)
