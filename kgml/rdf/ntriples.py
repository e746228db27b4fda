"""A graph as N-Triples."""

import re

from kgml.rdf.graph import Graph
from kgml.rdf.terms import Term, is_blank, is_literal, split_literal

_UNSAFE_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')

_UNSAFE_IN_TEXT = re.compile(r'[\x00-\x1f"\\]')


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
